/* SPDX-License-Identifier: MIT */
/* Which of a RoCE port's traffic gets a priority with PFC. */
#ifndef SOURCE_NET_LOSSLESS_H
#define SOURCE_NET_LOSSLESS_H

#include "source/net/dcb.h"
#include "source/nldev/devices.h"

/* A traffic class is a DSCP and two bits of ECN. */
#define DSCP_OF(traffic_class) ((traffic_class) >> 2 & (DSCPS - 1))
#define ECN_OF(traffic_class) ((traffic_class) & 3)

/* On a bond, a statement holds only if it holds for every member. */
struct lossless {
	uint8_t pfc;	  /* The priorities that have PFC on some interface. 0 is a valid design. */
	bool trusts_dscp; /* Else the SL chooses the priority, and the traffic class does not. */
	/* The priorities that each DSCP may get. More than one means that it is not known. */
	uint8_t of_dscp[DSCPS];
	/* The DSCPs that are certain to get PFC, and those that are certain not to. */
	uint64_t reaching, missing;
};

/*
 * The result lasts until the snapshot ends. -EOPNOTSUPP means that there is nothing to know, as on
 * InfiniBand, on a VF or without DCB, and -ENODATA that a capture lacks it. The diag says why.
 */
[[nodiscard]] int host_read_lossless(struct host *host, const struct device *device, uint32_t port,
				     const struct lossless **lossless);

/* False unless the priority of @dscp is certain. */
bool lossless_get_priority(const struct lossless *lossless, unsigned int dscp,
			   unsigned int *priority);

/*
 * Gives a lossless priority, and a traffic class that is certain to reach it and has ECN on. That
 * is the customary 106 if it serves. False if there is none.
 */
bool lossless_pick(const struct lossless *lossless, unsigned int *priority,
		   unsigned int *traffic_class);

#endif
