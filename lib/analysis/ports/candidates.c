// SPDX-License-Identifier: MIT
/* Gives a role to the ports that must not compete for that of the rails: spares and management. */
#include "analysis/ports/rails.h"

/* The nominal rate of an InfiniBand adapter that no table lists. */
static constexpr uint64_t INFINIBAND_DEFAULT_RATE = 100 * GIGA;

/* The functions of one adapter differ only in the last digit of their PCI addresses. */
bool ports_have_same_adapter(const struct topology_port *a, const struct topology_port *b)
{
	const char *pci = a->device->pci, *other = b->device->pci;

	return a->device == b->device || (pci && other && !strncmp(pci, other, strcspn(pci, ".")));
}

bool ports_have_same_group(const struct topology_port *a, const struct topology_port *b)
{
	if (a->model_key || b->model_key)
		return ports_have_same_model(a, b);
	return a->layer == b->layer && !strcmp(a->device->protocol, b->device->protocol);
}

uint64_t port_get_nominal_rate(const struct topology_port *port)
{
	if (port->adapter.speed)
		return port->adapter.speed * GIGA;
	return port_is_infiniband(port) ? INFINIBAND_DEFAULT_RATE : GIGA;
}

static unsigned int count_used_adapter_ports(const struct topology_port *port)
{
	unsigned int count = 0;

	FOR_EACH_PORT(other, port->device->host)
		count += other->physical && !other->device->pooled_vf &&
			 ports_have_same_adapter(port, other) && port_shows_use(other);
	return count;
}

/* Each adapter is expected to use as many ports as the busiest of its model, and at least one. */
static bool is_uncabled(const struct topology_port *port)
{
	unsigned int present_count = count_used_adapter_ports(port);
	bool precedes = true;

	FOR_EACH_CANDIDATE(other, port->device->host) {
		precedes &= other != port;
		present_count +=
			precedes && ports_have_same_adapter(port, other) && !port_shows_use(other);
	}
	FOR_EACH_CANDIDATE(other, port->device->host) {
		if (present_count && ports_have_same_group(port, other) && port_shows_use(other) &&
		    count_used_adapter_ports(other) > present_count)
			return false;
	}
	return present_count;
}

/* With more adapters, or beside a GPU, a disabled one is a rail whose configuration failed. */
static bool is_disabled_second_adapter(const struct topology_port *port)
{
	unsigned int other_count = 0, used_count = 0;

	if (port->layer != LAYER_ETHERNET || !port_is_disabled(port) || port->device->near_gpu ||
	    port_has_jumbo_frames(port))
		return false;
	FOR_EACH_CANDIDATE(other, port->device->host) {
		if (!ports_have_same_group(port, other) || ports_have_same_adapter(port, other))
			continue;
		other_count++;
		used_count += port_shows_use(other);
	}
	return other_count == 1 && used_count == 1;
}

/* The link layer and the MTU survive a failure. A second port is InfiniBand by default, though. */
static bool is_set_up_for_jobs(const struct topology_port *port, const struct topology_port *routed)
{
	if (port_is_infiniband(port))
		return port_shows_use(port) ||
		       (!ports_have_same_adapter(port, routed) && !port_is_disabled(port));
	return port_has_jumbo_frames(port) && port->default_route == DEFAULT_ROUTE_ELSEWHERE &&
	       (port_shows_use(port) || !port_is_disabled(port));
}

/* Such a port must not become the rail when the real one fails, which would hide the failure. */
static bool is_management_port(const struct topology_port *port)
{
	unsigned int member_count = 0;
	bool has_job_port = false;

	if (port->default_route != DEFAULT_ROUTE_HERE || port_has_jumbo_frames(port) ||
	    !port->rate || port->device->near_gpu || port_is_software_device(port))
		return false;
	FOR_EACH_CANDIDATE(other, port->device->host) {
		member_count += ports_have_same_group(port, other);
		has_job_port |= is_set_up_for_jobs(other, port) &&
				port_get_nominal_rate(other) >= port->rate;
	}
	/* One of many rails may have the default route too. */
	return has_job_port && member_count < MANY_ADAPTERS;
}

void exclude_candidates(struct topology_host *host)
{
	FOR_EACH_CANDIDATE(port, host) {
		if (!port_shows_use(port) &&
		    (is_uncabled(port) || is_disabled_second_adapter(port)))
			port_set_role(port, ROLE_SPARE, REASON_UNUSED);
	}
	FOR_EACH_CANDIDATE(port, host) {
		if (is_management_port(port))
			port_set_role(port, ROLE_FRONTEND, REASON_DEFAULT_ROUTE);
	}
}
