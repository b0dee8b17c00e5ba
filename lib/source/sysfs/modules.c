// SPDX-License-Identifier: MIT
#include "source/sysfs/modules.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "host/files.h"

/* The kernel's socket in /proc/net/netlink: an address, protocol NETLINK_RDMA, and port 0. */
#define RDMA_SOCKET_LINE "* 20  0 *"

/* Whether the file was read to its end without finding a line that matches @pattern. */
static bool lacks_line(const char *path, const char *pattern)
{
	FILE *file = fopen(path, "re");
	bool lacks = file;
	char line[256];

	while (lacks && fgets(line, sizeof(line), file))
		lacks = fnmatch(pattern, line, 0);
	if (file)
		fclose(file);
	else
		exhaustion_record(-errno);
	return lacks;
}

bool rdma_core_is_loaded(void)
{
	return !access(SYSFS_DEVICES, F_OK) ||
	       !lacks_line("/proc/thread-self/net/netlink", RDMA_SOCKET_LINE);
}

struct uverbs_devices {
	bool read, visible;
	struct map names;
};

static void release_uverbs_devices(void *state)
{
	map_free(&((struct uverbs_devices *)state)->names);
}

static void read_uverbs_devices(struct host *host, struct uverbs_devices *known)
{
	CLEANUP(buf_free) struct buf nodes = {}, name = {};

	host_read_directory(host, &nodes, SYSFS_UVERBS);
	/* The class has abi_version even without devices, so an empty directory is a hidden one. */
	known->visible = nodes.length;
	known->read = true;
	for (const char *node = nullptr; (node = name_list_next(&nodes, node));)
		if (!host_read(host, &name, SYSFS_UVERBS "/%s/ibdev", node) &&
		    !map_add(&known->names, name.data, name.length, 0, nullptr))
			host_fail_no_memory(host);
}

bool device_has_uverbs(struct host *host, const struct device *device)
{
	static const struct cache_kind kind = { sizeof(struct uverbs_devices),
						release_uverbs_devices };
	struct uverbs_devices *known = snapshot_get_cache(host, &kind);

	if (!known)
		return false;
	if (!known->read)
		read_uverbs_devices(host, known);
	if (known->visible)
		return map_find(&known->names, device->name, strlen(device->name));
	/* Once ib_uverbs is loaded, the kernel's own drivers have verbs on all but sub-devices. */
	return !attrs_get(&device->attrs, NLDEV_PARENT_NAME) &&
	       !lacks_line("/proc/devices", "* infiniband_verbs\n");
}
