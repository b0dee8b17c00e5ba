/* SPDX-License-Identifier: MIT */
/*
 * A run as text, for the meeting files and for the fact "probe". The first line identifies the run.
 * Each other is a word, the indexes of its subject, numbers, and perhaps a name. Readers skip
 * unknown words. docs/development/capture-format.md describes the recorded lines.
 */
#ifndef VIEWS_PROBE_RECORDS_H
#define VIEWS_PROBE_RECORDS_H

#include "analysis/probe/run.h"

constexpr unsigned int RECORDS_OF_ROSTER = RECORD_RAIL | RECORD_HOST | RECORD_MEMBER | RECORD_PORT |
					   RECORD_ENDPOINT | RECORD_ABSENT | RECORD_LID;
constexpr unsigned int RECORDS_OF_RESULTS =
	RECORD_REPORTED | RECORD_SENT | RECORD_RECEIVED | RECORD_RATE;
constexpr unsigned int RECORDS_OF_FACT = RECORDS_OF_RESULTS | RECORD_RAIL | RECORD_HOST |
					 RECORD_LOST | RECORD_PORT | RECORD_ABSENT | RECORD_LID;

/* Appends the first line and those of @records: all, or what concerns @focus and its peers. */
void probe_format_records(const struct probe_run *run, unsigned int records,
			  const struct probe_host *focus, struct buf *out);

/* Appends the lines of one host and its ports. */
void probe_format_host(const struct probe_host *host, unsigned int records, struct buf *out);

/* Reads the id in the first line, or returns false. */
[[nodiscard]] bool probe_peek_run_id(const char *text, uint64_t *id);

/*
 * Merges the lines of @records into @run, which may be empty. *@ret_reporter, if it is not nullptr,
 * becomes the last host that is marked RECORD_REPORTED. Fails with -ESTALE for the text of another
 * run, and with -EINVAL for a malformed line, after the earlier lines have been merged.
 */
[[nodiscard]] int probe_parse_records(struct probe_run *run, const char *text, unsigned int records,
				      struct probe_host **ret_reporter, struct diag *diag);

#endif
