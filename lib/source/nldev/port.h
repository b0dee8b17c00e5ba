/* SPDX-License-Identifier: MIT */
/* The state of a port, as netlink reports it. */
#ifndef SOURCE_NLDEV_PORT_H
#define SOURCE_NLDEV_PORT_H

#include <net/if.h>

#include "source/nldev/devices.h"

struct port_status {
	uint64_t state;
	char netdev[IF_NAMESIZE]; /* Empty unless the interface is in this network namespace. */
};

/* Calls @visit once, with the port's attributes. The driver is queried once in a snapshot. */
[[nodiscard]] int query_port_info(struct host *host, const struct device *device, uint32_t port,
				  attrs_fn *visit, void *data);

[[nodiscard]] int query_port_status(struct host *host, const struct device *device, uint32_t port,
				    struct port_status *status);

#endif
