/* SPDX-License-Identifier: MIT */
/* The counters that ethtool's generic netlink family has for any driver, since Linux 5.10. */
#ifndef SOURCE_NET_ETHTOOL_NETLINK_H
#define SOURCE_NET_ETHTOOL_NETLINK_H

#include "drivers/counters.h"
#include "host/host.h"

/*
 * For a producer: these append a line "counter NAME VALUE" for each that the driver has. They fail
 * with -EOPNOTSUPP if the kernel or the driver has none.
 */
[[nodiscard]] int ethtool_add_pause_frames(struct host *host, const char *netdev, struct buf *text);
[[nodiscard]] int ethtool_add_fec_blocks(struct host *host, const char *netdev, struct buf *text);

/* The kind of such a name, or NULL. */
const struct counter_kind *ethtool_get_standard_kind(const char *name);

#endif
