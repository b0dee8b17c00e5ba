/* SPDX-License-Identifier: MIT */
/* What two samples of a connection prove. rdmatool-conn(8) gives the reasoning. */
#ifndef ANALYSIS_CONNECTIONS_CLASSIFY_H
#define ANALYSIS_CONNECTIONS_CLASSIFY_H

#include "analysis/connections/senders.h"
#include "analysis/findings/finding.h"

/* Worst first, which is the order of the rows. */
enum verdict : uint8_t {
	VERDICT_STUCK,
	VERDICT_FAILED,
	VERDICT_ORPHANED,
	VERDICT_WAITING,
	VERDICT_UNKNOWN,
	VERDICT_MOVING,
	VERDICT_QUIET,
	VERDICT_IDLE,
	VERDICT_NONE, /* The QP is not connected. */
	VERDICTS
};

/* What the destination port has under the remote QPN, or why that is unknown. */
enum remote_state : uint8_t {
	REMOTE_NOT_IN_VIEW,
	REMOTE_NO_PATH, /* The QP's destination could not be read. */
	REMOTE_AMBIGUOUS,
	REMOTE_STALE,
	REMOTE_UNREADABLE,
	REMOTE_PAIRED,
	REMOTE_ABSENT,
	REMOTE_UNLISTED, /* Absent from a device that may have QPs unknown to the kernel. */
	REMOTE_NAMES_OTHER,
	REMOTE_NOT_READY,
};

struct classification {
	enum finding_code code;
	uint32_t packets;    /* How many packets the finding is about. */
	uint64_t stall_time; /* With FINDING_QP_WINDOW_TOO_SHORT: how long the samples show. */
	bool peer_missing;   /* The remote QP was not listed within the same window. */
};

/* @remote_span is nullptr before REMOTE_PAIRED, and @peer is nullptr unless REMOTE_PAIRED. */
struct classification classify_connection(const struct qp_samples *qp, enum remote_state remote,
					  const struct sample_span *remote_span,
					  const struct qp_samples *peer);

enum verdict get_verdict(enum finding_code code);

/* A stall of this length proves that @qp is stuck. */
uint64_t get_required_stall_time(const struct qp_samples *qp);

/* The window, in whole seconds, that shows such a stall although captures start apart. */
uint64_t get_required_window(const struct qp_samples *qp);

#endif
