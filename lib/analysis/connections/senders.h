/* SPDX-License-Identifier: MIT */
/*
 * A device counts resends and RNR NAKs for all its QPs together. These rules attribute a count to
 * one QP, by excluding the others. In each, @peer is nullptr unless qp_can_compare_peer() holds.
 */
#ifndef ANALYSIS_CONNECTIONS_SENDERS_H
#define ANALYSIS_CONNECTIONS_SENDERS_H

#include "analysis/connections/samples.h"

/* The InfiniBand specification lets the ACK timer expire at up to this multiple of the timeout. */
static constexpr unsigned int TIMER_FACTOR_MAX = 4;

enum attribution : uint8_t {
	ATTRIBUTION_NONE,   /* The count is not this QP's, or was not read. */
	ATTRIBUTION_SHARED, /* It may be this QP's or another's. */
	ATTRIBUTION_OWN,
};

/* Whether the PSNs of @peer, which may be nullptr, are evidence about those of @qp. */
bool qp_can_compare_peer(const struct qp_samples *qp, const struct qp_samples *peer);

/* Adds @qp to the counts of its device. Call it for every QP before any of the functions below. */
void count_sender(struct sender_counts *counts, const struct qp_samples *qp,
		  const struct qp_samples *peer);

/* Whether no evidence excludes that @qp is waiting for its peer to post a receive. */
bool qp_may_wait_for_receive(const struct qp_samples *qp, const struct qp_samples *peer);

/* Whether an outstanding packet of @qp would have been resent, and its device resent nothing. */
bool qp_has_silent_timer(const struct qp_samples *qp);

enum attribution attribute_rnr_naks(const struct qp_samples *qp, const struct qp_samples *peer);
enum attribution attribute_resends(const struct qp_samples *qp, const struct qp_samples *peer);

#endif
