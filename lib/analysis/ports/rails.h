/* SPDX-License-Identifier: MIT */
/* Private to the rules for rails. A candidate is a port that has been read and has no role yet. */
#ifndef ANALYSIS_PORTS_RAILS_H
#define ANALYSIS_PORTS_RAILS_H

#include "analysis/ports/role.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_CANDIDATE(port, host)              \
	FOR_EACH_PORT(port, host)                   \
		if (!port->has_state || port->role) \
			continue;                   \
		else
/* NOLINTEND(bugprone-macro-parentheses) */

static constexpr uint64_t GIGA = 1'000'000'000;

/* So many adapters of one model are rails even if none works: no host has that many spares. */
static constexpr unsigned int MANY_ADAPTERS = 4;

/* Only an administrator creates such a device. */
static inline bool port_is_software_device(const struct topology_port *port)
{
	return port->device->driver && port->device->driver->software_protocol;
}

static inline void port_set_role(struct topology_port *port, enum port_role role,
				 enum role_reason reason)
{
	port->role = role;
	port->role_reason = reason;
}

static inline bool port_has_jumbo_frames(const struct topology_port *port)
{
	static constexpr uint32_t ETHERNET_DEFAULT_MTU = 1500;

	return port->netdev && port->netdev->mtu > ETHERNET_DEFAULT_MTU;
}

bool ports_have_same_adapter(const struct topology_port *a, const struct topology_port *b);

/* Whether they have the same model or, where neither has one, the same protocol. */
bool ports_have_same_group(const struct topology_port *a, const struct topology_port *b);

/* Whether their subnet managers, their MTUs or the default route suggest two networks. */
bool ports_differ_in_network(const struct topology_port *a, const struct topology_port *b);

/* In bits per second. It is never 0. */
uint64_t port_get_nominal_rate(const struct topology_port *port);

/* Whether it has a link or an address, or had a link and was not disabled since. */
bool port_shows_use(const struct topology_port *port);

/* Whether an administrator has set it down. */
bool port_is_disabled(const struct topology_port *port);

/* Whether it shows use, and is not an Ethernet port that has a link and nothing else. */
bool port_is_configured(const struct topology_port *port);

/* Gives their roles to the uncabled ports, a disabled second adapter and the management port. */
void exclude_candidates(struct topology_host *host);

/* Gives ROLE_COMPUTE to the rails among the candidates. Of the others it may set the reason. */
void assign_rail_roles(struct topology_host *host);

#endif
