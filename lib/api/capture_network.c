// SPDX-License-Identifier: MIT
/* A read that fails is recorded with its error, so only a fatal error fails the capture. */
#include "api/capture_network.h"

#include "host/netns.h"
#include "host/sample.h"
#include "listing/hosts/row_netns.h"
#include "objects/device/gid.h"
#include "source/fact_types.h"
#include "source/sysfs/cm_counters.h"
#include "source/sysfs/nvme.h"

typedef void port_fn(struct host *host, const struct device *device, uint32_t port);

static int visit_ports(struct host *host, port_fn *visit)
{
	struct device_list list;
	int err = host_read_devices(host, &list);

	for (size_t i = 0; !err && i < list.count; i++) {
		const struct device *device = &list.devices[i];

		NETNS_SCOPE(host, device_get_netns(host, device));
		for (uint32_t port = device->first_port; port <= device->last_port; port++)
			visit(host, device, port);
	}
	return err ?: host_get_fatal_error(host);
}

static void record_port_cm_counters(struct host *host, const struct device *device, uint32_t port)
{
	(void)host_read_cm_counters(host, device, port, &(struct cm_counters){});
}

int record_cm_counters(struct host *host, struct fact_sample sample)
{
	SAMPLE_SCOPE(host, sample);
	return visit_ports(host, record_port_cm_counters);
}

static void record_gid_interface(struct host *host, struct gid *gid)
{
	const struct netdev *netdev;
	struct netns *netns = gid_get_netns(gid, &netdev);
	const char *name = netdev ? gid_read_netdev(gid) : nullptr;

	if (!name)
		return;
	NETNS_SCOPE(host, netns);
	(void)host_record_fact(host, FACT(neighbours_fact, name, name));
	(void)host_record_fact(host, FACT(routes_fact, name, name));
}

static void record_port_interfaces(struct host *host, const struct device *device, uint32_t port)
{
	struct gid_table *table;

	if (host_read_gids(host, device, port, &table) || !table->roce)
		return;
	for (size_t i = 0; i < table->count; i++)
		if (table->gids[i].readable)
			record_gid_interface(host, &table->gids[i]);
}

int record_network_state(struct host *host)
{
	const struct nvme_controller *controllers;

	(void)host_read_nvme_controllers(host, &controllers);
	return visit_ports(host, record_port_interfaces);
}
