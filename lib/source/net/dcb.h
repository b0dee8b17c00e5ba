/* SPDX-License-Identifier: MIT */
/* Data Center Bridging: how an Ethernet interface sorts frames into priorities and pauses them. */
#ifndef SOURCE_NET_DCB_H
#define SOURCE_NET_DCB_H

#include "host/host.h"

#define PRIORITIES 8
#define DSCPS 64

/* How a traffic class is scheduled, in the numbers of IEEE 802.1Qaz. */
enum scheduling {
	SCHEDULING_STRICT = 0,
	SCHEDULING_CBS = 1,
	SCHEDULING_ETS = 2,
	SCHEDULING_VENDOR = 255,
};

/* A set of priorities has a bit for each. */
struct dcb {
	bool has_pfc;
	uint8_t pfc; /* The priorities that have PFC on. */
	struct dcb_priority {
		bool has_class;
		uint8_t traffic_class, scheduling, share;
	} priorities[PRIORITIES];
	/* No driver reports its trust, but they classify by DSCP once their table has an entry. */
	bool trusts_dscp;
	uint8_t of_dscp[DSCPS]; /* The priorities that the table gives each DSCP. */
};

/*
 * The result lasts until the snapshot ends. Fails with -EOPNOTSUPP if the driver has no DCB, and
 * with -ENODATA if a capture lacks it.
 */
[[nodiscard]] int host_read_dcb(struct host *host, const char *netdev, const struct dcb **dcb);

#endif
