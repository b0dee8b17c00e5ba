/* SPDX-License-Identifier: MIT */
/* The steps of diagnosis_find_causes(), and what they share. */
#ifndef ANALYSIS_DIAGNOSIS_INTERNAL_H
#define ANALYSIS_DIAGNOSIS_INTERNAL_H

#include "analysis/connections/connections.h"
#include "analysis/diagnosis/diagnosis.h"

/* Without a host, the value in .gaps is a buf of the hosts' names. With one, it is empty. */
struct gap_key {
	uintptr_t code, host;
};

/* These borrow their argument. */
void cause_add_item(struct cause *cause, const struct evidence_item *item);
void cause_add_symptom(struct cause *cause, struct symptom *symptom);

static inline enum confidence confidence_limit(enum confidence confidence, enum confidence max)
{
	return confidence < max ? confidence : max;
}

static inline void cause_raise_confidence(struct cause *cause, enum confidence confidence)
{
	if (cause->confidence < confidence)
		cause->confidence = confidence;
}

/* The rise of a port's counters between their samples. */
struct port_loss {
	const char *counter; /* The one that rose most. */
	uint64_t largest_increase;
	uint64_t resend_count, gap_count, duplicate_count;
	uint64_t packet_count; /* Of its connections. */
	bool stalled;	       /* A connection of the port is stuck, which explains the counts. */
	bool has_stuck_connection; /* That is proved, at either end of it. */
	bool is_background;	   /* The counts are negligible beside those of other ports. */
	bool has_received_count;
	uint64_t received_count; /* All packets, from diagnosis_set_received_count(). */
};

struct port_loss *diagnosis_get_loss(struct diagnosis *diagnosis, const struct topology_port *port);

/* For each advancing connection, a working path or else a symptom of loss. */
void add_moving_paths(struct diagnosis *diagnosis);

/* Whether a log has an error of @host that is no consequence. */
bool has_logged_error(const struct diagnosis *diagnosis, const struct topology_host *host);

/* The symptoms of the connections that are not established. */
void add_stalled_setups(struct diagnosis *diagnosis);

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
/* The QPs that exist, are bound to a port, and are not from a stale capture. */
#define FOR_EACH_CURRENT_END(end, diagnosis)                                     \
	FOR_EACH_END_OF_TOPOLOGY(end, (diagnosis)->topology)                     \
		if (end->gone || end->device->span.stale || !conn_get_port(end)) \
			continue;                                                \
		else
/* NOLINTEND(bugprone-macro-parentheses) */

/* The remote end of a QP, which is a placeholder if no capture has its address. */
struct suspect find_remote_suspect(struct diagnosis *diagnosis, const struct conn_end *end);

/* The settings of a QP, without its port. */
struct fit_end get_fit_end(const struct conn_end *end);

/* Records the traffic class of @end, which advances, as one that its rail delivers. */
void record_working_class(struct diagnosis *diagnosis, const struct conn_end *end);

/* What the connections that advance show about the traffic classes of a failed path. */
enum class_verdict : uint8_t {
	CLASS_UNKNOWN,	/* The symptom has neither a DSCP nor a service level. */
	CLASS_CLEARED,	/* The rail delivers each class of the path. */
	CLASS_UNTESTED, /* It is not seen to deliver one of them. */
	CLASS_SUSPECT,	/* It delivers the peer's class, and no rail delivers that of the host. */
};

/* @host is the end of @symptom that is suspected, or nullptr. */
enum class_verdict evaluate_classes(const struct diagnosis *diagnosis,
				    const struct symptom *symptom,
				    const struct topology_host *host);

/* Each step gives a cause to some of the symptoms that have none. */
void explain_by_conditions(struct diagnosis *diagnosis);
void explain_by_paths(struct diagnosis *diagnosis);
void explain_by_misfits(struct diagnosis *diagnosis);
void explain_by_remote_conditions(struct diagnosis *diagnosis);
void explain_by_preceding_errors(struct diagnosis *diagnosis);

/* Lists the conditions that are no symptom's cause, or adds them to the evidence of one. */
void add_unrelated_conditions(struct diagnosis *diagnosis);

#endif
