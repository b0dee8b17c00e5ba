// SPDX-License-Identifier: MIT
/*
 * Replies that need no matching, because their QP is known: those that are parsed from raw dumps,
 * those of an earlier snapshot, and those whose number the kernel confirms.
 */
#include "base/cleanup.h"
#include "source/uverbs/devx.h"
#include "views/query_qp/internal.h"

/* A QP may be reset and connected to another peer with the same remote QPN. */
static constexpr uint64_t REPLY_LIFETIME = 60 * SECOND;

static size_t get_qp_count(const struct qp_scan *scan)
{
	return BUF_COUNT(&scan->qps, struct listed_qp);
}

static uint32_t get_or_zero(uint32_t number)
{
	return number == MATCH_UNKNOWN ? 0 : number;
}

static int set_reply(struct qp_scan *scan, size_t index, const struct qp_response *response)
{
	struct qp_response *copy = arena_copy(&scan->arena, response, sizeof(*response));

	if (!copy)
		return diag_no_memory(scan->listing->diag);
	qp_reply_blank(&copy->reply,
		       qp_reply_get_filled(&copy->reply, scan->query, scan->conditions));
	qp_scan_get_qp(scan, index)->exact = copy;
	return 0;
}

static int compare_ties(const void *first, const void *second)
{
	const struct qp_tie *a = first, *b = second;

	return COMPARE(a->lqpn, b->lqpn);
}

/* A capture has both replies of a QP, and its replay shows what the live command would. */
static bool is_context_sufficient(const struct qp_scan *scan, uint32_t lqpn)
{
	const struct qp_tie *tie =
		scan->ties.length ?
			bsearch(&(struct qp_tie){ lqpn }, scan->ties.data,
				BUF_COUNT(&scan->ties, struct qp_tie), sizeof(*tie), compare_ties) :
			nullptr;

	return tie && !tie->needs_verb;
}

int qp_scan_add_exact(struct qp_scan *scan, const struct qp_response *response)
{
	uint32_t lqpn = qp_reply_get_lqpn(&response->reply);
	const size_t *index = map_find(&scan->by_lqpn, &lqpn, sizeof(lqpn));

	/* Each process that opens an XRC target has a handle of it. */
	if (!index || qp_scan_get_row(scan, *index)->tied)
		return 0;

	struct qp_response exact = *response;
	if (is_context_sufficient(scan, lqpn))
		REPLY_MARKS(&exact.reply) |= REPLY_FROM_CONTEXT;
	qp_scan_get_row(scan, *index)->tied = true;
	return set_reply(scan, *index, &exact) ?: 1;
}

static int add_contexts(struct qp_scan *scan, uint32_t process, const struct buf *fact)
{
	const struct qp_reply *replies = BUF_ITEMS(fact, struct qp_reply);
	int err = 0;

	for (size_t i = 0; !err && i < BUF_COUNT(fact, struct qp_reply); i++) {
		uint32_t lqpn = qp_reply_get_lqpn(&replies[i]);
		const size_t *index = map_find(&scan->by_lqpn, &lqpn, sizeof(lqpn));

		if (!index)
			continue;
		qp_scan_get_qp(scan, *index)->selected = false;
		if (!replies[i].error)
			err = set_reply(scan, *index, &(struct qp_response){ replies[i], process });
	}
	return err;
}

int qp_scan_read_contexts(struct qp_scan *scan, uint32_t process)
{
	struct listing *listing = scan->listing;
	CLEANUP(buf_free) struct buf keys = {}, fact = {};

	for (size_t i = 0; scan->query->devx && i < get_qp_count(scan); i++) {
		const struct listed_qp *qp = qp_scan_get_qp(scan, i);
		const struct match_row *row = qp_scan_get_row(scan, i);
		const struct qp_key key = { qp->lqpn, qp->port, qp->type,
					    get_or_zero(row->before.rqpn) };

		/* The number of a raw packet QP is that of a work queue, and not of a QP context.
		 */
		if ((!process || row->process == process) && qp->port &&
		    qp->type != QP_TYPE_RAW_PACKET &&
		    (qp->selected || !host_is_direct(listing->host)))
			buf_add(&keys, &key, sizeof(key));
	}
	if (keys.failed)
		return diag_no_memory(listing->diag);
	if (!keys.length)
		return 0;

	int err = device_read_qp_contexts(listing->host, listing->row.device, process,
					  BUF_ITEMS(&keys, struct qp_key),
					  BUF_COUNT(&keys, struct qp_key), &fact);
	if (err)
		return host_is_fatal(listing->host, err) ? err : 0;
	return add_contexts(scan, process, &fact);
}

struct reply_cache {
	struct map replies; /* Of struct cached_reply, by struct reply_key. */
	uint64_t expiry;
};

struct reply_key {
	uint32_t device, process, lqpn, pdn, type, state, rqpn;
};

struct cached_reply {
	bool is_matched;
	struct qp_response response;
};

static const struct cache_kind reply_cache_kind = { sizeof(struct reply_cache), map_release };

static struct reply_key get_reply_key(const struct qp_scan *scan, size_t index)
{
	const struct listed_qp *qp = qp_scan_get_qp(scan, index);
	const struct qp_traits *traits = &qp_scan_get_row(scan, index)->before;

	return (struct reply_key){ scan->listing->row.device->index,
				   qp->pid,
				   qp->lqpn,
				   qp->pdn,
				   qp->type,
				   traits->state,
				   traits->rqpn };
}

int qp_scan_load_replies(struct qp_scan *scan)
{
	struct host *host = scan->listing->host;
	struct reply_cache *cache = cache_get(&host->persistent, &reply_cache_kind);
	int err = cache ? 0 : diag_no_memory(host->diag);

	if (cache && clock_get_monotonic() >= cache->expiry) {
		map_free(&cache->replies);
		cache->expiry = clock_get_monotonic() + REPLY_LIFETIME;
	}
	for (size_t i = 0; cache && !err && i < get_qp_count(scan); i++) {
		const struct reply_key key = get_reply_key(scan, i);
		const struct cached_reply *cached = map_find(&cache->replies, &key, sizeof(key));

		if (!cached)
			continue;
		qp_scan_get_qp(scan, i)->selected = false;
		if (cached->is_matched)
			err = set_reply(scan, i, &cached->response);
	}
	return err;
}

int qp_scan_store_replies(struct qp_scan *scan)
{
	struct host *host = scan->listing->host;
	struct reply_cache *cache = cache_get(&host->persistent, &reply_cache_kind);

	for (size_t i = 0; i < get_qp_count(scan); i++) {
		const struct qp_response *response = qp_scan_get_response(scan, i);
		const struct reply_key key = get_reply_key(scan, i);

		if (!response && !qp_scan_get_row(scan, i)->responded)
			continue;

		struct cached_reply *cached = cache ? map_add(&cache->replies, &key, sizeof(key),
							      sizeof(*cached), nullptr) :
						      nullptr;
		if (!cached)
			return diag_no_memory(host->diag);
		if (response)
			*cached = (struct cached_reply){ true, *response };
	}
	return 0;
}

const struct qp_response *qp_scan_get_response(const struct qp_scan *scan, size_t index)
{
	const struct match_row *row = qp_scan_get_row(scan, index);

	if (row->reply && scan->responses.data)
		return BUF_ITEMS(&scan->responses, struct qp_response) +
		       (row->reply - BUF_ITEMS(&scan->replies, struct match_reply));
	/* The QP's own reply is among the unmatched ones, and must not be shown twice. */
	if (row->responded && row->fits)
		return nullptr;
	return qp_scan_get_qp(scan, index)->exact;
}

struct tie_candidate {
	uint32_t process, state, rqpn;
	uint32_t sq_psn, rq_psn;
	uint32_t lqpn;
};

static int compare_settings(const struct tie_candidate *a, const struct tie_candidate *b)
{
	return COMPARE(a->process, b->process)	   ?:
		       COMPARE(a->state, b->state) ?:
						     COMPARE(a->rqpn, b->rqpn);
}

static int compare_candidates(const void *first, const void *second)
{
	const struct tie_candidate *a = first, *b = second;

	return compare_settings(a, b)		     ?:
		       COMPARE(a->sq_psn, b->sq_psn) ?:
						       COMPARE(a->rq_psn, b->rq_psn);
}

/* Of all that Query QP gives, a context lacks only sq-sig-all. */
static bool needs_query_verb(struct listing *listing)
{
	const struct field *field = row_find_field(&listing->row, "sq-sig-all");

	for (size_t i = 0; i < listing->filter_count; i++)
		if (listing->filters[i].field == field)
			return true;
	return listing->level >= LEVEL_DETAIL || field->flags & FIELD_NAMED ||
	       host_is_recording(listing->host);
}

/* Ties each QP that has the state and remote QPN of another QP of its process. */
static int add_ambiguous_ties(struct qp_scan *scan)
{
	size_t count = get_qp_count(scan);
	CLEANUP(arena_free) struct arena arena = {};
	struct tie_candidate *sorted = arena_alloc(&arena, (count + 1) * sizeof(*sorted));
	bool needs_verb = needs_query_verb(scan->listing);

	if (!sorted)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const struct match_row *row = qp_scan_get_row(scan, i);

		sorted[i] = (struct tie_candidate){ row->process,
						    row->before.state,
						    get_or_zero(row->before.rqpn),
						    get_or_zero(row->before.sq_psn),
						    get_or_zero(row->before.rq_psn),
						    qp_scan_get_qp(scan, i)->lqpn };
	}
	qsort(sorted, count, sizeof(*sorted), compare_candidates);
	for (const struct tie_candidate *qp = sorted; qp < sorted + count; qp++) {
		bool has_previous = qp > sorted, has_next = qp + 1 < sorted + count;
		bool is_identical = (has_previous && !compare_candidates(qp, qp - 1)) ||
				    (has_next && !compare_candidates(qp, qp + 1));

		if ((!has_previous || compare_settings(qp, qp - 1)) &&
		    (!has_next || compare_settings(qp, qp + 1)))
			continue;
		buf_add(&scan->ties, &(struct qp_tie){ qp->lqpn, needs_verb || !is_identical },
			sizeof(struct qp_tie));
		qp_scan_process(scan, qp->process)->has_ties = true;
	}
	if (scan->ties.length)
		qsort(scan->ties.data, BUF_COUNT(&scan->ties, struct qp_tie), sizeof(struct qp_tie),
		      compare_ties);
	return 0;
}

int qp_scan_select_ties(struct qp_scan *scan)
{
	if (!scan->query->devx)
		return 0;
	if (scan->by_id) {
		buf_add(&scan->ties, &(struct qp_tie){ scan->lqpn, true }, sizeof(struct qp_tie));
		qp_scan_process(scan, 0)->has_ties = true;
	} else if (add_ambiguous_ties(scan)) {
		return diag_no_memory(scan->listing->diag);
	}
	return scan->ties.failed ? diag_no_memory(scan->listing->diag) : 0;
}
