/* SPDX-License-Identifier: MIT */
/* Runs a probe. This directory has the only code that sends RDMA packets. */
#ifndef PROBE_PROBE_H
#define PROBE_PROBE_H

#include "base/buf.h"
#include "listing/object.h"

struct host;
struct query;

enum probe_stage : uint8_t {
	PROBE_STAGE_OPEN,
	PROBE_STAGE_MEET,
	PROBE_STAGE_EXCHANGE,
	PROBE_STAGE_BANDWIDTH,
	PROBE_STAGE_COLLECT,
	PROBE_STAGE_DONE,
};

/* Counts hosts, or else rounds in PROBE_STAGE_BANDWIDTH. */
struct probe_progress {
	enum probe_stage stage;
	uint32_t done_count, total_count;
};

struct probe_request {
	struct query *ports;   /* Of probe_ports_object, with the user's filters. */
	const char *directory; /* Ends in a slash. nullptr probes this host's ports alone. */
	uint32_t host_count;   /* 0 for the launcher's. */
	uint64_t meeting_timeout;
	bool bandwidth;
	bool collects_all; /* Wait for the results of every host, and not only of the peers. */
	void (*report_progress)(struct probe_progress progress, void *data); /* Optional. */
	void *data;
};

/* Zeroed is empty. Both are values for PROBE_RESULTS. */
struct probe_outcome {
	struct buf fact;	/* The paths from and to this host. */
	struct buf all_results; /* With .collects_all. */
};

/* It has the fields of probe_object, and only selects ports. */
extern const struct object probe_ports_object;

/*
 * The verbs are called in a child process, so a blocked device costs the host's I/O timeout and the
 * caller keeps no resource. SIGHUP, SIGINT, SIGQUIT and SIGTERM are blocked until the child has
 * cleaned up.
 */
[[nodiscard]] int probe_execute(struct host *host, const struct probe_request *request,
				struct probe_outcome *outcome);

#endif
