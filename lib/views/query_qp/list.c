// SPDX-License-Identifier: MIT
/* Selects the uverbs files to query from the filters, and emits the rows and diagnostics. */
#include "base/cleanup.h"
#include "base/diag_dedup.h"
#include "objects/resource/devx.h"
#include "source/uverbs/devx.h"
#include "views/query_qp/internal.h"

static const struct cache_kind totals_kind = { sizeof(struct qp_query_totals) };

/* Fills the row without a reply, and returns whether the QP can pass the filters. */
static bool may_pass(struct qp_scan *scan, struct qp_identity identity)
{
	fill_qp_row(scan, &identity, nullptr);
	return qp_passes_early_filters(scan->listing);
}

/* Any file may hold the @unknown QPs whose process is not known. */
static bool may_hold_selected(struct qp_scan *scan, const struct uverbs_file *file, size_t unknown)
{
	const struct match_row *rows = BUF_ITEMS(&scan->rows, struct match_row);
	struct qp_process *holder = qp_scan_process(scan, file->processes[0]);

	for (size_t i = 0; i < file->count; i++)
		if (qp_scan_process(scan, file->processes[i])->selected)
			return true;
	for (size_t i = 0; unknown && !holder->tried_unknown_qps && !holder->may_inherit; i++) {
		if (rows[i].process)
			continue;
		holder->may_inherit = may_pass(scan, identify_qp(scan, i, holder->id));
		unknown--;
	}
	holder->tried_unknown_qps = true;
	return holder->may_inherit;
}

static bool may_hold_unlisted(struct qp_scan *scan, const struct uverbs_file *file)
{
	const struct device *device = scan->listing->row.device;

	/* No view uses the attributes of such a QP. */
	if (!scan->query->retry.unlisted || !scan->listing->mirrors_rdma ||
	    !qp_scan_may_have_srq(scan, file))
		return false;
	for (uint32_t port = device->first_port; port <= device->last_port; port++)
		if (may_pass(scan, identify_unlisted(scan, file->processes[0], port)))
			return true;
	return false;
}

static bool has_selected_qp(const struct qp_scan *scan)
{
	for (size_t i = 0; i < BUF_COUNT(&scan->qps, struct listed_qp); i++)
		if (qp_scan_get_qp(scan, i)->selected)
			return true;
	return false;
}

static int query_files(struct qp_scan *scan, size_t unknown, bool *any)
{
	const struct uverbs_file *files = scan->files.files;
	int err = qp_scan_select_ties(scan);

	for (size_t i = 0; !err && i < scan->files.count; i++)
		if (may_hold_selected(scan, &files[i], unknown) ||
		    may_hold_unlisted(scan, &files[i]))
			qp_scan_prepare_query(scan, &files[i]);
	for (size_t i = 0; !err && i < scan->files.count; i++) {
		bool expected = may_hold_selected(scan, &files[i], unknown);

		if (expected || may_hold_unlisted(scan, &files[i]))
			err = qp_scan_query(scan, &files[i], expected);
		*any |= expected;
	}
	return err;
}

/* Returns 1 if there is anything to match or to report as missing, else 0 or an error. */
static int query_selected(struct qp_scan *scan)
{
	size_t count = BUF_COUNT(&scan->rows, struct match_row), unknown = 0;
	bool any = has_selected_qp(scan);

	if (scan->contexts_first ? !any : !count && (!scan->any_srq || scan->by_id))
		return 0;

	int err = qp_scan_find_files(scan);
	for (size_t i = 0; !err && i < count; i++) {
		uint32_t process = qp_scan_get_row(scan, i)->process;

		qp_scan_process(scan, process)->selected |= qp_scan_get_qp(scan, i)->selected;
		unknown += !process;
	}
	err = err ?: query_files(scan, unknown, &any);
	return err ? err : any || scan->unlisted.length;
}

static int emit_matched(struct qp_scan *scan)
{
	int err = 0;

	for (size_t i = 0; !err && i < BUF_COUNT(&scan->rows, struct match_row); i++) {
		const struct qp_response *response = qp_scan_get_response(scan, i);

		if (!response)
			continue;

		struct qp_identity identity =
			identify_qp(scan, i, response->process ?: qp_scan_get_qp(scan, i)->pid);
		identity.traits.state = response->reply.response.qp_state;
		identity.traits.rqpn = response->reply.response.dest_qp_num;
		fill_qp_row(scan, &identity, response);
		err = listing_emit(scan->listing);
	}
	return err;
}

struct shown_reply {
	struct qp_scan *scan;
	const struct match_reply *reply;
};

static void mark_shown(struct match_row *row, void *data)
{
	const struct shown_reply *shown = data;
	struct listed_qp *qps = BUF_ITEMS(&shown->scan->qps, struct listed_qp);

	qps[row - BUF_ITEMS(&shown->scan->rows, struct match_row)].shown |=
		match_is_possible(row, shown->reply);
}

static int emit_unmatched(struct qp_scan *scan)
{
	const struct match_reply *replies = BUF_ITEMS(&scan->replies, struct match_reply);
	const struct qp_response *responses = BUF_ITEMS(&scan->responses, struct qp_response);
	CLEANUP(map_free) struct map identities = {}; /* By equivalence class. */
	int err = 0;

	for (size_t i = 0; !err && i < BUF_COUNT(&scan->replies, struct match_reply); i++) {
		const struct match_reply *reply = &replies[i];
		struct qp_identity *identity;
		size_t class;
		bool added;

		if (reply->row)
			continue;
		class = (size_t)(reply->equivalent - replies);
		identity = map_add(&identities, &class, sizeof(class), sizeof(*identity), &added);
		if (!identity)
			return diag_no_memory(scan->listing->diag);
		if (added)
			*identity = identify_unmatched(scan, reply);
		fill_qp_row(scan, identity, &responses[i]);
		if (added && qp_passes_early_filters(scan->listing))
			match_index_each(&scan->index, reply, true, mark_shown,
					 &(struct shown_reply){ scan, reply });
		scan->totals->unmatched += !listing_find_failed_filter(scan->listing, nullptr);
		err = listing_emit(scan->listing);
	}
	return err;
}

static int emit_unlisted(struct qp_scan *scan)
{
	const struct qp_response *responses = BUF_ITEMS(&scan->unlisted, struct qp_response);
	int err = 0;

	for (size_t i = 0; !err && i < BUF_COUNT(&scan->unlisted, struct qp_response); i++) {
		struct qp_identity identity = identify_unlisted(
			scan, responses[i].process, responses[i].reply.response.port_num);

		fill_qp_row(scan, &identity, &responses[i]);
		err = listing_emit(scan->listing);
	}
	return err;
}

static const char *explain_no_response(const struct qp_scan *scan, const struct qp_process *process)
{
	if (process->files)
		return "none of its descriptors gave a reply that fits";
	if (!scan->files.incomplete)
		return "no process holds a descriptor that gave a reply that fits";
	return scan->files.incomplete;
}

static void report_process(const struct qp_scan *scan, struct qp_process *process)
{
	const char *device = scan->listing->row.device->name;
	struct diag *diag = scan->listing->diag;
	CLEANUP(buf_free) struct buf owner = {};

	if (process->id)
		buf_printf(&owner, "process %u", process->id);
	else
		buf_add_string(&owner, "an unknown process");
	if (process->no_response && !process->reported)
		diag_report(diag, DIAG_INCOMPLETE,
			    "%s: cannot query %zu QP%s of %s (%slqpn %u): %s", device,
			    process->no_response, process->no_response == 1 ? "" : "s",
			    buf_get_string(&owner), process->no_response == 1 ? "" : "such as ",
			    process->no_response_lqpn, explain_no_response(scan, process));
	if (process->unmatched)
		diag_report(
			diag, DIAG_INCOMPLETE,
			"%s: cannot distinguish %zu QP%s of %s (%slqpn %u) from others with the same attributes; filter by process alone to see them all by handle",
			device, process->unmatched, process->unmatched == 1 ? "" : "s",
			buf_get_string(&owner), process->unmatched == 1 ? "" : "such as ",
			process->unmatched_lqpn);
	process->no_response = 0;
	process->unmatched = 0;
}

/* Reports the selected QPs that existed throughout and are not in the listing. */
static void report_missing(struct qp_scan *scan)
{
	const struct listed_qp *qps = BUF_ITEMS(&scan->qps, struct listed_qp);
	const struct match_row *rows = BUF_ITEMS(&scan->rows, struct match_row);
	size_t count = BUF_COUNT(&scan->rows, struct match_row);

	for (size_t i = count; i--;) {
		struct qp_process *process = qp_scan_process(scan, rows[i].process);

		if (!qps[i].selected || !rows[i].stable || rows[i].reply || rows[i].tied ||
		    qps[i].shown)
			continue;
		if (rows[i].fits) {
			process->unmatched++;
			process->unmatched_lqpn = qps[i].lqpn;
		} else {
			process->no_response++;
			process->no_response_lqpn = qps[i].lqpn;
		}
	}
	for (size_t i = 0; i < count; i++)
		report_process(scan, qp_scan_process(scan, rows[i].process));
}

static int emit_results(struct qp_scan *scan)
{
	int err = emit_matched(scan) ?: emit_unmatched(scan) ?: emit_unlisted(scan);

	if (!err)
		report_missing(scan);
	return err;
}

/* Whether the device's other QPs could change the result for the only one that was read. */
static bool needs_other_qps(const struct qp_scan *scan)
{
	const struct match_row *row = BUF_ITEMS(&scan->rows, struct match_row);

	if (row->tied)
		return false;
	if (!row->stable || !row->process)
		return row->stable;
	if (!row->responded)
		return row->fits || row->reply;
	if (row->reply)
		return !match_allows(row, &row->reply->traits);
	/* If the QP did not change, no other QP can distinguish the replies that fit it. */
	return !row->fits || row->before.rqpn == MATCH_UNKNOWN ||
	       memcmp(&row->before, &row->after, sizeof(row->before)) != 0;
}

/* A view needs no handle, so it uses uverbs only for what it cannot get without a lock. */
static int read_without_lock(struct qp_scan *scan)
{
	struct host *host = scan->listing->host;

	scan->contexts_first = !scan->listing->mirrors_rdma && host_is_direct(host);
	if (!scan->contexts_first)
		return 0;
	return (host_limits_qp_queries(host) ? qp_scan_load_replies(scan) : 0) ?:
		       qp_scan_read_contexts(scan, 0);
}

enum scan_outcome : uint8_t {
	SCAN_NEEDS_DUMP,
	SCAN_DONE,
	SCAN_FOUND_LQPN, /* The one requested number is that of a QP which netlink lists. */
};

/* A non-null @lqpn avoids the dump, unless *@outcome says otherwise. */
static int scan_device(struct listing *listing, const uint64_t *lqpn, enum scan_outcome *outcome)
{
	CLEANUP(qp_scan_free)
	struct qp_scan scan = { .listing = listing,
				.totals = cache_get(&listing->state, &totals_kind),
				.listener = listing->results.qp_dump,
				.by_id = lqpn,
				.lqpn = lqpn ? (uint32_t)*lqpn : 0 };
	int err = qp_scan_begin(&scan);

	*outcome = scan.by_id && scan.rows.length ? SCAN_FOUND_LQPN : SCAN_DONE;
	if (err)
		return err;
	if (*outcome == SCAN_FOUND_LQPN && !qp_scan_get_row(&scan, 0)->process) {
		*outcome = SCAN_NEEDS_DUMP;
		return 0;
	}
	err = read_without_lock(&scan) ?: query_selected(&scan);
	if (err > 0)
		err = qp_scan_finish(&scan);
	if (!err && scan.contexts_first && host_limits_qp_queries(listing->host))
		err = qp_scan_store_replies(&scan);
	if (err)
		return err;
	if (*outcome == SCAN_FOUND_LQPN && needs_other_qps(&scan)) {
		*outcome = SCAN_NEEDS_DUMP;
		return 0;
	}
	return emit_results(&scan);
}

static int list_device(struct listing *listing)
{
	enum scan_outcome outcome = SCAN_NEEDS_DUMP;
	struct diag_dedup dedup = {};
	uint64_t lqpn;
	int err = 0;

	diag_dedup_begin(&dedup, listing->diag);
	if (host_is_direct(listing->host) &&
	    listing_get_single_value(listing, row_find_field(&listing->row, "lqpn"), &lqpn) &&
	    lqpn <= QP_NUMBER_MAX)
		err = scan_device(listing, &lqpn, &outcome);
	if (outcome == SCAN_NEEDS_DUMP)
		err = scan_device(listing, nullptr, &outcome);
	if (!err && outcome != SCAN_FOUND_LQPN)
		err = list_devx_qps(listing);
	diag_dedup_end(&dedup);
	return err;
}

static int list_queried_qps(struct listing *listing)
{
	struct qp_query_totals *totals = cache_get(&listing->state, &totals_kind);
	int err;

	if (!totals)
		return diag_no_memory(listing->diag);
	*totals =
		(struct qp_query_totals){ .selects_by_id =
						  listing_has_positive_filter(listing, "lqpn") ||
						  listing_has_positive_filter(listing, "cm-idn") };
	err = listing_each_device(listing, list_device);
	if (err >= 0 && totals->unmatched)
		diag_report(
			listing->diag, DIAG_WARNING,
			"%zu repl%s cannot be tied to exactly one lqpn, and %s shown by pid and handle",
			totals->unmatched, totals->unmatched == 1 ? "y" : "ies",
			totals->unmatched == 1 ? "is" : "are");
	if (!err && totals->kernel_qps)
		diag_report(
			listing->diag, DIAG_WARNING,
			"the kernel's own QPs cannot be queried; 'rdmatool res show qp' has the %zu left out here",
			totals->kernel_qps);
	return err;
}

const struct object qp_query_object = {
	.name = "qp-query",
	.help = "All attributes of processes' QPs, by the Query QP verb",
	.fields = qp_query_fields,
	.list = list_queried_qps,
	PARAMETERS({ QP_FORCE }),
	.as_text = true,
	.captured = CAPTURED_QUERY,
};
