/* SPDX-License-Identifier: MIT */
/* The rules for lossless Ethernet: priorities, consistent settings and pause storms. */
#ifndef ANALYSIS_HARDWARE_LOSSLESS_H
#define ANALYSIS_HARDWARE_LOSSLESS_H

#include "analysis/findings/finding.h"
#include "source/net/ethtool.h"
#include "source/net/lossless.h"

enum dscp_result : uint8_t {
	DSCP_UNKNOWN,
	DSCP_LOSSLESS,
	DSCP_LOSSY,
};

/* A @dscp of DSCPS or more is one that was not read. */
enum dscp_result lossless_classify_dscp(const struct lossless *lossless, unsigned int dscp);

/* These return an absent value unless the result is certain. */
struct value lossless_find_class(const struct lossless *lossless);
struct value lossless_find_priority(const struct lossless *lossless, unsigned int dscp);

/* The positions of the set bits, as a list of ranges that lasts until the end of the block. */
#define VALUE_FROM_BITS(bits) value_from_bits(bits, (struct value[32]){})
struct value value_from_bits(uint64_t bits, struct value storage[static 32]);

/* clang-format off */
#define DSCP_EVIDENCE(lossless, dscp)                                \
	{ "dscp", value_from_number(dscp) },                         \
	{ "priority", lossless_find_priority(lossless, dscp) },      \
	{ "has-priority", value_from_bool(lossless_find_priority(lossless, dscp).type) }, \
	{ "pfc", VALUE_FROM_BITS((lossless)->pfc) },                 \
	{ "trusts-dscp", value_from_bool((lossless)->trusts_dscp) }
/* clang-format on */

/* A physical interface of an active port. */
struct qos_netdev {
	const struct topology_port *port;
	const char *name;
	const struct dcb *dcb; /* nullptr if its PFC settings are unknown. */
};

/* Whether any comparison involves @netdev. Reading its DCB costs firmware commands. */
bool qos_needs_dcb(const struct qos_netdev *netdevs, size_t count, const struct qos_netdev *netdev);
void qos_compare_settings(const struct qos_netdev *netdevs, size_t count,
			  struct findings *findings);

struct pause_samples {
	const struct topology_port *port;
	const char *netdev;
	uint64_t line_rate; /* Of this interface, in bits per second. */
	const struct netdev_counters *first,
		*second; /* @second only if the port has been paused. */
};

bool pause_has_occurred(const struct netdev_counters *counters);

/* For NETDEV_PAUSE_FRAMES. Returns true, with a finding, if they are too few for a storm. */
bool pause_evaluate_frames(const struct pause_samples *samples, struct findings *findings);

/* For NETDEV_DRIVER_COUNTERS. */
void pause_evaluate_time(const struct pause_samples *samples, struct findings *findings);

#endif
