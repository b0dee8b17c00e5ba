// SPDX-License-Identifier: MIT
/*
 * Matching needs a second sample of each QP after the queries, and a second dump costs a firmware
 * command per QP. If the replies show exactly the QPs of the first dump, they serve as that sample,
 * and gets resolve the ambiguous ones. Any sign of a created, destroyed or modified QP falls back
 * to the dump.
 */
#include <stdlib.h>

#include "base/cleanup.h"
#include "views/query_qp/internal.h"

static constexpr int NEEDS_DUMP = 1;

/* A row or a reply. Processes that share a file are one family, since a reply may be either's. */
struct qp_sample {
	uint32_t family;
	struct qp_traits traits;
	size_t index;
};

static uint32_t get_or_zero(uint32_t number)
{
	return number == MATCH_UNKNOWN ? 0 : number;
}

/* Compares what traffic does not change. */
static int compare_settings(const struct qp_sample *a, const struct qp_sample *b)
{
	return COMPARE(a->family, b->family)			 ?:
		       COMPARE(a->traits.state, b->traits.state) ?:
		       COMPARE(get_or_zero(a->traits.rqpn), get_or_zero(b->traits.rqpn));
}

static int compare_traits(const void *first, const void *second)
{
	const struct qp_sample *a = first, *b = second;

	return compare_settings(a, b)							     ?:
		       COMPARE(get_or_zero(a->traits.sq_psn), get_or_zero(b->traits.sq_psn)) ?:
		       COMPARE(get_or_zero(a->traits.rq_psn), get_or_zero(b->traits.rq_psn));
}

static int match_scan(struct qp_scan *scan)
{
	struct match_row *rows = BUF_ITEMS(&scan->rows, struct match_row);
	size_t count = BUF_COUNT(&scan->rows, struct match_row);

	match_index_free(&scan->index);
	if (match_replies(rows, count, BUF_ITEMS(&scan->replies, struct match_reply),
			  BUF_COUNT(&scan->replies, struct match_reply)) ||
	    match_index_build(&scan->index, rows, count))
		return diag_no_memory(scan->listing->diag);
	return 0;
}

static void mark_responded(struct qp_scan *scan)
{
	for (size_t i = 0; i < BUF_COUNT(&scan->rows, struct match_row); i++) {
		const struct qp_process *process =
			qp_scan_process(scan, qp_scan_get_row(scan, i)->process);

		qp_scan_get_row(scan, i)->responded =
			process->files && process->responded == process->files;
	}
}

static void add_replies(struct qp_scan *scan, struct buf *samples)
{
	const struct match_reply *replies = BUF_ITEMS(&scan->replies, struct match_reply);

	for (size_t i = 0; i < BUF_COUNT(&scan->replies, struct match_reply); i++) {
		const uint32_t *processes = replies[i].processes;
		struct qp_sample sample = { qp_scan_process(scan, processes[0])->family ?:
						    processes[0],
					    replies[i].traits, i };

		if (!i || processes != replies[i - 1].processes)
			for (size_t j = 0; j < replies[i].process_count; j++)
				qp_scan_process(scan, processes[j])->family = sample.family;
		buf_add(samples, &sample, sizeof(sample));
	}
}

/* Adds a QP that certainly replied to @samples, and any other relevant one to @ambiguous. */
static int add_rows(struct qp_scan *scan, struct buf *samples, struct buf *ambiguous)
{
	for (size_t i = 0; i < BUF_COUNT(&scan->rows, struct match_row); i++) {
		const struct match_row *row = qp_scan_get_row(scan, i);
		struct qp_sample sample = { qp_scan_process(scan, row->process)->family,
					    row->before, i };

		if (row->tied || (!sample.family && qp_scan_process(scan, row->process)->left_out))
			continue;
		if (row->responded)
			buf_add(samples, &sample, sizeof(sample));
		else if (sample.family)
			return NEEDS_DUMP;
		else if (!row->process || qp_scan_get_qp(scan, i)->selected)
			buf_add(ambiguous, &i, sizeof(i));
	}
	return 0;
}

/* Uses @reply as the second sample of @row, for the attributes that the row has. */
static void set_second_sample(struct match_row *row, const struct qp_traits *reply)
{
	row->stable = true;
	row->after = row->before;
	if (row->before.sq_psn != MATCH_UNKNOWN)
		row->after.sq_psn = reply->sq_psn;
	if (row->before.rq_psn != MATCH_UNKNOWN)
		row->after.rq_psn = reply->rq_psn;
}

/*
 * QPs with the same settings need no get if their PSNs are as before. Nor does a busy QP that is
 * the only one with its remote QPN.
 */
static int compare_samples(struct qp_scan *scan, struct qp_sample *rows, struct qp_sample *replies,
			   size_t count, struct buf *ambiguous)
{
	qsort(rows, count, sizeof(*rows), compare_traits);
	qsort(replies, count, sizeof(*replies), compare_traits);
	for (size_t first = 0, end; first < count; first = end) {
		bool psn_changed = false;

		for (end = first; end < count && !compare_settings(&rows[first], &rows[end]);
		     end++) {
			struct match_row *row = qp_scan_get_row(scan, rows[end].index);

			if (compare_settings(&rows[end], &replies[end]))
				return NEEDS_DUMP;
			set_second_sample(row, &replies[end].traits);
			psn_changed |= memcmp(&row->before, &row->after, sizeof(row->before)) != 0;
		}
		if (psn_changed && (end - first > 1 || !get_or_zero(rows[first].traits.rqpn)))
			for (size_t i = first; i < end; i++)
				buf_add(ambiguous, &rows[i].index, sizeof(rows[i].index));
	}
	return 0;
}

static int reread_ambiguous(struct qp_scan *scan, const struct buf *ambiguous)
{
	const size_t *indexes = BUF_ITEMS(ambiguous, size_t), count = BUF_COUNT(ambiguous, size_t);
	int err = 0;

	/* A get cannot return a QP without a port, and a dump is faster for many rows. */
	if (count > BUF_COUNT(&scan->rows, struct match_row) / 2)
		return NEEDS_DUMP;
	for (size_t i = 0; i < count; i++)
		if (!qp_scan_get_qp(scan, indexes[i])->port)
			return NEEDS_DUMP;
	for (size_t i = 0; !err && i < count; i++) {
		err = qp_scan_reread(scan, indexes[i]);
		if (!err && !qp_scan_get_row(scan, indexes[i])->stable)
			err = NEEDS_DUMP;
	}
	return err;
}

static int derive_second_samples(struct qp_scan *scan)
{
	CLEANUP(buf_free) struct buf rows = {}, replies = {}, ambiguous = {};

	add_replies(scan, &replies);
	int err = add_rows(scan, &rows, &ambiguous);
	if (!err && rows.length != replies.length)
		err = NEEDS_DUMP;
	if (!err && rows.length)
		err = compare_samples(scan, BUF_ITEMS(&rows, struct qp_sample),
				      BUF_ITEMS(&replies, struct qp_sample),
				      BUF_COUNT(&rows, struct qp_sample), &ambiguous);
	if (rows.failed || replies.failed || ambiguous.failed)
		return diag_no_memory(scan->listing->diag);
	return err ?: reread_ambiguous(scan, &ambiguous);
}

static int confirm_match(struct qp_scan *scan, const struct match_reply *reply)
{
	size_t index = (size_t)(reply->row - qp_scan_get_row(scan, 0));
	int err;

	if (qp_scan_get_qp(scan, index)->reread)
		return 0;
	err = qp_scan_get_qp(scan, index)->port ? qp_scan_reread(scan, index) : NEEDS_DUMP;
	if (err)
		return err;
	if (!reply->row->stable || match_get_rqpn(reply->row) != reply->row->before.rqpn)
		return NEEDS_DUMP;
	return match_allows(reply->row, &reply->traits) ? 0 : NEEDS_DUMP;
}

/*
 * A QP may have been replaced by an identical one. A file's replies come oldest first, so if its
 * newest matched QP is still the listed one, the others are older than the dump as well. A QP that
 * is not connected yet could also have swapped states with another.
 */
static int confirm_matches(struct qp_scan *scan)
{
	const struct match_reply *replies = BUF_ITEMS(&scan->replies, struct match_reply);
	const uint32_t *confirmed_file = nullptr;
	int err = 0;

	for (size_t i = BUF_COUNT(&scan->replies, struct match_reply); !err && i--;) {
		if (!replies[i].row)
			continue;
		if (replies[i].processes != confirmed_file ||
		    replies[i].traits.state < QP_STATE_RTR)
			err = confirm_match(scan, &replies[i]);
		confirmed_file = replies[i].processes;
	}
	return err;
}

/* A capture holds both dumps, since it cannot know which filters will be used on it. */
int qp_scan_finish(struct qp_scan *scan)
{
	int err = NEEDS_DUMP;

	mark_responded(scan);
	if (scan->by_id && qp_scan_get_row(scan, 0)->tied)
		return match_scan(scan);
	if (scan->by_id)
		return qp_scan_reread(scan, 0) ?: match_scan(scan);
	if (host_is_direct(scan->listing->host))
		err = derive_second_samples(scan) ?: match_scan(scan) ?: confirm_matches(scan);
	if (err != NEEDS_DUMP)
		return err;
	err = qp_scan_reread_all(scan);
	mark_responded(scan);
	return err ?: match_scan(scan);
}
