/* SPDX-License-Identifier: MIT */
/*
 * The hosts of a run communicate through dot files in a shared directory. Each host has a random
 * nonce, and no step depends on their clocks.
 *
 *	.probe-NONCE.host		its ports; the modification time is its heartbeat
 *	.probe-NONCE.FIRST-CURRENT	its ticket, an empty file, until it has joined a run
 *	.probe-NONCE.run		the roster of a run, under the nonce of its first host
 *	.probe-NONCE.STEP		what it publishes in a step of the run
 *
 * A new ticket has a higher generation than every other, and a waiting host raises its CURRENT
 * generation to the highest. So a ticket whose CURRENT is at least a host's FIRST was alive after
 * that host arrived, unlike one that a killed run left behind. A host accepts only a roster that
 * has its own nonce.
 */
#ifndef PROBE_MEETING_H
#define PROBE_MEETING_H

#include "analysis/probe/run.h"
#include "probe/probe.h"

#define RESULTS_STEP "results" /* The last one. */

struct meeting {
	const char *directory; /* Without one, the run has only this host and no file is used. */
	uint64_t nonce, timeout;
	uint32_t expected_host_count;
	struct diag *diag;
	struct probe_progress *progress; /* Receives the counts. */

	/* Works or sleeps until a monotonic time. An error ends the meeting. */
	int (*wait_until)(uint64_t time, void *data);
	void *data;

	/* After meeting_join(). */
	struct probe_run run;
	struct probe_host *self;
	struct meeting_peer *peers; /* By host index. */

	uint64_t first_generation, generation, heartbeat_time;
};

struct meeting_peer {
	bool pending; /* The current step awaits it. */
	bool ready;   /* It has published a step, so it is known to be in this run. */
	bool has_skipped_step;
	struct timespec heartbeat;
	uint64_t heartbeat_time; /* When that was last seen to change. */
};

enum meeting_scope : uint8_t {
	AWAIT_FIRST,
	AWAIT_PEERS,
	AWAIT_ALL,
};

/* Waits for the other hosts, until the timeout. @local is a run that has only this host. */
[[nodiscard]] int meeting_join(struct meeting *meeting, const struct probe_run *local);

/* Publishes this host's lines of @records, or with @all_hosts every host's. */
[[nodiscard]] int meeting_publish(struct meeting *meeting, const char *step, unsigned int records,
				  bool all_hosts);

/* Merges what other hosts publish. One that exits, stalls or writes garbage gets RECORD_LOST. */
[[nodiscard]] int meeting_collect(struct meeting *meeting, const char *step, unsigned int records,
				  enum meeting_scope scope);

/* A barrier with the peers, which exchanges @records. */
[[nodiscard]] int meeting_synchronize(struct meeting *meeting, const char *step,
				      unsigned int records);

/* Call it at least once a second. */
void meeting_send_heartbeat(struct meeting *meeting);

/* Removes this host's files that no other needs. The last host of a run removes the rest. */
void meeting_leave(struct meeting *meeting);

#endif
