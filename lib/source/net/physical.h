/* SPDX-License-Identifier: MIT */
/* The interfaces that have an Ethernet port's cables, and with them its pauses and priorities. */
#ifndef SOURCE_NET_PHYSICAL_H
#define SOURCE_NET_PHYSICAL_H

#include "source/nldev/devices.h"

/*
 * Gives the port's interface, or the members of its bond: at least one name, then NULL. They last
 * until the snapshot ends. -EOPNOTSUPP means that it has none here, and the diag says why.
 */
[[nodiscard]] int host_read_physical_netdevs(struct host *host, const struct device *device,
					     uint32_t port, const char *const **netdevs);

/* In switchdev mode, the ports after the first stand for virtual functions. */
bool port_is_representor(struct host *host, const struct device *device, uint32_t port);

#endif
