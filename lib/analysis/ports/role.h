/* SPDX-License-Identifier: MIT */
/* What each port is for. All but host_assign_roles() need TOPOLOGY_ROLE. */
#ifndef ANALYSIS_PORTS_ROLE_H
#define ANALYSIS_PORTS_ROLE_H

#include "analysis/topology.h"

/*
 * Sets .role and .role_reason of each port, and .pooled_vf of each device. It prefers the evidence
 * that a failure leaves unchanged, so that rails which are down, slow or unaddressed stay rails.
 */
void host_assign_roles(struct topology_host *host);

static inline bool port_is_rail(const struct topology_port *port)
{
	return port->role == ROLE_COMPUTE;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_RAIL(port, host)        \
	FOR_EACH_PORT(port, host)        \
		if (!port_is_rail(port)) \
			continue;        \
		else
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether @name, from the site's file, is the port's, or its device's, interface's or function's.
 */
bool port_has_name(const struct topology_port *port, const char *name);

/* Whether its physical link is up, even if no subnet manager has configured it. */
bool port_has_link(const struct topology_port *port);

/* Whether its interface or GID table has a routable address, in any network namespace. */
bool port_has_address(const struct topology_port *port);

/* Whether a VF of this port is a rail in its place. */
bool port_has_rail_vf(const struct topology_port *port);

/* Whether the host is unfit for jobs if this port does not work. */
bool port_is_essential(const struct topology_port *port);

/* Whether the host is unfit for jobs if programs cannot open this port's device. */
bool port_needs_verbs(const struct topology_port *port);

/* The provider through which jobs use it, or nullptr if they use verbs. */
static inline const char *port_get_libfabric_provider(const struct topology_port *port)
{
	return port->device->driver ? port->device->driver->libfabric_provider : nullptr;
}

/* Why a port is or is not expected to be active. The first that applies counts. */
enum port_use : uint8_t {
	USE_UNKNOWN, /* The port has no state. */
	USE_ACTIVE,

	USE_REPRESENTOR, /* These three are idle by design. */
	USE_PLANE,
	USE_STANDBY,

	USE_ADDRESS, /* These show that it is meant for use. */
	USE_WAS_UP,
	USE_LIKE_ACTIVE,
	USE_NONE_ACTIVE,
	USE_ROLE,
	USE_QPS,

	USE_SPARE,
};

extern const struct name port_uses[];

/* Up to USE_PLANE, TOPOLOGY_LINK is enough. USE_QPS needs TOPOLOGY_USE. */
enum port_use port_classify_use(const struct topology_port *port);

static inline bool port_use_is_idle_by_design(enum port_use use)
{
	return use >= USE_REPRESENTOR && use <= USE_STANDBY;
}

/* Whether the port is not active, and nothing shows that it should be. */
static inline bool port_use_is_spare(enum port_use use)
{
	return use == USE_SPARE || port_use_is_idle_by_design(use);
}

/* True for an active port, and false for one without a state. */
static inline bool port_should_be_up(const struct topology_port *port)
{
	return port->has_state && !port_use_is_spare(port_classify_use(port));
}

#endif
