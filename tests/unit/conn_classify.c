// SPDX-License-Identifier: MIT
/* The classification of connections, on a seeded model of two QPs that send to each other. */
#include "analysis/connections/classify.h"
#include "check.h"

#define RUNS 200000
#define BURSTS 12
#define PSN_SPACE (1U << 24)
#define NEVER UINT64_MAX
#define START (1000 * SECOND)

/* Packets that are sent at an even rate, or for a read all at once, and that arrive a bit later. */
struct burst {
	uint64_t start, length, delay;
	uint32_t packets;
	bool read;
};

/* One direction. From .cut on, nothing arrives and the sender stops .lead packets ahead. */
struct flow {
	uint32_t first_psn, lead;
	uint64_t cut;
	struct burst bursts[BURSTS];
};

struct model_qp {
	struct sample_span span;
	struct qp_samples samples;
};

static uint64_t random_up_to(uint64_t max)
{
	return random_u64() % (max + 1);
}

/* Small numbers are as likely as large ones. */
static uint64_t random_size(unsigned int bits)
{
	return 1 + random_up_to(UINT64_C(1) << random_up_to(bits));
}

/* A healthy flow: idle, bursty or busy. It may lose a packet, which its timer then resends. */
static struct flow random_flow(uint8_t timeout)
{
	struct flow flow = { (uint32_t)random_up_to(PSN_SPACE - 1), .cut = NEVER };
	uint64_t time = START - random_up_to(5 * SECOND);
	size_t count = random_up_to(BURSTS);

	if (!random_below(4))
		flow.first_psn = PSN_SPACE - (uint32_t)random_size(8);
	for (size_t i = 0; i < count; i++) {
		struct burst *burst = &flow.bursts[i];

		burst->read = !random_below(4);
		burst->packets = (uint32_t)random_size(burst->read ? 19 : 26);
		burst->start = time + random_size(32);
		/* From 25 million packets a second down to a hundred. */
		burst->length =
			burst->packets * (39 + random_size(burst->packets > 4096 ? 10 : 23));
		burst->delay = random_size(20);
		if (timeout && timeout < 24 && !random_below(8))
			burst->delay = decode_ack_timeout(timeout) +
				       random_up_to(3 * decode_ack_timeout(timeout));
		time = burst->start + burst->length + burst->delay;
	}
	return flow;
}

static uint32_t count_burst_packets(const struct burst *burst, uint64_t start, uint64_t time)
{
	if (time < start || !burst->packets)
		return 0;
	if (time - start >= burst->length)
		return burst->packets;
	return (uint32_t)((double)burst->packets * (double)(time - start) / (double)burst->length);
}

static uint32_t get_receive_psn(const struct flow *flow, uint64_t time)
{
	uint32_t psn = flow->first_psn;

	for (const struct burst *at = flow->bursts; at < flow->bursts + BURSTS; at++)
		psn += count_burst_packets(at, at->start + at->delay,
					   time < flow->cut ? time : flow->cut);
	return psn % PSN_SPACE;
}

static uint32_t get_send_psn(const struct flow *flow, uint64_t time)
{
	uint32_t psn = flow->first_psn;

	if (time >= flow->cut)
		return (get_receive_psn(flow, time) + flow->lead) % PSN_SPACE;
	for (const struct burst *at = flow->bursts; at < flow->bursts + BURSTS; at++)
		psn += at->read && time >= at->start ? at->packets :
						       count_burst_packets(at, at->start, time);
	return psn % PSN_SPACE;
}

/* The QP is read somewhere within each dump, and the span is what the host's clock then shows. */
static void sample_qp(struct model_qp *qp, const struct flow *out, const struct flow *in,
		      uint64_t from, uint64_t window, uint64_t clock_error, uint8_t timeout)
{
	uint64_t times[] = { from - random_size(30), from + window + random_size(30) };

	qp->span = (struct sample_span){ from + clock_error, from + window + clock_error,
					 .twice = true, .live_psns = true };
	qp->samples =
		(struct qp_samples){ &qp->span,		 .type = QP_TYPE_RC, .state = QP_STATE_RTS,
				     .timeout = timeout, .retry_cnt = 7,     .rnr_retry = 7,
				     .has_psns = true };
	for (size_t i = 0; i < 2; i++) {
		qp->samples.sq_psn[i] = get_send_psn(out, times[i]);
		qp->samples.rq_psn[i] = get_receive_psn(in, times[i]);
	}
}

/* @qp is the only QP of its device, apart from those that its span already counts. */
static struct classification classify_pair(const struct model_qp *original,
					   const struct model_qp *peer)
{
	struct model_qp copy = *original, *qp = &copy;

	qp->samples.span = &qp->span;
	count_sender(&qp->span.senders, &qp->samples,
		     qp_can_compare_peer(&qp->samples, &peer->samples) ? &peer->samples : nullptr);
	return classify_connection(&qp->samples, REMOTE_PAIRED, &peer->span, &peer->samples);
}

static void a_healthy_pair_never_has_a_problem(void)
{
	static const uint8_t timeouts[] = { 0, 8, 14, 17, 18, 20, 22, 31 };
	size_t verdicts[VERDICTS] = {};

	for (size_t run = 0; run < RUNS; run++) {
		uint8_t timeout = timeouts[random_below(ARRAY_SIZE(timeouts))];
		struct flow there = random_flow(timeout), back = random_flow(timeout);
		uint64_t window = MILLISECOND + random_size(33),
			 apart = run % 2 ? random_size(35) : 0;
		struct model_qp a, b;

		sample_qp(&a, &there, &back, START, window, 0, timeout);
		sample_qp(&b, &back, &there, START + apart - (apart ? random_up_to(2 * apart) : 0),
			  window, apart ? random_up_to(2 * CLOCK_SKEW) - CLOCK_SKEW : 0, timeout);
		b.span.clock = apart != 0;
		/* Counters that exclude RNR, but not resends, make a stuck verdict easiest. */
		a.span.rnr_received.read = true;
		verdicts[get_verdict(classify_pair(&a, &b).code)]++;
	}
	CHECK_INT(verdicts[VERDICT_STUCK], 0);
	CHECK_INT(verdicts[VERDICT_FAILED] + verdicts[VERDICT_ORPHANED], 0);
	CHECK(verdicts[VERDICT_MOVING] > RUNS / 10);
	CHECK(verdicts[VERDICT_QUIET] > RUNS / 10);
	CHECK(verdicts[VERDICT_UNKNOWN] > 0);
}

static void a_cut_flow_is_stuck_at_its_sender_alone(void)
{
	for (size_t run = 0; run < RUNS / 10; run++) {
		struct flow there = random_flow(0),
			    back = { (uint32_t)random_up_to(PSN_SPACE - 1), .cut = NEVER };
		struct model_qp a, b;

		there.cut = START - 2 * SECOND;
		there.lead = (uint32_t)random_size(19);
		sample_qp(&a, &there, &back, START, 2 * SECOND, 0, 0);
		sample_qp(&b, &back, &there, START + random_up_to(SECOND), 2 * SECOND, 0, 0);
		b.span.clock = run % 2;
		CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_UNDELIVERED);
		CHECK_INT(classify_pair(&a, &b).packets, there.lead);
		CHECK_INT(classify_pair(&b, &a).code, FINDING_QP_PEER_AHEAD);
	}
}

/* @a stands 32 packets ahead of @b for a second. */
static void make_stalled_pair(struct model_qp *a, struct model_qp *b, uint8_t timeout)
{
	struct flow there = { PSN_SPACE - 1, 32, 0 }, back = { 5, .cut = NEVER };

	sample_qp(a, &there, &back, START, SECOND, 0, timeout);
	sample_qp(b, &back, &there, START, SECOND, 0, timeout);
}

static void a_resend_that_is_still_to_come_leaves_the_verdict_open(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 20);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_WINDOW_TOO_SHORT);
	a.span.until = b.span.until = START + get_required_window(&a.samples);
	CHECK_INT(get_required_window(&a.samples), 21 * SECOND);
	/* A host that only receives must be sampled for as long. */
	b.samples.state = QP_STATE_RTR;
	b.samples.timeout = 0;
	CHECK_INT(get_required_window(&b.samples), 21 * SECOND);
	b.span.clock = 1;
	b.span.from -= 2 * SECOND;
	b.span.until -= 2 * SECOND;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_UNDELIVERED);
	/* The timer may expire at four times the timeout, which is 17.2 seconds. */
	b.span.until = START + 17 * SECOND;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_WINDOW_TOO_SHORT);
}

static void set_counters(struct model_qp *qp, uint64_t resends, uint64_t rnr_naks)
{
	qp->span.resends = (struct counter_delta){ true, resends };
	qp->span.rnr_received = (struct counter_delta){ true, rnr_naks };
}

static void deliver_all(const struct model_qp *qp, struct model_qp *peer)
{
	peer->samples.rq_psn[0] = peer->samples.rq_psn[1] = qp->samples.sq_psn[0];
}

static void psns_that_were_set_up_differently_are_not_packets(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	set_counters(&a, 0, 0);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_PSNS_DISAGREE);
}

static void a_qp_that_may_be_retrying_for_ever_is_neither_unused_nor_idle(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	b.span.psn_follows_reads = true;
	set_counters(&a, 1, 0);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_UNDELIVERED);
	deliver_all(&a, &b);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_ALL_RECEIVED);
	set_counters(&a, 0, 0);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_ALL_ACKNOWLEDGED);
}

static void unread_counters_do_not_exclude_a_stall(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_RETRIES_NOT_COUNTED);
	a.samples.permanent_fault = true;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_UNDELIVERED);
}

static void a_late_receiver_has_lost_no_packet(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	set_counters(&a, 0, 900);
	CHECK_INT(get_verdict(classify_pair(&a, &b).code), VERDICT_WAITING);
	CHECK_INT(get_verdict(classify_pair(&b, &a).code), VERDICT_QUIET);
	/* Other QPs wait too, and the timer of none expires. */
	a.span.senders.waiting = a.span.senders.resending = 7;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_RECEIVER_NOT_READY);
	b.samples.stopped = true;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_RECEIVER_STOPPED);
}

static void rnr_naks_of_another_qp_explain_nothing(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	set_counters(&a, 15, 900);
	a.span.senders.moving = 1;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_RNR_AMBIGUOUS);
	b.span.rnr_sent.read = true;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_UNDELIVERED);
	b.span.rnr_sent.read = false;
	a.samples.rnr_retry = 0;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_UNDELIVERED);
}

static void resends_of_a_stalled_qp_show_lost_acknowledgements(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	deliver_all(&a, &b);
	set_counters(&a, 15, 0);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_ACKS_LOST);
	/* The first sample fell within a retransmission. */
	a.samples.sq_psn[0] -= 8;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_RESENDS_UNANSWERED);
	a.samples.sq_psn[0] += 8;
	a.span.senders.resending = 1;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_PORT_RESENDS);
	a.span.senders.undelivered = 1;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_ALL_RECEIVED);
}

static void resends_count_although_the_timer_is_coarser_than_the_timeout(void)
{
	struct model_qp a, b;

	/* The timeout is 1 ms, and the timer expires every 20 ms. */
	make_stalled_pair(&a, &b, 8);
	deliver_all(&a, &b);
	set_counters(&a, 50, 0);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_ACKS_LOST);
}

static void resends_of_a_dc_initiator_make_no_idle_qp_stuck(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	deliver_all(&a, &b);
	set_counters(&a, 15, 0);

	struct qp_samples other = { &a.span, .type = QP_TYPE_DRIVER, .state = QP_STATE_RTS,
				    .kernel = true };
	count_sender(&a.span.senders, &other, nullptr);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_ACKS_LOST);
	other.kernel = false;
	count_sender(&a.span.senders, &other, nullptr);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_PORT_RESENDS);
}

/* @qp is the only QP of its device that its span does not count, and its peer is out of view. */
static enum finding_code classify_alone(struct model_qp qp)
{
	qp.samples.span = &qp.span;
	count_sender(&qp.span.senders, &qp.samples, nullptr);
	return classify_connection(&qp.samples, REMOTE_NOT_IN_VIEW, nullptr, nullptr).code;
}

static void counters_decide_where_the_context_does_not(void)
{
	static const struct send_queue queues[] = { { .read = true, .unacknowledged = 32 },
						    { .read = true, .queued = 2 } };
	struct model_qp a, b;

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		make_stalled_pair(&a, &b, 14);
		a.samples.queue = queues[i];
		set_counters(&a, 15, 0);
		CHECK_INT(classify_alone(a), FINDING_QP_RESENDS_UNANSWERED);
		set_counters(&a, 0, 900);
		CHECK_INT(classify_alone(a), FINDING_QP_RECEIVER_NOT_READY);
		set_counters(&a, 15, 0);
		a.span.senders.moving = 1;
		CHECK_INT(get_verdict(classify_alone(a)), VERDICT_UNKNOWN);
		a.samples.queue = (struct send_queue){ .read = true };
		CHECK_INT(classify_alone(a), FINDING_QP_EMPTY_QUEUE);
	}
}

static void a_qp_whose_work_is_not_sent_is_not_quiet(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 20);
	a.samples.queue = (struct send_queue){ .read = true, .queued = 2 };
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_WINDOW_TOO_SHORT);
	deliver_all(&a, &b);
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_UNSENT);
	CHECK_INT(get_verdict(FINDING_QP_UNSENT), VERDICT_UNKNOWN);
}

static void a_stalled_qp_without_evidence_is_unknown(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	set_counters(&a, 0, 0);
	for (enum remote_state remote = 0; remote < REMOTE_PAIRED; remote++)
		CHECK_INT(
			get_verdict(classify_connection(&a.samples, remote, nullptr, nullptr).code),
			VERDICT_UNKNOWN);
}

static void psns_that_show_a_later_sample_outweigh_the_clocks(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 0);
	b.span.clock = 1;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_UNDELIVERED);
	a.samples.rq_psn[0] = a.samples.rq_psn[1] = b.samples.sq_psn[0] + 32;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_WINDOWS_DISJOINT);
}

static void only_live_psns_of_a_reliable_qp_are_evidence(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 0);
	b.span.live_psns = false;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_PEER_UNREADABLE);
	CHECK_INT(get_verdict(classify_pair(&b, &a).code), VERDICT_UNKNOWN);
	make_stalled_pair(&a, &b, 0);
	a.samples.type = QP_TYPE_UC;
	CHECK_INT(get_verdict(classify_pair(&a, &b).code), VERDICT_QUIET);
}

static void a_peer_that_was_absent_earlier_may_have_been_made_since(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	CHECK_INT(classify_connection(&a.samples, REMOTE_ABSENT, &b.span, nullptr).code,
		  FINDING_QP_PEER_ABSENT);
	b.span = (struct sample_span){ START - 2 * SECOND, START, .clock = 1, .twice = true };
	CHECK_INT(classify_connection(&a.samples, REMOTE_ABSENT, &b.span, nullptr).code,
		  FINDING_QP_WINDOWS_DISJOINT);
}

static void a_capture_from_after_the_job_makes_no_orphans(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	b.span = (struct sample_span){ START + 60 * SECOND, START + 62 * SECOND, .clock = 1,
				       .twice = true };
	CHECK_INT(classify_connection(&a.samples, REMOTE_ABSENT, &b.span, nullptr).code,
		  FINDING_QP_WINDOWS_DISJOINT);
	CHECK_INT(classify_connection(&a.samples, REMOTE_NAMES_OTHER, &b.span, nullptr).code,
		  FINDING_QP_WINDOWS_DISJOINT);
	b.samples.state = QP_STATE_ERR;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_WINDOWS_DISJOINT);
}

static void a_psn_that_nearly_went_round_is_not_a_resend(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	a.samples.sq_psn[1] -= 20;
	b.samples.rq_psn[1] -= 20;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_PROGRESS);
}

static void the_context_overrules_the_psns_only_if_it_is_sure(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 0);
	a.samples.queue = (struct send_queue){ .read = true };
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_EMPTY_QUEUE);
	a.samples.queue.unacknowledged = 32;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_UNDELIVERED);
	/* Its acknowledgements advance, while the peer works through one long read. */
	a.samples.queue.queued = 2;
	CHECK_INT(classify_pair(&a, &b).code, FINDING_QP_PROGRESS);
}

static void a_qp_that_makes_progress_is_no_orphan(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	a.samples.sq_psn[1] += 1000;
	CHECK_INT(classify_connection(&a.samples, REMOTE_ABSENT, &b.span, nullptr).code,
		  FINDING_QP_PROGRESS);
}

static void a_long_read_is_not_mistaken_for_lost_packets(void)
{
	struct model_qp a, b;

	make_stalled_pair(&a, &b, 14);
	a.samples.queue = (struct send_queue){ .read = true, .queued = 1, .unacknowledged = 5000 };
	CHECK_INT(classify_connection(&a.samples, REMOTE_NOT_IN_VIEW, nullptr, nullptr).code,
		  FINDING_QP_PROGRESS);
	a.samples.queue.stalled = true;
	CHECK_INT(classify_connection(&a.samples, REMOTE_NOT_IN_VIEW, nullptr, nullptr).code,
		  FINDING_QP_UNACKNOWLEDGED);
}

int main(void)
{
	RUN(a_healthy_pair_never_has_a_problem);
	RUN(a_cut_flow_is_stuck_at_its_sender_alone);
	RUN(a_resend_that_is_still_to_come_leaves_the_verdict_open);
	RUN(psns_that_were_set_up_differently_are_not_packets);
	RUN(a_qp_that_may_be_retrying_for_ever_is_neither_unused_nor_idle);
	RUN(unread_counters_do_not_exclude_a_stall);
	RUN(a_late_receiver_has_lost_no_packet);
	RUN(rnr_naks_of_another_qp_explain_nothing);
	RUN(resends_of_a_stalled_qp_show_lost_acknowledgements);
	RUN(resends_count_although_the_timer_is_coarser_than_the_timeout);
	RUN(resends_of_a_dc_initiator_make_no_idle_qp_stuck);
	RUN(counters_decide_where_the_context_does_not);
	RUN(a_qp_whose_work_is_not_sent_is_not_quiet);
	RUN(a_stalled_qp_without_evidence_is_unknown);
	RUN(psns_that_show_a_later_sample_outweigh_the_clocks);
	RUN(only_live_psns_of_a_reliable_qp_are_evidence);
	RUN(a_peer_that_was_absent_earlier_may_have_been_made_since);
	RUN(a_capture_from_after_the_job_makes_no_orphans);
	RUN(a_psn_that_nearly_went_round_is_not_a_resend);
	RUN(the_context_overrules_the_psns_only_if_it_is_sure);
	RUN(a_qp_that_makes_progress_is_no_orphan);
	RUN(a_long_read_is_not_mistaken_for_lost_packets);
}
