// SPDX-License-Identifier: MIT
#include "analysis/connections/samples.h"

/* A longer ACK timeout is treated as infinite. */
static constexpr uint64_t ACK_TIMEOUT_MAX = 60 * SECOND;

/* For a QP that cannot be queried, or has none yet in RTR: NCCL's default, and rdma_cm's. */
static constexpr uint8_t TIMEOUT_ASSUMED = 20;
static constexpr uint8_t KERNEL_TIMEOUT_ASSUMED = 19;

bool qp_has_connected_type(const struct qp_samples *qp)
{
	return qp->type == QP_TYPE_RC || qp->type == QP_TYPE_UC || qp->type == QP_TYPE_XRC_INI ||
	       qp->type == QP_TYPE_XRC_TGT;
}

bool qp_is_connected(const struct qp_samples *qp)
{
	return qp->state >= QP_STATE_RTR && qp_has_connected_type(qp);
}

bool qp_is_comparable(const struct qp_samples *qp)
{
	return qp->span->twice && qp->span->live_psns && qp->has_psns && !qp->changed &&
	       !qp->unread;
}

bool qp_is_stalled(const struct qp_samples *qp)
{
	return qp_is_comparable(qp) && qp->sq_psn[0] == qp->sq_psn[1] &&
	       qp->rq_psn[0] == qp->rq_psn[1];
}

bool qp_has_failed(const struct qp_samples *qp)
{
	return qp->state == QP_STATE_SQE || qp->state == QP_STATE_ERR;
}

bool qp_has_nothing_outstanding(const struct qp_samples *qp)
{
	return qp->queue.read && !qp->queue.queued && !qp->queue.unacknowledged;
}

uint32_t qp_get_packets_sent(const struct qp_samples *qp)
{
	if (psn_subtract(qp->sq_psn[1], qp->sq_psn[0]) <= RESEND_MAX)
		return 0;
	return psn_subtract(qp->sq_psn[0], qp->sq_psn[1]);
}

/* A receive PSN only moves forward. A send PSN goes back for each resend. */
uint32_t qp_count_undelivered(const struct qp_samples *qp, const struct qp_samples *peer)
{
	uint32_t first = psn_subtract(peer->rq_psn[0], qp->sq_psn[0]);
	uint32_t second = psn_subtract(peer->rq_psn[0], qp->sq_psn[1]);
	uint32_t max_lead = first == second ? LEAD_MAX : RESEND_MAX;

	if (qp->type != QP_TYPE_RC || qp->state == QP_STATE_RTR || qp_has_nothing_outstanding(qp) ||
	    peer->rq_psn[0] != peer->rq_psn[1] || first > max_lead || second > max_lead)
		return 0;
	return first;
}

bool qp_has_delivered_all(const struct qp_samples *qp, const struct qp_samples *peer)
{
	return qp->sq_psn[0] == qp->sq_psn[1] && peer->rq_psn[0] == qp->sq_psn[0] &&
	       peer->rq_psn[1] == qp->sq_psn[0];
}

uint64_t qp_get_ack_timeout(const struct qp_samples *qp)
{
	uint8_t code = qp->timeout;

	if (code == SETTING_UNKNOWN || qp->state == QP_STATE_RTR)
		code = qp->kernel ? KERNEL_TIMEOUT_ASSUMED : TIMEOUT_ASSUMED;
	return code && decode_ack_timeout(code) <= ACK_TIMEOUT_MAX ? decode_ack_timeout(code) : 0;
}

static uint64_t get_clock_skew(const struct sample_span *a, const struct sample_span *b)
{
	return a->clock == b->clock ? 0 : CLOCK_SKEW;
}

uint64_t span_get_overlap(const struct sample_span *a, const struct sample_span *b)
{
	uint64_t from = (a->from > b->from ? a->from : b->from) + get_clock_skew(a, b);
	uint64_t until = a->until < b->until ? a->until : b->until;

	return a->twice && b->twice && until > from ? until - from : 0;
}

uint64_t span_get_stall_time(const struct sample_span *sender, const struct sample_span *receiver)
{
	if (!span_get_overlap(sender, receiver))
		return 0;

	uint64_t time = receiver->until - sender->from - get_clock_skew(sender, receiver);
	return time < span_get_length(sender) ? time : span_get_length(sender);
}
