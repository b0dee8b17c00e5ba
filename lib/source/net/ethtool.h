/* SPDX-License-Identifier: MIT */
/* The counters of an interface, as ethtool has them. */
#ifndef SOURCE_NET_ETHTOOL_H
#define SOURCE_NET_ETHTOOL_H

#include "drivers/counters.h"
#include "host/host.h"

struct netdev_counter {
	const char *name;
	const struct counter_kind *kind;
	int priority; /* NO_PRIORITY if it is about the whole interface. */
	uint64_t value;
	const struct netdev_counter *next;
};

enum netdev_counter_set {
	NETDEV_DRIVER_COUNTERS, /* Those of 'ethtool -S' that a driver's table has. */
	NETDEV_PAUSE_FRAMES,	/* Those of the whole interface, which are cheap to read. */
	NETDEV_FEC_BLOCKS,
};

struct netdev_counters {
	const char *netdev;
	const struct driver *driver; /* That of the RDMA device. */
	enum netdev_counter_set set;

	const struct netdev_counter *first; /* NULL if the driver or the kernel has none. */
	uint64_t time; /* When they were read, on the host's monotonic clock. */
};

/* Reads *@counters once in a snapshot, for which they last. -ENODATA: a capture lacks them. */
[[nodiscard]] int host_read_netdev_counters(struct host *host, const char *netdev,
					    const struct driver *driver,
					    enum netdev_counter_set set,
					    const struct netdev_counters **counters);

/* The second sample, after the driver's refresh interval. A capture may give NO_SECOND_SAMPLE. */
[[nodiscard]] int host_resample_netdev_counters(struct host *host,
						const struct netdev_counters *first,
						const struct netdev_counters **later);

#endif
