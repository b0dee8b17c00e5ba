/* SPDX-License-Identifier: MIT */
/* Two samples of a QP and of its device's counters, and the arithmetic of their PSNs and times. */
#ifndef ANALYSIS_CONNECTIONS_SAMPLES_H
#define ANALYSIS_CONNECTIONS_SAMPLES_H

#include "base/clock.h"
#include "source/uverbs/qp_reply.h"

/* The clocks of two hosts are assumed to differ by no more than this. */
static constexpr uint64_t CLOCK_SKEW = SECOND / 4;

static constexpr uint8_t SETTING_UNKNOWN = UINT8_MAX;
static constexpr uint32_t PSN_COUNT = 1U << 24;

/* A read of 2 GiB at an MTU of 2,048 uses this many PSNs. A wider gap is not packets in flight. */
static constexpr uint32_t LEAD_MAX = 1U << 20;

/* The range within which a send PSN moves while the same packets are retransmitted. */
static constexpr uint32_t RESEND_MAX = 1U << 14;

/* The increase of a counter between the samples. */
struct counter_delta {
	bool read;
	uint64_t count;
};

/* Whether the counter was read and did not increase. */
static inline bool counter_is_flat(struct counter_delta delta)
{
	return delta.read && !delta.count;
}

/* The two samples of one device. */
struct sample_span {
	uint64_t from;		/* The first sample ended at this time. */
	uint64_t until;		/* The last sample began at this time. */
	uint32_t clock;		/* Equal for the devices of one host. */
	bool twice;		/* There is a second sample. */
	bool stale;		/* Its capture is much older than the others. */
	bool live_psns;		/* Traffic moves its PSNs. */
	bool psn_follows_reads; /* A responder's PSN moves with each packet of a read's response. */
	bool contexts_denied;	/* Reading raw contexts failed with EPERM. */
	struct counter_delta resends, rnr_received, rnr_sent;

	/* How many of its QPs may have caused those counts. See count_sender(). */
	struct sender_counts {
		uint32_t moving; /* Or created, destroyed or unlisted. */
		uint32_t resending, undelivered, waiting;
	} senders;
};

/* From the adapter's context of a QP whose PSNs did not advance. */
struct send_queue {
	bool read;
	bool stalled; /* A later reading found nothing more acknowledged. */
	bool no_receives, has_receives;
	uint32_t queued, unacknowledged;
};

struct qp_samples {
	const struct sample_span *span;
	uint32_t sq_psn[2], rq_psn[2];
	uint8_t type, state;		       /* In the last sample. */
	uint8_t timeout, retry_cnt, rnr_retry; /* Each may be SETTING_UNKNOWN. */
	bool has_psns;
	bool changed;	      /* Created, or given another state or peer, between the samples. */
	bool unread;	      /* The second sample failed for this QP alone. */
	bool connecting;      /* It has a cm_id that is connecting. */
	bool disconnected;    /* rdma_cm has ended its connection. */
	bool kernel;	      /* A kernel module owns it. */
	bool stopped;	      /* The process that owns it is stopped. */
	bool loopback;	      /* Its peer is on the same port. */
	bool permanent_fault; /* One that no retransmission overcomes, such as a small MTU. */
	struct send_queue queue;
};

/* RC, UC or XRC. */
bool qp_has_connected_type(const struct qp_samples *qp);
bool qp_is_connected(const struct qp_samples *qp);
/* Whether the PSNs of the two samples show the QP's traffic in between. */
bool qp_is_comparable(const struct qp_samples *qp);
bool qp_is_stalled(const struct qp_samples *qp);
bool qp_has_failed(const struct qp_samples *qp);
/* Whether the adapter's context shows an empty send queue, which overrides a comparison of PSNs. */
bool qp_has_nothing_outstanding(const struct qp_samples *qp);

/* The distance from @earlier to @later, modulo 2^24. */
static inline uint32_t psn_subtract(uint32_t earlier, uint32_t later)
{
	return (later - earlier) % PSN_COUNT;
}

/* The packets sent between the samples. A PSN that went back a little is resending, and gives 0. */
uint32_t qp_get_packets_sent(const struct qp_samples *qp);

/* The packets that @qp had sent by its first sample, and that @peer lacked in both of its own. */
uint32_t qp_count_undelivered(const struct qp_samples *qp, const struct qp_samples *peer);

/* Whether @peer had received exactly what @qp had sent, in all four samples. */
bool qp_has_delivered_all(const struct qp_samples *qp, const struct qp_samples *peer);

/* The ACK timeout in nanoseconds, for a @code other than 0. */
static inline uint64_t decode_ack_timeout(uint8_t code)
{
	return UINT64_C(4096) << (code & 31);
}

/* The QP's ACK timeout, which is assumed if it is unknown. 0 if it is infinite or over a minute. */
uint64_t qp_get_ack_timeout(const struct qp_samples *qp);

static inline uint64_t span_get_length(const struct sample_span *span)
{
	return span->until - span->from;
}

/* The time that is certain to lie between the samples of both devices. */
uint64_t span_get_overlap(const struct sample_span *a, const struct sample_span *b);

/* The time from the first sample of @sender to the last of @receiver; 0 without an overlap. */
uint64_t span_get_stall_time(const struct sample_span *sender, const struct sample_span *receiver);

#endif
