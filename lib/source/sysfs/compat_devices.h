/* SPDX-License-Identifier: MIT */
/*
 * In shared mode, the kernel registers a compat device for each RDMA device in every other network
 * namespace. It exists from the namespace's creation until late in its asynchronous teardown.
 */
#ifndef SOURCE_SYSFS_COMPAT_DEVICES_H
#define SOURCE_SYSFS_COMPAT_DEVICES_H

#include "host/host.h"

/* For a live host in shared mode. Returns 1 if there is one, 0 if not, or a negative errno. */
[[nodiscard]] int host_has_compat_devices(struct host *host);

#endif
