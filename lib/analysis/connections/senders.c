// SPDX-License-Identifier: MIT
#include "analysis/connections/senders.h"

/* Fewer resends can be the recovery from one lost packet. */
static constexpr uint64_t RESENDS_MIN = 3;

/* A driver's timer has a coarser resolution than the shortest timeouts. That of rxe is a jiffy. */
static constexpr uint64_t TIMER_LIMIT_MIN = 100 * MILLISECOND;

enum sender_state : uint8_t {
	SENDER_NONE, /* It cannot have resent a packet. */
	SENDER_MOVING,
	SENDER_UNDELIVERED,
	SENDER_DELIVERED, /* Only acknowledgements can be missing. */
	SENDER_UNVERIFIED,
};

bool qp_can_compare_peer(const struct qp_samples *qp, const struct qp_samples *peer)
{
	return peer && qp_is_comparable(peer) && !qp_has_failed(peer) &&
	       span_get_overlap(qp->span, peer->span);
}

static enum sender_state get_sender_state(const struct qp_samples *qp,
					  const struct qp_samples *peer)
{
	/* A DC initiator resends too, and has no PSN that shows its traffic. */
	if (qp->type == QP_TYPE_DRIVER && !qp->kernel && qp->state == QP_STATE_RTS)
		return SENDER_MOVING;
	if (qp->type != QP_TYPE_RC && qp->type != QP_TYPE_XRC_INI)
		return SENDER_NONE;
	if (qp->changed)
		return SENDER_MOVING;
	if (qp->state <= QP_STATE_RTR || qp_has_failed(qp) || qp_has_nothing_outstanding(qp))
		return SENDER_NONE;
	if (!qp_is_comparable(qp) || (peer && peer->rq_psn[0] != peer->rq_psn[1]))
		return SENDER_MOVING;
	if (peer && qp_count_undelivered(qp, peer))
		return SENDER_UNDELIVERED;
	if (peer && qp_has_delivered_all(qp, peer))
		return qp->loopback ? SENDER_NONE : SENDER_DELIVERED;
	/* With a peer that received nothing, a small advance can be part of a retransmission. */
	return qp_get_packets_sent(qp) > (peer ? RESEND_MAX : 0) ? SENDER_MOVING :
								   SENDER_UNVERIFIED;
}

bool qp_may_wait_for_receive(const struct qp_samples *qp, const struct qp_samples *peer)
{
	if (!qp->rnr_retry || qp->permanent_fault || counter_is_flat(qp->span->rnr_received))
		return false;
	return !peer || !(counter_is_flat(peer->span->rnr_sent) || peer->queue.has_receives ||
			  qp_has_delivered_all(qp, peer));
}

void count_sender(struct sender_counts *counts, const struct qp_samples *qp,
		  const struct qp_samples *peer)
{
	enum sender_state state = get_sender_state(qp, peer);

	counts->moving += state == SENDER_MOVING;
	if (state == SENDER_NONE || state == SENDER_MOVING)
		return;
	counts->waiting += qp_may_wait_for_receive(qp, peer);
	if (!qp_get_ack_timeout(qp))
		return;
	counts->resending++;
	counts->undelivered += state == SENDER_UNDELIVERED;
}

/* The longest time until the ACK timer expires, for a QP that has a timeout. */
static uint64_t get_timer_limit(const struct qp_samples *qp)
{
	uint64_t limit = TIMER_FACTOR_MAX * qp_get_ack_timeout(qp);

	return limit > TIMER_LIMIT_MIN ? limit : TIMER_LIMIT_MIN;
}

bool qp_has_silent_timer(const struct qp_samples *qp)
{
	return qp->timeout != SETTING_UNKNOWN && qp_get_ack_timeout(qp) &&
	       counter_is_flat(qp->span->resends) &&
	       span_get_length(qp->span) >= get_timer_limit(qp);
}

enum attribution attribute_rnr_naks(const struct qp_samples *qp, const struct qp_samples *peer)
{
	const struct sender_counts *senders = &qp->span->senders;
	enum sender_state state = get_sender_state(qp, peer);

	if (!qp->span->rnr_received.count || state == SENDER_NONE || state == SENDER_MOVING ||
	    !qp_may_wait_for_receive(qp, peer))
		return ATTRIBUTION_NONE;
	if (!senders->moving && senders->waiting == 1)
		return ATTRIBUTION_OWN;
	if (peer && (peer->stopped || (peer->queue.no_receives && !qp->span->resends.count)))
		return ATTRIBUTION_OWN;
	/* Each RNR NAK restarts the timer, which a lost packet would have let expire. */
	if (qp_has_silent_timer(qp) &&
	    (qp->queue.queued || (state == SENDER_UNDELIVERED && !senders->moving)))
		return ATTRIBUTION_OWN;
	return ATTRIBUTION_SHARED;
}

enum attribution attribute_resends(const struct qp_samples *qp, const struct qp_samples *peer)
{
	const struct sender_counts *senders = &qp->span->senders;
	enum sender_state state = get_sender_state(qp, peer);
	uint64_t timeout = qp_get_ack_timeout(qp), count = qp->span->resends.count;

	if (!count || !timeout || state == SENDER_NONE || state == SENDER_MOVING)
		return ATTRIBUTION_NONE;
	/* A QP that gets no acknowledgement resends at least this often. */
	if (count < span_get_length(qp->span) / get_timer_limit(qp))
		return ATTRIBUTION_NONE;
	if (state == SENDER_DELIVERED && senders->undelivered)
		return ATTRIBUTION_NONE;
	if (count < RESENDS_MIN || senders->moving)
		return ATTRIBUTION_SHARED;
	return senders->resending == 1 || state == SENDER_UNDELIVERED ? ATTRIBUTION_OWN :
									ATTRIBUTION_SHARED;
}
