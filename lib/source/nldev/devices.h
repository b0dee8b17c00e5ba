/* SPDX-License-Identifier: MIT */
/* The host's RDMA devices, read once for each snapshot. */
#ifndef SOURCE_NLDEV_DEVICES_H
#define SOURCE_NLDEV_DEVICES_H

#include "host/host.h"
#include "source/nldev/attrs.h"

#define DEVICE_PORTS_MAX 4096

struct device {
	uint32_t index;
	const char *name;
	uint32_t first_port, last_port; /* A switch has only port 0. */
	struct netns *read_from; /* The namespace in which it is queried. See host/netns.h. */
	struct attrs attrs;
	const char *indexed_name; /* "NAME index=N" if another device has the same name. */
};

/*
 * Identifies @device within its host, in the notation of the rdma cgroup's files. Use it for paths
 * in sysfs, for targets and for keys. See "Namespaces" in docs/development/architecture.md.
 */
static inline const char *device_get_unique_name(const struct device *device)
{
	return device->indexed_name ? device->indexed_name : device->name;
}

struct device_list {
	const struct device *devices; /* Sorted by index. */
	size_t count;
};

[[nodiscard]] int host_read_devices(struct host *host, struct device_list *list);

/*
 * Finds a device by "NAME index=N" or by its name. Of several with one name, that of the current
 * namespace is preferred. Fails with -ENODEV, and names the devices that exist, if there is none.
 */
[[nodiscard]] int host_find_device(struct host *host, const char *name,
				   const struct device **device);

/*
 * Whether output that has only names must add the index of @device. A device of the first namespace
 * never needs it, so its series and rows do not change when a container reuses its name.
 */
bool device_needs_index(const struct host *host, const struct device *device);

/* Whether this snapshot has read the list. */
bool devices_are_listed(struct host *host);

/* From the list that this snapshot has already read, or else NULL. It sends no request. */
const struct device *host_find_cached_device(struct host *host, uint32_t index);

/* Fails with -ENODEV, and names the ports that exist, unless @device has @port. */
[[nodiscard]] int device_check_port(struct host *host, const struct device *device, uint64_t port);

/* Like nldev_query(), for a request that names only a device and its port. */
[[nodiscard]] int nldev_query_port(struct host *host, const struct device *device, uint32_t port,
				   enum nldev_command command, attrs_fn *visit, void *data);

/*
 * Whether @device has been deleted or renamed since the list was read, which is then reported as
 * missing. Call it after reading a device: the kernel returns a bare EINVAL for a deleted one, and
 * a renamed one's directory in sysfs is gone, or another device's. The current error is preserved.
 */
bool device_report_if_changed(struct host *host, const struct device *device);

#endif
