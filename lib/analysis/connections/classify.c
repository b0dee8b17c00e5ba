// SPDX-License-Identifier: MIT
#include "analysis/connections/classify.h"

/* A shorter stall can be a pause frame or a busy CPU. */
static constexpr uint64_t STALL_MIN = SECOND / 2;

enum verdict get_verdict(enum finding_code code)
{
	switch (code) {
	case FINDING_QP_UNDELIVERED:
	case FINDING_QP_UNACKNOWLEDGED:
	case FINDING_QP_ACKS_LOST:
	case FINDING_QP_RESENDS_UNANSWERED:
	case FINDING_QP_RECEIVER_STOPPED:
		return VERDICT_STUCK;
	case FINDING_QP_ERROR_STATE:
		return VERDICT_FAILED;
	case FINDING_QP_CM_DISCONNECTED:
	case FINDING_QP_PEER_ABSENT:
	case FINDING_QP_PEER_NAMES_OTHER:
	case FINDING_QP_PEER_FAILED:
		return VERDICT_ORPHANED;
	case FINDING_QP_RECEIVER_NOT_READY:
		return VERDICT_WAITING;
	case FINDING_QP_PROGRESS:
		return VERDICT_MOVING;
	case FINDING_QP_ALL_ACKNOWLEDGED:
	case FINDING_QP_EMPTY_QUEUE:
		return VERDICT_IDLE;
	case FINDING_QP_UNCONNECTED:
	case FINDING_QP_LEFT_IN_INIT:
	case FINDING_QP_CONNECTING:
	case FINDING_QP_DATAGRAM:
		return VERDICT_NONE;
	default:
		return finding_types[code].severity == SEVERITY_SKIPPED ? VERDICT_UNKNOWN :
									  VERDICT_QUIET;
	}
}

/* One lost packet stops a healthy QP until its timer expires. */
uint64_t get_required_stall_time(const struct qp_samples *qp)
{
	uint64_t time = qp->permanent_fault ? 0 : TIMER_FACTOR_MAX * qp_get_ack_timeout(qp);

	return time > STALL_MIN ? time : STALL_MIN;
}

uint64_t get_required_window(const struct qp_samples *qp)
{
	uint64_t time = get_required_stall_time(qp);

	return ((time + time / 8) / SECOND + 2) * SECOND;
}

/* Whether packets that stay unacknowledged for @stall_time would have put the QP into ERR. */
static bool outlasts_retries(const struct qp_samples *qp, uint64_t stall_time)
{
	return qp->timeout && qp->timeout != SETTING_UNKNOWN && qp->retry_cnt != SETTING_UNKNOWN &&
	       stall_time >= STALL_MIN &&
	       stall_time > (qp->retry_cnt + 1U) * decode_ack_timeout(qp->timeout);
}

/* RNR retries can be endless, and on rxe so can the others, so the device must have counted none.
 */
static bool counters_exclude_retries(const struct qp_samples *qp, const struct qp_samples *peer,
				     uint64_t stall_time)
{
	return outlasts_retries(qp, stall_time) && qp_has_silent_timer(qp) &&
	       !qp_may_wait_for_receive(qp, peer);
}

static struct classification make_result(enum finding_code code, uint32_t packets)
{
	return (struct classification){ .code = code, .packets = packets };
}

static struct classification classify_rnr_wait(const struct qp_samples *peer, uint32_t packets)
{
	return make_result(peer && peer->stopped ? FINDING_QP_RECEIVER_STOPPED :
						   FINDING_QP_RECEIVER_NOT_READY,
			   packets);
}

/* Gives @stuck unless the receiver or a pending resend can explain a stall of @stall_time. */
static struct classification confirm_stuck(struct classification stuck, const struct qp_samples *qp,
					   const struct qp_samples *peer, uint64_t stall_time)
{
	enum attribution rnr = attribute_rnr_naks(qp, peer);
	uint64_t required = get_required_stall_time(qp);

	if (rnr == ATTRIBUTION_OWN)
		return classify_rnr_wait(peer, stuck.packets);
	/* Counted resends show that the timer is not late. */
	if (attribute_resends(qp, peer) == ATTRIBUTION_OWN)
		required = required / 2 > STALL_MIN ? required / 2 : STALL_MIN;
	if (stall_time < required)
		return (struct classification){ FINDING_QP_WINDOW_TOO_SHORT, stuck.packets,
						stall_time };
	return rnr == ATTRIBUTION_SHARED ? make_result(FINDING_QP_RNR_AMBIGUOUS, stuck.packets) :
					   stuck;
}

/* If @qp's rq_psn is ahead of @peer's sq_psn, @qp was sampled later, regardless of timestamps. */
static bool was_sampled_later(const struct qp_samples *qp, const struct qp_samples *peer)
{
	uint32_t surplus = psn_subtract(peer->sq_psn[1], qp->rq_psn[0]);

	return qp->span->clock != peer->span->clock && peer->state != QP_STATE_RTR && surplus &&
	       psn_subtract(qp->rq_psn[0], peer->sq_psn[1]) > LEAD_MAX &&
	       qp->rq_psn[0] == qp->rq_psn[1] && peer->sq_psn[0] == peer->sq_psn[1];
}

static struct classification classify_undelivered(const struct qp_samples *qp,
						  const struct qp_samples *peer, uint32_t packets)
{
	uint64_t length = span_get_length(qp->span);
	bool is_sending = qp->sq_psn[0] != qp->sq_psn[1] || qp->queue.queued;

	if (was_sampled_later(qp, peer))
		return make_result(qp_is_stalled(qp) ? FINDING_QP_WINDOWS_DISJOINT :
						       FINDING_QP_PROGRESS,
				   packets);
	/* The packets were never sent, and the ends were set up with different PSNs. */
	if (!is_sending && counters_exclude_retries(qp, peer, length))
		return make_result(FINDING_QP_PSNS_DISAGREE, packets);
	if (!is_sending && !qp->permanent_fault && outlasts_retries(qp, length) &&
	    !qp->span->rnr_received.read && !qp->span->resends.count)
		return make_result(FINDING_QP_RETRIES_NOT_COUNTED, packets);
	return confirm_stuck(make_result(FINDING_QP_UNDELIVERED, packets), qp, peer,
			     span_get_stall_time(qp->span, peer->span));
}

/* For a QP whose PSNs did not advance, and whose context was read. */
static struct classification classify_queue(const struct qp_samples *qp,
					    const struct qp_samples *peer)
{
	const struct send_queue *queue = &qp->queue;
	bool arrived = peer && qp_has_delivered_all(qp, peer);

	if (!queue->queued)
		return make_result(
			queue->unacknowledged ? FINDING_QP_NO_PROGRESS : FINDING_QP_EMPTY_QUEUE, 0);
	if (!queue->unacknowledged)
		return make_result(FINDING_QP_UNSENT, 0);
	/* The responses to one long read move neither PSN. */
	if (!queue->stalled)
		return make_result(FINDING_QP_PROGRESS, 0);
	return confirm_stuck(make_result(arrived ? FINDING_QP_ACKS_LOST : FINDING_QP_UNACKNOWLEDGED,
					 queue->unacknowledged),
			     qp, peer, span_get_length(qp->span));
}

/* Gives FINDING_QP_NO_PROGRESS if no count of the device is certainly the QP's own. */
static struct classification classify_by_counters(const struct qp_samples *qp,
						  const struct qp_samples *peer)
{
	enum finding_code stuck = peer && qp_has_delivered_all(qp, peer) ?
					  FINDING_QP_ACKS_LOST :
					  FINDING_QP_RESENDS_UNANSWERED;

	if (attribute_rnr_naks(qp, peer) == ATTRIBUTION_OWN)
		return classify_rnr_wait(peer, 0);
	if (attribute_resends(qp, peer) == ATTRIBUTION_OWN)
		return confirm_stuck(make_result(stuck, 0), qp, peer, span_get_length(qp->span));
	return make_result(FINDING_QP_NO_PROGRESS, 0);
}

/* For a QP whose PSNs did not advance, of which no packet is known to be missing. */
static enum finding_code classify_stalled_pair(const struct qp_samples *qp,
					       const struct qp_samples *peer)
{
	if (attribute_resends(qp, peer) == ATTRIBUTION_SHARED)
		return FINDING_QP_PORT_RESENDS;
	if (!qp_has_delivered_all(qp, peer))
		return FINDING_QP_NO_PROGRESS;
	if (peer->span->psn_follows_reads &&
	    counters_exclude_retries(qp, peer, span_get_overlap(qp->span, peer->span)))
		return FINDING_QP_ALL_ACKNOWLEDGED;
	/* The context would have shown whether the acknowledgements arrived. */
	return qp->span->contexts_denied && qp->state != QP_STATE_RTR && !qp_has_silent_timer(qp) ?
		       FINDING_QP_CONTEXT_UNREADABLE :
		       FINDING_QP_ALL_RECEIVED;
}

/* Why a stalled QP without a context cannot be compared with its peer. */
static enum finding_code classify_missing_evidence(const struct qp_samples *qp,
						   enum remote_state remote,
						   const struct qp_samples *peer)
{
	switch (remote) {
	case REMOTE_AMBIGUOUS:
		return FINDING_QP_PEER_AMBIGUOUS;
	case REMOTE_STALE:
		return FINDING_QP_PEER_STALE;
	case REMOTE_UNREADABLE:
		return FINDING_QP_PEER_UNREADABLE;
	case REMOTE_NOT_IN_VIEW:
	case REMOTE_NO_PATH:
		if (qp->span->contexts_denied && qp->state != QP_STATE_RTR)
			return FINDING_QP_CONTEXT_UNREADABLE;
		return remote == REMOTE_NO_PATH ? FINDING_QP_PATH_UNREADABLE :
						  FINDING_QP_PEER_NOT_IN_VIEW;
	default:
		if (peer && (!peer->span->twice || span_get_overlap(qp->span, peer->span)))
			return FINDING_QP_PEER_UNREADABLE;
		return FINDING_QP_WINDOWS_DISJOINT;
	}
}

/* Samples from other times prove nothing: the peer may have come since, or both may have ended. */
static enum finding_code classify_remote_end(const struct qp_samples *qp, enum remote_state remote,
					     const struct sample_span *span,
					     const struct qp_samples *peer)
{
	/* A reliable QP that makes progress has a peer, whatever the listings seem to show. */
	bool has_traffic =
		qp_is_comparable(qp) && (qp->rq_psn[0] != qp->rq_psn[1] ||
					 (qp->type == QP_TYPE_RC && qp_get_packets_sent(qp)));

	if (qp->disconnected && !has_traffic)
		return FINDING_QP_CM_DISCONNECTED;
	if (!span || !span_get_overlap(qp->span, span) || qp->changed || has_traffic)
		return FINDING_QP_NO_PROGRESS;
	switch (remote) {
	case REMOTE_ABSENT:
		return FINDING_QP_PEER_ABSENT;
	case REMOTE_NAMES_OTHER:
		return FINDING_QP_PEER_NAMES_OTHER;
	case REMOTE_UNLISTED:
		return FINDING_QP_PEER_UNLISTED;
	case REMOTE_NOT_READY:
		return FINDING_QP_PEER_UNREADY;
	default:
		return peer && peer->state == QP_STATE_ERR ? FINDING_QP_PEER_FAILED :
							     FINDING_QP_NO_PROGRESS;
	}
}

/* A send PSN that seems to have gone back may have wrapped around. */
static bool made_progress(const struct qp_samples *qp, const struct qp_samples *peer)
{
	if (qp->rq_psn[0] != qp->rq_psn[1])
		return true;
	if (peer && peer->rq_psn[0] != peer->rq_psn[1])
		return qp->sq_psn[0] != qp->sq_psn[1];
	/* A sample within a retransmission makes the next one seem to be an advance. */
	return qp_get_packets_sent(qp) && !attribute_resends(qp, peer) &&
	       !attribute_rnr_naks(qp, peer);
}

/* What the QP proves about its own sends, or FINDING_QP_NO_PROGRESS. */
static struct classification classify_sender(const struct qp_samples *qp,
					     const struct qp_samples *peer)
{
	struct classification own =
		qp->queue.read ? classify_queue(qp, peer) : make_result(FINDING_QP_NO_PROGRESS, 0);
	bool is_undecided = own.code == FINDING_QP_NO_PROGRESS || own.code == FINDING_QP_UNSENT;
	uint32_t packets =
		peer && own.code != FINDING_QP_PROGRESS ? qp_count_undelivered(qp, peer) : 0;

	if (packets) {
		struct classification paired = classify_undelivered(qp, peer, packets);

		if (paired.code == FINDING_QP_UNDELIVERED || is_undecided)
			return paired;
	}
	if (!is_undecided)
		return own;
	if (made_progress(qp, peer))
		return make_result(FINDING_QP_PROGRESS, 0);

	struct classification counted = classify_by_counters(qp, peer);
	if (counted.code != FINDING_QP_NO_PROGRESS)
		return counted;
	return qp_is_stalled(qp) ? own : make_result(FINDING_QP_RESENDING, 0);
}

static struct classification classify_comparable(const struct qp_samples *qp,
						 enum remote_state remote,
						 enum finding_code remote_code,
						 const struct qp_samples *paired)
{
	const struct qp_samples *peer = qp_can_compare_peer(qp, paired) ? paired : nullptr;
	struct classification own = classify_sender(qp, peer);

	if (own.code != FINDING_QP_NO_PROGRESS && own.code != FINDING_QP_EMPTY_QUEUE)
		return own;

	uint32_t packets = peer ? qp_count_undelivered(peer, qp) : 0;
	if (packets && classify_undelivered(peer, qp, packets).code == FINDING_QP_UNDELIVERED)
		return make_result(FINDING_QP_PEER_AHEAD, packets);
	if (remote_code != FINDING_QP_NO_PROGRESS)
		return make_result(remote_code, 0);
	if (qp->queue.read)
		return attribute_resends(qp, peer) ? make_result(FINDING_QP_PORT_RESENDS, 0) : own;
	return make_result(peer ? classify_stalled_pair(qp, peer) :
				  classify_missing_evidence(qp, remote, paired),
			   0);
}

static enum finding_code classify_unconnected(const struct qp_samples *qp)
{
	if (qp->type == QP_TYPE_UD)
		return FINDING_QP_DATAGRAM;
	if (!qp_has_connected_type(qp) || qp->state == QP_STATE_RESET)
		return FINDING_QP_UNCONNECTED;
	if (qp->connecting)
		return FINDING_QP_CONNECTING;
	return qp->changed ? FINDING_QP_UNCONNECTED : FINDING_QP_LEFT_IN_INIT;
}

struct classification classify_connection(const struct qp_samples *qp, enum remote_state remote,
					  const struct sample_span *remote_span,
					  const struct qp_samples *peer)
{
	if (!qp_is_connected(qp))
		return make_result(classify_unconnected(qp), 0);
	if (qp->span->stale)
		return make_result(FINDING_QP_CAPTURE_STALE, 0);

	enum finding_code remote_code = classify_remote_end(qp, remote, remote_span, peer);
	struct classification result;

	if (qp_has_failed(qp))
		result = make_result(FINDING_QP_ERROR_STATE, 0);
	else if (get_verdict(remote_code) == VERDICT_ORPHANED)
		result = make_result(remote_code, 0);
	else if (!qp->span->twice)
		result = make_result(FINDING_QP_ONE_SAMPLE, 0);
	else if (qp->unread)
		result = make_result(FINDING_QP_SAMPLE_FAILED, 0);
	else if (!qp_is_comparable(qp))
		result = make_result(qp->changed ? FINDING_QP_CHANGED : FINDING_QP_STATIC_PSNS, 0);
	else
		result = classify_comparable(qp, remote, remote_code, peer);
	result.peer_missing =
		remote_code == FINDING_QP_PEER_ABSENT || remote_code == FINDING_QP_PEER_UNLISTED;
	return result;
}
