/* SPDX-License-Identifier: MIT */
/* The kernel's RDMA events. They are not facts: no capture holds them. */
#ifndef SOURCE_NLDEV_EVENTS_H
#define SOURCE_NLDEV_EVENTS_H

#include "host/host.h"
#include "source/nldev/attrs.h"

/* The values of EVENT_TYPE. The renames came with Linux 6.13. */
enum event_type {
	EVENT_REGISTER,
	EVENT_UNREGISTER,
	EVENT_NETDEV_ATTACH,
	EVENT_NETDEV_DETACH,
	EVENT_RENAME,
	EVENT_NETDEV_RENAME,
};

/* clang-format off */
#define KERNEL_EVENT_NAMES \
	{ EVENT_REGISTER, "[REGISTER]" }, \
	{ EVENT_UNREGISTER, "[UNREGISTER]" }, \
	{ EVENT_NETDEV_ATTACH, "[NETDEV_ATTACH]" }, \
	{ EVENT_NETDEV_DETACH, "[NETDEV_DETACH]" }, \
	{ EVENT_RENAME, "[RENAME]" }, \
	{ EVENT_NETDEV_RENAME, "[NETDEV_RENAME]" }
/* clang-format on */

struct events {
	struct host *host;
	struct netlink_socket *sock;
	int fd; /* For poll(). It never blocks. */
};

/* Fails with -EOPNOTSUPP if the kernel sends no events. Call events_close() in any case. */
[[nodiscard]] int events_open(struct events *events, struct host *host);
void events_close(struct events *events);

/*
 * Calls @visit for each event that is waiting, and does not wait for more. Where the kernel has
 * dropped some, it reports DIAG_INCOMPLETE and continues.
 */
[[nodiscard]] int events_read(struct events *events, attrs_fn *visit, void *data);

#endif
