// SPDX-License-Identifier: MIT
#include "views/env/endpoints.h"

#include "analysis/jobs/job.h"
#include "analysis/ports/role.h"
#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "host/netns.h"
#include "listing/hosts/row_netns.h"
#include "objects/device/link.h"
#include "views/gid_pick/gid_pick.h"
#include "views/topology/collect.h"

/* Variables that cannot be read count as unset. */
static const struct job_variables *read_variables(struct host *host, uint64_t pid)
{
	static const struct job_variables none;
	const struct job_variables *variables;
	CLEANUP(buf_free) struct buf self = {};

	OPTIONAL_FACTS_SCOPE(host);
	if (!pid && (host_read_link(host, &self, "/proc/self") ||
		     number_parse(buf_get_string(&self), UINT32_MAX, &pid)))
		return &none;
	return host_read_job_variables(host, (uint32_t)pid, &variables) ? &none : variables;
}

/* A library skips an inactive port that it matches, but a rail that is down must not be hidden. */
static bool is_endpoint(const struct topology_port *port, const struct job_variables *variables)
{
	if (!variables->values[NCCL_IB_HCA] || !nccl_library.uses_verbs(variables))
		return port_is_rail(port) && !port_has_rail_vf(port) && !port_is_bond_backup(port);
	return (port->state == PORT_ACTIVE ? port->physical : port_is_rail(port)) &&
	       job_selects_port(&nccl_library, variables, port->device->identity.name,
				port->number);
}

static void choose_gid(struct host *host, const struct device *device,
		       const struct job_variables *variables, struct job_endpoint *endpoint)
{
	const struct topology_port *port = endpoint->port;
	long long index = port->roce ? nccl_get_number(variables, NCCL_IB_GID_INDEX, -1) : -1;
	struct gid_candidate best;

	if (index < 0 && gid_pick_best(host, device, port->number, &best))
		index = best.index;
	for (uint32_t i = 0; i < port->gid_count; i++)
		endpoint->has_gid |= port->gids[i].index == index && port->gids[i].readable;
	endpoint->gid_index = index < 0 ? 0 : (uint32_t)index;
}

static uint8_t choose_traffic_class(struct host *host, const struct device *device, uint32_t port,
				    const struct job_variables *variables)
{
	long long configured = nccl_get_number(variables, NCCL_IB_TC, -1);
	const struct lossless *lossless;
	unsigned int priority, class;

	if (configured >= 0)
		return (uint8_t)configured;
	return !host_read_lossless(host, device, port, &lossless) &&
			       lossless_pick(lossless, &priority, &class) ?
		       (uint8_t)class :
		       0;
}

int job_find_endpoints(struct topology_host *entry, struct host *host, uint32_t pid,
		       bool selected_only, struct buf *endpoints)
{
	const struct job_variables *variables = read_variables(host, pid);
	long long service_level = nccl_get_number(variables, NCCL_IB_SL, -1);
	int err = topology_load(entry, host, nullptr, TOPOLOGY_ROLE | TOPOLOGY_LINK);

	FOR_EACH_PORT(port, entry) {
		struct job_endpoint endpoint = { port, .service_level = service_level < 0 ?
										0 :
										service_level };
		const struct device *device =
			host_find_cached_device(host, port->device->identity.index);

		if (err || !(selected_only ? port->selected : is_endpoint(port, variables)))
			continue;
		err = topology_load(entry, host, port->device, TOPOLOGY_GIDS);
		if (!err && port->state == PORT_ACTIVE) {
			NETNS_SCOPE(host, device_get_netns(host, device));
			choose_gid(host, device, variables, &endpoint);
			endpoint.traffic_class =
				choose_traffic_class(host, device, port->number, variables);
		}
		buf_add(endpoints, &endpoint, sizeof(endpoint));
	}
	return endpoints->failed ? host_fail_no_memory(host) : err ?: host_get_fatal_error(host);
}
