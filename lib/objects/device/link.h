/* SPDX-License-Identifier: MIT */
/* The "link" listing, and the parts of it that other listings of ports use. */
#ifndef OBJECTS_DEVICE_LINK_H
#define OBJECTS_DEVICE_LINK_H

#include "listing/getters.h"
#include "source/nldev/port.h"
#include "source/sysfs/gids.h"

#define PORT_DOWN 1
#define PORT_ACTIVE 4
#define PHYSICAL_DISABLED 3
#define PHYSICAL_LINK_UP 5

extern const struct name port_states[], physical_states[];

/* A .list_port that makes a row of the port's attributes. */
[[nodiscard]] int list_link(struct listing *listing);

/* From sysfs, or where that is hidden from the LIDs, which netlink gives only for InfiniBand. */
enum link_layer port_find_link_layer(struct host *host, const struct device *device, uint32_t port);

#endif
