// SPDX-License-Identifier: MIT
#include "views/port/roles.h"

#include "analysis/ports/role.h"
#include "base/cleanup.h"
#include "host/files.h"
#include "host/netns.h"
#include "listing/query/for_each_row.h"
#include "objects/device/port.h"
#include "objects/objects.h"
#include "source/fact_types.h"
#include "source/net/route.h"
#include "source/nldev/elsewhere.h"
#include "source/sysfs/gpus.h"
#include "views/port/role_devices.h"
#include "views/topology/collect.h"

bool host_is_in_initial_netns(struct host *host)
{
	CLEANUP(buf_free) struct buf word = {};

	if (host->netns)
		return !strcmp(host->netns->name, NETNS_OF_HOST);
	return host_read_fact(host, FACT(first_netns_fact, nullptr), &word) ||
	       !strcmp(buf_get_string(&word), "yes");
}

bool host_sees_all_ports(struct host *host)
{
	return host_is_in_initial_netns(host) || !devices_may_be_elsewhere(host);
}

size_t host_count_assigned_devices(struct host *host)
{
	return host_is_in_initial_netns(host) ? find_hidden_devices(host).count : 0;
}

static void load_gpu_distance(struct topology_port *port, struct row *row)
{
	struct host *host = row->listing->host;
	struct gpu_list gpus;
	struct pci_path path;

	if (!device_read_pci_path(host, row->device, &path) || host_read_gpus(host, &gpus) ||
	    !gpus.count)
		return;
	port->device->host->gpu_count = (unsigned int)gpus.count;
	port->device->near_gpu =
		get_nearest_gpu_distance(host, &gpus, &path) <= DISTANCE_PXB ||
		(port->adapter.has_dma_function && has_dma_function_near_gpu(host, &gpus, &path));
}

static void load_default_route(struct topology_port *port, struct host *host)
{
	char netdev[IF_NAMESIZE];

	if (!host_read_default_netdev(host, netdev))
		port->default_route = strcmp(netdev, port->netdev_name) ? DEFAULT_ROUTE_ELSEWHERE :
									  DEFAULT_ROUTE_HERE;
}

static bool has_link_gone_down(struct row *row)
{
	uint64_t count;

	return !host_read_number(row->listing->host, &count,
				 SYSFS_DEVICES "/%s/ports/%u/counters/link_downed",
				 device_get_unique_name(row->device), row->port) &&
	       count;
}

/* The rate and link_downed cost firmware commands, so they are read only where they can matter. */
static int load_evidence(struct row *row, void *data)
{
	struct topology_host *entry = data;
	struct topology_port *port = topology_load_row(entry, row, TOPOLOGY_LINK);

	if (!port || !port->physical)
		return 0;
	topology_load_row(entry, row, TOPOLOGY_MODEL | TOPOLOGY_NETDEV);

	const struct topology_device *device = port->device;
	OPTIONAL_FACTS_SCOPE(row->listing->host);

	if (port->layer == LAYER_ETHERNET && !port_has_address(port) &&
	    (!device->vf || !port_has_link(port)))
		topology_load_row(entry, row, TOPOLOGY_GIDS);
	if (port_has_link(port) && entry->ports->next)
		topology_load_row(entry, row, TOPOLOGY_RATE);
	if (port_is_infiniband(port) && !port_has_link(port) && !device->vf)
		port->link_downed = has_link_gone_down(row);
	if (port->layer == LAYER_ETHERNET && port->netdev_name && entry->ports->next)
		load_default_route(port, row->listing->host);
	port->adapter = driver_find_model(
		device->driver,
		(struct adapter_identity){ device->model, device->firmware, device->board,
					   port->layer == LAYER_ETHERNET });
	load_gpu_distance(port, row);
	return 0;
}

static const struct cache_kind device_filter_kind = { sizeof(const char *) };

int host_limit_role_devices(struct host *host, const char *filter)
{
	const char **cached = snapshot_get_cache(host, &device_filter_kind);

	if (!cached)
		return host_fail_no_memory(host);
	*cached = filter;
	return 0;
}

int topology_load_roles(struct topology_host *entry, struct host *host)
{
	const char *const *filter = snapshot_get_cache(host, &device_filter_kind);
	int err;

	if (!filter)
		return host_fail_no_memory(host);
	if (MOVE(entry->has_roles, true))
		return 0;
	err = host_tolerate(host,
			    host_read_site_config(host, &entry->topology->arena, &entry->config));
	if (!err)
		err = query_for_each_row(
			host,
			(struct row_request){ &port_object,
					      .filters =
						      FILTERS(*filter ? "dev" : nullptr, *filter),
					      .errors = ERRORS_IGNORED },
			load_evidence, entry);
	if (err)
		return err;
	host_assign_roles(entry);
	return entry->topology->arena.failed ? host_fail_no_memory(host) : 0;
}

static int find_user_qp(struct row *qp, void *data)
{
	struct topology_port *port = data;

	port->has_user_qps = row_get(qp, "pid")->type && row_get(qp, "port")->type;
	return port->has_user_qps ? ROW_STOP : 0;
}

/* The QPs come last, because listing them costs firmware commands. */
int topology_load_use(struct topology_port *port, struct row *row)
{
	struct host *host = row->listing->host;
	CLEANUP(buf_free) struct buf link = {};
	int err;

	if (port_classify_use(port) < USE_STANDBY)
		return 0;
	err = topology_load_roles(port->device->host, host);
	if (err || port_classify_use(port) < USE_QPS)
		return err;
	filter_escape_link(&link, row->device->name, row->port);
	return query_for_each_row(
		host,
		(struct row_request){ &qp_object, .filters = FILTERS("link", buf_get_string(&link)),
				      .errors = ERRORS_IGNORED },
		find_user_qp, port);
}
