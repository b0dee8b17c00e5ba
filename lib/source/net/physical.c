// SPDX-License-Identifier: MIT
#include "source/net/physical.h"

#include "base/map.h"
#include "host/files.h"
#include "host/netns.h"
#include "source/net/netdev.h"
#include "source/nldev/port.h"
#include "source/sysfs/driver.h"
#include "source/sysfs/gids.h"

#define fail_unsupported(host, why) diag_fail((host)->diag, -EOPNOTSUPP, why)

/* Within a virtual machine there is no physical function to link to, so compare the PCI id. */
static bool is_virtual_function(struct host *host, const struct device *device)
{
	const uint16_t *id = device_get_driver_table(host, device)->vf_pci_devices;
	CLEANUP(buf_free) struct buf target = {};
	bool linked = !host_read_link(host, &target, SYSFS_DEVICES "/%s/device/physfn",
				      device_get_unique_name(device));
	uint64_t own;

	if (linked || !*id ||
	    host_read_number(host, &own, SYSFS_DEVICES "/%s/device/device",
			     device_get_unique_name(device)))
		return linked;
	while (*id && *id != own)
		id++;
	return *id;
}

/* If the adapter does not bond its RDMA ports too, each member keeps a device of its own. */
static bool belongs_to_other_device(struct host *host, const struct device *device,
				    const char *member)
{
	CLEANUP(buf_free) struct buf names = {};
	bool other =
		!host_read_directory(host, &names, "/sys/class/net/%s/device/infiniband", member) &&
		name_list_next(&names, nullptr);

	for (const char *name = nullptr; other && (name = name_list_next(&names, name));)
		other = strcmp(name, device->name) != 0;
	return other;
}

/* Netlink names either the bond or one of its members. NULL if there is no bond. */
static const struct netdev *find_bond(struct host *host, const char *name)
{
	const struct netdev *netdev;

	if (host_read_netdev(host, name, &netdev) ||
	    (netdev->bond && host_read_netdev(host, netdev->bond, &netdev)))
		return nullptr;
	return netdev->member_count ? netdev : nullptr;
}

static int list_members(struct host *host, const struct device *device, const char *own,
			struct arena *arena, const char *const **netdevs)
{
	const struct netdev *bond = find_bond(host, own);
	size_t members = bond ? bond->member_count : 0, count = 0;
	const char **names = arena_alloc(arena, (members + 2) * sizeof(*names));

	if (!names)
		return host_fail_no_memory(host);
	for (size_t i = 0; i < members; i++)
		if (!belongs_to_other_device(host, device, bond->members[i].name))
			names[count++] = bond->members[i].name;
	if (!count)
		names[0] = arena_string(arena, own);
	*netdevs = names;
	return names[0] ? 0 : host_fail_no_memory(host);
}

bool port_is_representor(struct host *host, const struct device *device, uint32_t port)
{
	return port != device->first_port && device_is_switchdev(host, device);
}

static int find_netdevs(struct host *host, const struct device *device, uint32_t port,
			struct arena *arena, const char *const **netdevs)
{
	enum link_layer layer = port_read_link_layer(host, device, port);
	struct port_status status;
	int err;

	if (layer != LAYER_ETHERNET && layer != LAYER_UNREADABLE)
		return fail_unsupported(host, "the port is not Ethernet");
	if (port_is_representor(host, device, port))
		return fail_unsupported(host, "the port is a representor");
	if (is_virtual_function(host, device))
		return fail_unsupported(
			host, "a VF's priorities and pauses are those of its physical function");
	err = query_port_status(host, device, port, &status);
	if (!err && !*status.netdev)
		return fail_unsupported(host,
					"the port has no interface in this network namespace");
	return err ? err : list_members(host, device, status.netdev, arena, netdevs);
}

int host_read_physical_netdevs(struct host *host, const struct device *device, uint32_t port,
			       const char *const **netdevs)
{
	static const struct cache_kind by_port = MAP_CACHE;
	struct map *known = netns_get_cache(host, &by_port);
	uint32_t key[] = { device->index, port };
	bool added = false;
	struct {
		int err;
		const struct saved_error *cause;
		const char *const *netdevs;
	} *entry = known ? map_add(known, key, sizeof(key), sizeof(*entry), &added) : nullptr;

	if (!entry)
		return diag_result(host_fail_no_memory(host));
	if (added) {
		OPTIONAL_FACTS_SCOPE(host);

		entry->err = find_netdevs(host, device, port, &known->arena, &entry->netdevs);
		entry->cause = entry->err ? diag_save_to_arena(host->diag, &known->arena) : nullptr;
	}
	*netdevs = entry->netdevs;
	return entry->err ? diag_restore(host->diag, entry->err, entry->cause) : 0;
}
