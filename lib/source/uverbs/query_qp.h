/* SPDX-License-Identifier: MIT */
/* The Query QP verb, run through a descriptor that is borrowed from another process. */
#ifndef SOURCE_UVERBS_QUERY_QP_H
#define SOURCE_UVERBS_QUERY_QP_H

#include "source/uverbs/qp_reply.h"
#include "source/uverbs/watch.h"

/* A QP whose reply should have REPLY_EXACT, on a driver with DEVX. */
struct qp_tie {
	uint32_t lqpn;
	bool needs_verb; /* Run Query QP too, for what the context lacks. */
};

struct qp_query {
	const struct device *device;
	uint32_t pid, descriptor;
	bool has_srq; /* Some of the QPs may be attached to an SRQ. */
	bool force;   /* Query even if the owner's objects change. */
	/* Unless 0, the owner's newest listed QP. If it is gone, the owner's objects change. */
	uint32_t newest_lqpn;

	const struct qp_tie *ties; /* Sorted by lqpn. */
	size_t tie_count;
	bool only_ties; /* If a tie succeeds, no other QP is queried. */
};

/*
 * Replaces the content of @replies with a struct qp_reply for each QP behind the descriptor, oldest
 * first. What the driver does not fill is zeroed, though some captures have it as it came. -ESRCH
 * is as for borrowed_call(), and OWNER_UNSTABLE means that the owner was left out.
 */
[[nodiscard]] int uverbs_query_qps(struct host *host, const struct qp_query *query,
				   struct buf *replies);

/* Starts to watch the file of @query, so that one wait serves several files. It may do nothing. */
void uverbs_prepare_query(struct host *host, const struct qp_query *query);

/* A verbs QP, as netlink lists it. */
struct qp_key {
	uint32_t lqpn, port, type;
	uint32_t rqpn; /* 0 if it is not connected, or if netlink does not give it. */
};

/*
 * Replaces the content of @replies with a struct qp_reply, with REPLY_EXACT, for each of the
 * @count QPs of @process whose raw dump can be parsed. A destroy waits for a raw dump, and does not
 * fail. A QP that is gone has the error ENOENT.
 */
[[nodiscard]] int device_read_qp_contexts(struct host *host, const struct device *device,
					  uint32_t process, const struct qp_key *qps, size_t count,
					  struct buf *replies);

#endif
