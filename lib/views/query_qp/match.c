// SPDX-License-Identifier: MIT
#include "views/query_qp/match.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/util.h"

struct matcher {
	struct match_row *rows;
	struct match_reply **replies; /* Sorted by compare_replies(). */
	size_t row_count, reply_count;
	struct match_index index;
	bool strict; /* Compare ports and PSNs too. */
};

/* 0 if match_fits() has the same result for both, on any row. */
static int compare_replies(const struct match_reply *a, const struct match_reply *b, bool strict)
{
	int order = COMPARE(a->process_count, b->process_count);

	if (!order && a->processes != b->processes)
		order = memcmp(a->processes, b->processes, a->process_count * sizeof(uint32_t));
	if (!order)
		order = COMPARE(a->has_path, b->has_path);
	return order ?:
		       memcmp(&a->traits, &b->traits,
			      strict ? sizeof(a->traits) : offsetof(struct qp_traits, port));
}

static int compare_reply_pointers(const void *a, const void *b)
{
	return compare_replies(*(struct match_reply *const *)a, *(struct match_reply *const *)b,
			       true);
}

/* A reply that represents @count equivalent replies. */
struct fit_count {
	struct match_reply *reply;
	size_t count;
	bool strict, may_be_short_lived;
};

static void count_fit(struct match_row *row, void *data)
{
	struct fit_count *counting = data;

	if (row->reply || !match_fits(row, counting->reply, counting->strict))
		return;
	counting->may_be_short_lived |= !row->stable;
	if (row->stable) {
		row->fits += counting->count;
		row->candidate = counting->reply;
		counting->reply->fits++;
		counting->reply->row = row;
	}
}

/* Counts the fits of @reply and its @count - 1 equivalents, and stores its only row in ->row. */
static void count_fits(const struct matcher *matcher, struct match_reply *reply, size_t count)
{
	struct fit_count counting = { reply, count, matcher->strict };

	reply->fits = 0;
	match_index_each(&matcher->index, reply, matcher->strict, count_fit, &counting);
	/*
	 * The reply might be from a QP that was created or destroyed meanwhile. That is harmless if
	 * the row's own reply is sure to be here, because the row then fits both and matches
	 * neither.
	 */
	if (reply->fits != 1 ||
	    (!reply->row->responded && (counting.may_be_short_lived || !matcher->strict)))
		reply->row = nullptr;
}

static bool claims_candidate(const struct match_row *row)
{
	return !row->reply && row->responded && row->fits == 1;
}

/* If a row's own reply must be here and only one fits, that is it, even if it fits other rows. */
static size_t match_by_elimination(const struct matcher *matcher)
{
	size_t matched = 0;

	for (size_t i = 0; i < matcher->row_count; i++)
		if (claims_candidate(&matcher->rows[i]))
			matcher->rows[i].candidate->claims++;
	for (size_t i = 0; i < matcher->row_count; i++) {
		struct match_row *row = &matcher->rows[i];

		if (claims_candidate(row) && row->candidate->claims == 1) {
			row->reply = row->candidate;
			row->reply->row = row;
			matched++;
		}
	}
	return matched;
}

/* Counts the fits of each run of equivalent unmatched replies, once for the whole run. */
static void count_all_fits(const struct matcher *matcher)
{
	struct match_reply **replies = matcher->replies;

	for (size_t i = 0, end; i < matcher->reply_count; i = end) {
		size_t unmatched = 1;

		end = i + 1;
		if (replies[i]->row)
			continue;
		for (; end < matcher->reply_count &&
		       !compare_replies(replies[i], replies[end], matcher->strict);
		     end++)
			unmatched += !replies[end]->row;
		count_fits(matcher, replies[i], unmatched);
		for (size_t j = i; j < end; j++) {
			replies[j]->fits = replies[i]->fits;
			replies[j]->equivalent = replies[i];
		}
	}
}

/* One round of matching. Returns whether another round could match more. */
static bool match_unique(const struct matcher *matcher)
{
	for (size_t i = 0; i < matcher->row_count; i++)
		matcher->rows[i].fits = 0;
	count_all_fits(matcher);
	for (size_t i = 0; i < matcher->reply_count; i++) {
		struct match_reply *reply = matcher->replies[i];

		if (reply->row && !reply->row->reply && reply->row->fits == 1)
			reply->row->reply = reply;
		if (reply->row && reply->row->reply != reply)
			reply->row = nullptr;
		reply->claims = 0;
	}
	return match_by_elimination(matcher);
}

int match_replies(struct match_row *rows, size_t row_count, struct match_reply *replies,
		  size_t reply_count)
{
	AUTO_FREE struct match_reply **sorted = calloc(reply_count + 1, sizeof(*sorted));
	struct matcher matcher = { rows, sorted, row_count, reply_count };

	if (!sorted || match_index_build(&matcher.index, rows, row_count))
		return -ENOMEM;
	for (size_t i = 0; i < row_count; i++)
		rows[i].reply = nullptr;
	for (size_t i = 0; i < reply_count; i++) {
		replies[i].row = nullptr;
		matcher.replies[i] = &replies[i];
	}
	qsort((void *)matcher.replies, reply_count, sizeof(struct match_reply *),
	      compare_reply_pointers);

	/* Match first by what traffic does not change. PSNs only decide among the rest. */
	while (match_unique(&matcher))
		continue;
	matcher.strict = true;
	while (match_unique(&matcher))
		continue;
	match_index_free(&matcher.index);
	return 0;
}
