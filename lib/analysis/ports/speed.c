// SPDX-License-Identifier: MIT
/* The rule for the speed of compute rails. A collective runs at the speed of its slowest rail. */
#include <sys/param.h>

#include "analysis/ports/rails.h"
#include "analysis/ports/rules.h"

/* No site runs its rails at an eighth of their nominal speed, unless that is above this rate. */
static constexpr uint64_t DEGRADED_FACTOR = 8;
static constexpr uint64_t DEGRADED_RATE_MAX = 50 * GIGA;

static bool is_comparable(const struct topology_port *port, const struct topology_port *other)
{
	return other->state == PORT_ACTIVE &&
	       (ports_have_same_model(port, other) ||
		(other->role_reason != REASON_CONFIGURED && port->adapter.speed &&
		 port->adapter.speed == other->adapter.speed));
}

/* The fastest rail counts and not the majority, since most of them may be slow. */
const struct topology_port *port_find_faster_rail(const struct topology_port *port)
{
	const struct topology_port *fastest = port;

	FOR_EACH_RAIL(other, port->device->host) {
		if (is_comparable(port, other) && other->rate > fastest->rate)
			fastest = other;
	}
	return port_is_rail(port) && port->rate && fastest != port ? fastest : nullptr;
}

static bool is_rate_stated(const struct topology_port *port)
{
	const struct site_config *config = &port->device->host->config;

	for (size_t i = 0; i < config->expectation_count; i++)
		if (config->expectations[i].role <= ROLE_COMPUTE && config->expectations[i].rate)
			return true;
	return false;
}

static bool is_first_rail_of_adapter(const struct topology_port *port)
{
	FOR_EACH_RAIL(other, port->device->host) {
		if (ports_have_same_adapter(port, other))
			return other == port;
	}
	return false;
}

/* With fewer adapters, ports are often on a slower network by design. */
static bool has_many_rail_adapters(const struct topology_host *host)
{
	unsigned int adapter_count = 0;

	FOR_EACH_RAIL(port, host) {
		adapter_count += is_first_rail_of_adapter(port);
	}
	return adapter_count >= MANY_ADAPTERS;
}

/* If all rails are equally slow, only their model shows it. */
static bool is_below_model(const struct topology_port *port)
{
	return port_is_rail(port) && port->rate && !is_rate_stated(port) &&
	       port->rate <= MIN(port->adapter.speed * GIGA / DEGRADED_FACTOR, DEGRADED_RATE_MAX) &&
	       (port_is_infiniband(port) ||
		(port->layer == LAYER_ETHERNET && has_many_rail_adapters(port->device->host)));
}

/* A few inferred rails on different networks may have different purposes, and so speeds. */
static bool is_below_half(const struct topology_port *port)
{
	const struct topology_port *faster = port_find_faster_rail(port);

	return faster && 2 * port->rate < faster->rate &&
	       (port->role_reason == REASON_CONFIGURED || port->device->near_gpu ||
		!ports_differ_in_network(port, faster) ||
		has_many_rail_adapters(port->device->host));
}

bool port_is_too_slow(const struct topology_port *port)
{
	return is_below_half(port) || is_below_model(port);
}

void port_add_too_slow(struct findings *findings, const struct topology_port *port)
{
	if (is_below_half(port))
		findings_add(findings, FINDING_RAIL_SLOW, suspect_from_port(port),
			     EVIDENCE({ "speed", value_from_rate(port->rate) },
				      { "fastest-speed",
					value_from_rate(port_find_faster_rail(port)->rate) }));
	else
		findings_add(findings, FINDING_RAIL_BELOW_MODEL, suspect_from_port(port),
			     EVIDENCE({ "speed", value_from_rate(port->rate) },
				      { "nominal-speed", value_from_number(port->adapter.speed) }));
}
