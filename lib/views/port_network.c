// SPDX-License-Identifier: MIT
#include "views/port_network.h"

#include "analysis/paths/fit.h"
#include "base/cleanup.h"
#include "base/number.h"
#include "host/netns.h"
#include "listing/hosts/row_netns.h"
#include "objects/device/gid.h"
#include "source/sysfs/port_tables.h"
#include "views/topology/collect.h"

static bool has_interface(const struct port_network *network, const char *name)
{
	for (auto interface = network->interfaces; interface; interface = interface->next)
		if (!strcmp(interface->name, name))
			return true;
	return false;
}

static void add_interface(struct port_network *network, struct host *host, struct gid *gid,
			  struct arena *arena)
{
	const struct netdev *netdev;
	struct netns *netns = gid_get_netns(gid, &netdev);
	const char *name = gid_read_netdev(gid);
	struct port_interface *interface;

	if (!netdev || !name || has_interface(network, name))
		return;
	interface = arena_alloc(arena, sizeof(*interface));
	if (!interface)
		return;
	*interface = (struct port_interface){
		.name = arena_string(arena, name),
		.addresses = arena_copy(arena, netdev->addresses,
					netdev->address_count * sizeof(*netdev->addresses)),
		.address_count = netdev->address_count,
		.has_mac = netdev->has_mac,
		.vlan = netdev->has_vlan ? netdev->vlan : 0,
		.next = network->interfaces,
	};
	memcpy(interface->mac, netdev->mac, sizeof(interface->mac));
	NETNS_SCOPE(host, netns);
	interface->has_routes = !host_read_routes(host, name, arena, &interface->routes);
	(void)host_read_neighbours(host, name, arena, &interface->neighbours);
	if (!arena->failed)
		network->interfaces = interface;
}

static void load_ethernet(struct port_network *network, struct host *host,
			  const struct device *device, uint32_t port, struct arena *arena)
{
	const struct lossless *lossless;
	struct gid_table *table;

	if (!host_read_gids(host, device, port, &table))
		for (size_t i = 0; i < table->count; i++)
			if (table->gids[i].readable)
				add_interface(network, host, &table->gids[i], arena);
	if (!host_read_lossless(host, device, port, &lossless))
		network->lossless = arena_copy(arena, lossless, sizeof(*lossless));
}

/* One unreadable entry could be the common one, so it leaves all unknown. */
static void load_pkeys(struct port_network *network, struct host *host, const struct device *device,
		       uint32_t port, struct arena *arena)
{
	CLEANUP(arena_free) struct arena scratch = {};
	struct port_table table;
	uint16_t *pkeys;

	if (host_read_port_table(host, device, port, "pkeys", SLOT_ANY, &scratch, &table))
		return;
	network->pkeys = pkeys = arena_alloc(arena, (table.count + 1) * sizeof(*pkeys));
	for (size_t i = 0; pkeys && i < table.count; i++) {
		uint64_t pkey;

		if (!table.items[i].text || number_parse(table.items[i].text, UINT16_MAX, &pkey))
			return;
		pkeys[i] = (uint16_t)pkey;
	}
	network->pkey_count = pkeys ? table.count : 0;
}

static void load_port_network(struct topology_port *port, struct host *host, struct arena *arena)
{
	const struct device *device = host_find_cached_device(host, port->device->identity.index);
	struct port_network *network = arena_alloc(arena, sizeof(*network));

	if (!device || !network)
		return;
	NETNS_SCOPE(host, device_get_netns(host, device));
	if (port_is_infiniband(port))
		load_pkeys(network, host, device, port->number, arena);
	else if (port->roce)
		load_ethernet(network, host, device, port->number, arena);
	port->network = network;
}

int port_network_load(struct topology_host *entry, struct host *host)
{
	struct arena *arena = &entry->topology->arena;
	struct diag_scope scope;
	int err = topology_load(entry, host, nullptr,
				TOPOLOGY_LINK | TOPOLOGY_GIDS | TOPOLOGY_NETDEV);

	if (err)
		return err;
	OPTIONAL_FACTS_SCOPE(host);
	diag_enter(&scope, host->diag, nullptr, nullptr);
	FOR_EACH_PORT(port, entry)
		if (port->physical && !port->network)
			load_port_network(port, host, arena);
	diag_discard(&scope);
	return arena->failed ? host_fail_no_memory(host) : host_get_fatal_error(host);
}
