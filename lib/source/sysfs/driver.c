// SPDX-License-Identifier: MIT
#include "source/sysfs/driver.h"

#include <stdio.h>

#include "base/map.h"
#include "base/util.h"
#include "host/files.h"
#include "source/nldev/request.h"
#include "source/nldev/socket.h"
#include "source/sysfs/gids.h"
#include "source/sysfs/modules.h"

struct chardev_request {
	const struct device *device;
	const struct nlmsghdr *request;
};

static int parse_node(const struct attrs *attrs, void *data)
{
	const char *name = attrs_get_string(attrs, NLDEV_CHARDEV_NAME);
	struct uverbs_node *node = data;
	uint64_t id = 0;

	snprintf(node->name, sizeof(node->name), "%s", name ? name : "");
	attrs_get_number(attrs, NLDEV_CHARDEV, &node->number);
	attrs_get_number(attrs, NLDEV_UVERBS_DRIVER_ID, &id);
	node->driver_id = (uint32_t)id;
	return 0;
}

/* The kernel would run modprobe before it refuses a device without a node, so we refuse. */
static int produce_node(struct host *host, const void *argument, const struct sink *sink)
{
	const struct chardev_request *chardev = argument;

	if (!device_has_uverbs(host, chardev->device))
		return host_fail_errno(host, -EOPNOTSUPP);
	return nldev_exchange(host, chardev->request, sink);
}

int device_read_uverbs(struct host *host, const struct device *device, struct uverbs_node *node)
{
	union request request;
	struct nlmsghdr *message =
		request_start_device(&request, CMD_GET_CHARDEV, 0, device->index);

	*node = (struct uverbs_node){};
	mnl_attr_put_strz(message, NLDEV_CHARDEV_TYPE, "uverbs");
	return nldev_query_with(host, message, produce_node,
				&(struct chardev_request){ device, message }, parse_node, node);
}

static const char *find_by_pci_id(struct host *host, const struct device *device)
{
	const struct driver *driver;
	uint64_t vendor, model;

	if (host_read_number(host, &vendor, SYSFS_DEVICES "/%s/device/vendor",
			     device_get_unique_name(device)) ||
	    !vendor)
		return nullptr;
	for (size_t i = 0; (driver = driver_at(i)); i++) {
		if (driver->pci_vendor != vendor ||
		    host_read_number(host, &model, SYSFS_DEVICES "/%s/device/device",
				     device_get_unique_name(device)))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(driver->pci_devices); j++)
			if (model && driver->pci_devices[j] == model)
				return driver->name;
	}
	return nullptr;
}

static const char *find_by_bus_driver(const char *name)
{
	const struct driver *driver;

	for (size_t i = 0; (driver = driver_at(i)); i++)
		for (size_t j = 0; j < ARRAY_SIZE(driver->bus_drivers); j++)
			if (driver->bus_drivers[j] && !strcmp(driver->bus_drivers[j], name))
				return driver->name;
	return name;
}

/* A missing bus link proves a software device only if the rest of its directory is readable. */
static const char *find_by_software_protocol(struct host *host, const struct device *device)
{
	const char *protocol = attrs_get_string(&device->attrs, NLDEV_DEV_PROTOCOL);
	const struct driver *driver;

	for (size_t i = 0; protocol && (driver = driver_at(i)); i++)
		if (driver->software_protocol && !strcmp(driver->software_protocol, protocol) &&
		    port_read_link_layer(host, device, device->first_port) == LAYER_ETHERNET)
			return driver->name;
	return nullptr;
}

static const char *find_driver(struct host *host, const struct device *device, struct arena *arena)
{
	struct uverbs_node node;
	CLEANUP(buf_free) struct buf target = {};
	bool has_node = !device_read_uverbs(host, device, &node);
	const char *name;
	int err;

	for (size_t i = 0; has_node && driver_at(i); i++)
		if (driver_at(i)->uverbs_id == node.driver_id)
			return driver_at(i)->name;
	name = find_by_pci_id(host, device);
	if (name)
		return name;
	err = host_read_link(host, &target, SYSFS_DEVICES "/%s/device/driver",
			     device_get_unique_name(device));
	if (!err)
		name = arena_string(arena, find_by_bus_driver(basename(buf_get_string(&target))));
	else if (err == -ENOENT && !has_node)
		name = find_by_software_protocol(host, device);
	return name;
}

const char *device_read_driver(struct host *host, const struct device *device)
{
	static const struct cache_kind by_device = MAP_CACHE;
	struct map *known = snapshot_get_cache(host, &by_device);
	const char **name = nullptr;
	bool added = false;

	if (known)
		name = map_add(known, &device->index, sizeof(device->index), sizeof(*name), &added);
	if (added) {
		/* If a capture cannot tell the driver, the cautious defaults apply silently. */
		OPTIONAL_FACTS_SCOPE(host);

		*name = find_driver(host, device, &known->arena);
	}
	return name ? *name : nullptr;
}

static bool has_own_counters(struct host *host, const struct device *device)
{
	CLEANUP(buf_free) struct buf names = {};

	return !host_read_directory(host, &names, SYSFS_DEVICES "/%s/hw_counters",
				    device_get_unique_name(device));
}

/*
 * A device in switchdev mode reports no protocol. Two other kinds report none either: an SMI
 * sub-device, which is InfiniBand, and a two-port device with RoCE off, which has no hw_counters/.
 */
bool device_is_switchdev(struct host *host, const struct device *device)
{
	uint32_t ports = device->last_port - device->first_port + 1;

	return ports > 1 && !attrs_get_string(&device->attrs, NLDEV_DEV_PROTOCOL) &&
	       device_get_driver_table(host, device)->ports_are_vports &&
	       port_read_link_layer(host, device, device->first_port) == LAYER_ETHERNET &&
	       (ports > 2 || has_own_counters(host, device));
}
