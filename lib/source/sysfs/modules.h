/* SPDX-License-Identifier: MIT */
/*
 * Whether the kernel has loaded the module that a request needs. If it has not, the request would
 * make it run modprobe, for any user. Only producers may call these: they read the live host.
 */
#ifndef SOURCE_SYSFS_MODULES_H
#define SOURCE_SYSFS_MODULES_H

#include "source/nldev/devices.h"

#define SYSFS_UVERBS "/sys/class/infiniband_verbs"

/* Whether a NETLINK_RDMA socket can be opened. True if neither /sys nor /proc tells. */
bool rdma_core_is_loaded(void);

/* Whether ib_uverbs has made a node for @device, so that GET_CHARDEV finds one. */
bool device_has_uverbs(struct host *host, const struct device *device);

#endif
