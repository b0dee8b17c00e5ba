/* SPDX-License-Identifier: MIT */
/* Which driver is behind a device. Its name says nothing: any device can be renamed. */
#ifndef SOURCE_SYSFS_DRIVER_H
#define SOURCE_SYSFS_DRIVER_H

#include "drivers/driver.h"
#include "source/nldev/devices.h"

/* The character device through which verbs reach an RDMA device. */
struct uverbs_node {
	char name[32];	    /* In /dev/infiniband. */
	uint64_t number;    /* As in st_rdev. */
	uint32_t driver_id; /* 0 if the driver does not say. */
};

[[nodiscard]] int device_read_uverbs(struct host *host, const struct device *device,
				     struct uverbs_node *node);

/* Such as "mlx5", "hns" or "rxe", until the snapshot ends. NULL if it cannot be told. */
const char *device_read_driver(struct host *host, const struct device *device);

/* What we know of that driver. Never NULL. */
static inline const struct driver *device_get_driver_table(struct host *host,
							   const struct device *device)
{
	return driver_find(device_read_driver(host, device));
}

/* Whether the device's ports are the vports of an eswitch, used or not, and not physical ones. */
bool device_is_switchdev(struct host *host, const struct device *device);

#endif
