/* SPDX-License-Identifier: MIT */
/* The rules for ports, alone and against each other. All need TOPOLOGY_LINK. */
#ifndef ANALYSIS_PORTS_RULES_H
#define ANALYSIS_PORTS_RULES_H

#include "analysis/findings/finding.h"
#include "objects/device/link.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
/* The active ports that have a link of their own. */
#define FOR_EACH_ACTIVE_PORT(port, host)                           \
	FOR_EACH_PORT(port, host)                                  \
		if (!port->physical || port->state != PORT_ACTIVE) \
			continue;                                  \
		else
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether nine tenths of a limit are used. */
static inline bool is_nearly_used(uint64_t used, uint64_t limit)
{
	return used >= limit - limit / 10;
}

/* In Gb/s. It is absent if @bits_per_second is 0. */
static inline struct value value_from_rate(uint64_t bits_per_second)
{
	return value_if(bits_per_second, value_from_real((double)bits_per_second / 1e9));
}

static inline bool port_has_protocol(const struct topology_port *port, const char *name)
{
	return !strcmp(port->device->protocol, name);
}

/* rdma_cm serves these protocols. A device of a cloud's own fabric has none of them. */
static inline bool protocol_has_rdma_cm(const char *protocol)
{
	return !strcmp(protocol, "ib") || !strcmp(protocol, "roce") || !strcmp(protocol, "iw") ||
	       !strcmp(protocol, "opa");
}

/*
 * Needs TOPOLOGY_USE, and for an inactive port TOPOLOGY_NETDEV and TOPOLOGY_MODEL. Returns true,
 * and adds nothing, for a spare.
 */
bool port_evaluate_state(struct findings *findings, const struct topology_port *port);

/* For a port that is not down. Needs TOPOLOGY_MODEL. */
void port_evaluate_subnet_manager(struct findings *findings, const struct topology_port *port);

struct port_visibility {
	bool incomplete;     /* Some port could not be read. */
	size_t hidden_count; /* Of the devices that the host has given to other network namespaces.
			      */
};

/* Counts the selected ports. A rate needs TOPOLOGY_RATE, and a role TOPOLOGY_ROLE. */
void host_evaluate_port_count(struct findings *findings, const struct topology_host *host,
			      struct port_expectation expected, struct port_visibility visibility);

/* Needs TOPOLOGY_ROLE, and TOPOLOGY_RATE of all active ports. */
void host_evaluate_site_config(struct findings *findings, const struct topology_host *host,
			       struct port_visibility visibility);

/* Needs TOPOLOGY_ROLE. It is for a host whose site expects nothing. */
void host_evaluate_rail_count(struct findings *findings, const struct topology_host *host);

/* These three need TOPOLOGY_ROLE and TOPOLOGY_RATE. Only a compute rail can be too slow. */
const struct topology_port *port_find_faster_rail(const struct topology_port *port);
bool port_is_too_slow(const struct topology_port *port);
void port_add_too_slow(struct findings *findings, const struct topology_port *port);

/* Needs TOPOLOGY_ROLE, and TOPOLOGY_RATE of all active ports. */
void host_evaluate_like_adapters(struct findings *findings, const struct topology_host *host);

void host_evaluate_node_guids(struct findings *findings, const struct topology_host *host);

/* Needs TOPOLOGY_NETDEV. */
void host_evaluate_bonds(struct findings *findings, const struct topology_host *host);

/* The port's first IPv4 address whose subnet has one of another active port, or nullptr. Needs
 * TOPOLOGY_NETDEV of all active ports. */
const struct address *port_find_shared_address(const struct topology_port *port);

/* The effective sysctls of an interface, and whether an ip rule matches its address as source. */
struct arp_settings {
	uint64_t ignore, announce, filter, rp_filter;
	bool has_source_rule;
};

/* @arp is nullptr if the settings cannot be read. */
void port_evaluate_shared_subnet(struct findings *findings, const struct topology_port *port,
				 const struct address *address, const struct arp_settings *arp);

/* Whether the route from an address of @port can be queried, and should lead through the port. */
bool port_has_subnet(const struct topology_port *port, const struct address *address);

/*
 * For the interface @other, through which the route from @address leads to its subnet. It needs
 * TOPOLOGY_ROLE and TOPOLOGY_GIDS of all ports.
 */
void port_evaluate_subnet_route(struct findings *findings, const struct topology_port *port,
				const struct address *address, const char *other_name,
				const struct netdev *other);

struct gid_counts {
	unsigned int total, local, routable; /* A routable GID is also local. */
	unsigned int unknown;		     /* Their network namespace cannot be determined. */
	bool initial_netns;		     /* They are counted for the host, and not for a pod. */
};

/* Until TOPOLOGY_GIDS is loaded, the protocol alone decides. */
bool port_uses_gids(const struct topology_port *port);

/* Without a routable GID, it needs TOPOLOGY_ROLE. */
void port_evaluate_gids(struct findings *findings, const struct topology_port *port,
			struct gid_counts counts);
void port_evaluate_gid_table(struct findings *findings, const struct topology_port *port);

/* For the state ERR it needs TOPOLOGY_MODEL and TOPOLOGY_NETDEV. */
void port_evaluate_gsi_qp(struct findings *findings, const struct topology_port *port,
			  uint64_t state, bool is_port_known);

/* Index 0 of a P_Key table. */
struct default_pkey {
	bool in_use, readable;
	uint16_t value;
};

void port_evaluate_pkey(struct findings *findings, const struct topology_port *port,
			struct default_pkey pkey);

#endif
