/* SPDX-License-Identifier: MIT */
/* A port's GID table. What is returned lasts until the snapshot ends. */
#ifndef SOURCE_SYSFS_GIDS_H
#define SOURCE_SYSFS_GIDS_H

#include "model/value.h"
#include "source/nldev/devices.h"

enum link_layer {
	LAYER_UNREADABLE,
	LAYER_UNKNOWN,
	LAYER_INFINIBAND,
	LAYER_ETHERNET,
};

enum gid_version {
	GID_UNVERSIONED, /* Neither InfiniBand nor RoCE, or it cannot be read. */
	GID_IB,
	GID_V1,
	GID_V2,
};

/* A GID index that is in use. Its attributes are read on first use. */
struct gid {
	struct gid_table *table;
	uint32_t index;
	bool readable;
	struct address value; /* With .ipv4 set if it is a RoCE port's IPv4 address. */
	struct gid *first_equal, *next_equal; /* The readable GIDs with this value, by index. */

	bool version_read, netdev_read;
	enum gid_version version;
	const char *netdev;
};

struct gid_table {
	struct host *host;
	struct arena *arena;
	const struct device *device;
	uint32_t port;
	enum link_layer layer;
	bool roce;
	uint32_t size;
	struct gid *gids; /* By index. */
	size_t count;
};

extern const struct name link_layers[];

enum link_layer port_read_link_layer(struct host *host, const struct device *device, uint32_t port);

/* Gives the second half of the GID at index 0, without reading the rest of the table. */
bool port_read_guid(struct host *host, const struct device *device, uint32_t port, uint64_t *guid);

[[nodiscard]] int host_read_gids(struct host *host, const struct device *device, uint32_t port,
				 struct gid_table **table);

enum gid_version gid_read_version(struct gid *gid);

/* The name of its network interface, which may be in any namespace, or NULL. */
const char *gid_read_netdev(struct gid *gid);

uint64_t gid_get_guid(const struct address *gid);

#endif
