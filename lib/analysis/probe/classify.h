/* SPDX-License-Identifier: MIT */
/* From the counts of a run to its rows, and from those to the suspects. */
#ifndef ANALYSIS_PROBE_CLASSIFY_H
#define ANALYSIS_PROBE_CLASSIFY_H

#include "analysis/findings/finding.h"
#include "analysis/paths/localize.h"
#include "analysis/probe/run.h"

/* The result of a path, or of a port, a rail of a host or a host that has no path. */
struct probe_row {
	const struct topology_host *host; /* nullptr for a host that did not arrive, if unnamed. */
	const struct probe_port *port;
	const struct probe_path *path;
	const struct probe_rail *rail;
	enum probe_result result;
	enum probe_cause cause;
};

/* Sets .expected on the paths whose two rails are shown to be connected on any known host. */
void probe_mark_expected_paths(struct probe_run *run);

/* Appends each struct probe_row to @rows, after probe_build_topology(). */
[[nodiscard]] int probe_classify_run(struct probe_run *run, struct buf *rows);

/* What one suspect explains. */
struct probe_fault {
	struct path_suspect suspect;
	const struct probe_row *example; /* One with the result and cause of most of its rows. */
	uint64_t sent_count, received_count;
};

/* Whether the row's path lost so little that it clears its ends. */
bool probe_row_is_working(const struct probe_row *row);

/* The fault that one failed row shows by itself. */
struct probe_fault probe_get_row_fault(const struct probe_run *run, const struct probe_row *row);

/* Appends a struct probe_fault to @faults for each suspect. They point into @rows. */
[[nodiscard]] int probe_locate_faults(const struct probe_run *run, const struct buf *rows,
				      struct buf *faults);

void probe_add_finding(const struct probe_run *run, const struct probe_fault *fault,
		       struct findings *findings);

static inline uint32_t probe_count_sent(const struct probe_path *path)
{
	return (uint32_t)path->sent[0] + path->sent[1];
}

static inline uint32_t probe_count_received(const struct probe_path *path)
{
	return (uint32_t)path->received[0] + path->received[1];
}

#endif
