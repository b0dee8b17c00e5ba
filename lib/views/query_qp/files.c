// SPDX-License-Identifier: MIT
/* Queries one uverbs file, and adds its replies to the scan. */
#include "base/cleanup.h"
#include "objects/resource/devx.h"
#include "views/query_qp/internal.h"

static void report_unqueried(struct qp_scan *scan, const struct uverbs_file *file,
			     const struct error_cause *cause, const char *reason)
{
	diag_report_cause(scan->listing->diag, DIAG_INCOMPLETE, cause,
			  "%s: cannot query the QPs of process %u: %s",
			  scan->listing->row.device->name, file->processes[0], reason);
	for (size_t i = 0; i < file->count; i++)
		qp_scan_process(scan, file->processes[i])->reported = true;
}

static int add_response(struct qp_scan *scan, const struct uverbs_file *file,
			const struct qp_reply *raw_reply)
{
	struct qp_response entry = { *raw_reply, file->processes[0] };
	const struct ib_uverbs_query_qp_resp *response = &entry.reply.response;
	struct match_reply reply = { .processes = file->processes, .process_count = file->count };

	/* A capture of release 1.0 holds replies as the kernel gave them. */
	qp_reply_blank(&entry.reply, qp_reply_get_filled(raw_reply, scan->query, scan->conditions));
	if (REPLY_MARKS(raw_reply) & REPLY_RETRIED && scan->query->retry.unlisted) {
		buf_add(&scan->unlisted, &entry, sizeof(entry));
		return 0;
	}

	int added = REPLY_MARKS(raw_reply) & REPLY_EXACT ? qp_scan_add_exact(scan, &entry) : 0;
	if (added)
		return added < 0 ? added : 0;
	reply.traits = (struct qp_traits){ .state = response->qp_state,
					   .rqpn = response->dest_qp_num,
					   .port = response->port_num,
					   .sq_psn = response->sq_psn,
					   .rq_psn = response->rq_psn };
	reply.has_path = response->dest.port_num;
	buf_add(&scan->responses, &entry, sizeof(entry));
	buf_add(&scan->replies, &reply, sizeof(reply));
	return 0;
}

/* Other errors come from a handle that is being destroyed, or has been reused. */
static bool is_refusal(const struct qp_reply *reply)
{
	if (reply->error == EINVAL)
		return REPLY_MARKS(reply) & REPLY_STILL_QP;
	return reply->error && reply->error != ENOENT && reply->error != EBUSY;
}

static const char *describe_refusal(const struct qp_scan *scan, int error)
{
	const struct listing *listing = scan->listing;

	if (error == device_get_driver_table(listing->host, listing->row.device)->rss_query_errno)
		return "an RSS QP cannot be queried";
	return error == scan->query->refusal ? scan->query->cause : strerror(error);
}

static int add_responses(struct qp_scan *scan, const struct uverbs_file *file,
			 const struct buf *fact)
{
	size_t count = BUF_COUNT(fact, struct qp_reply), failed = 0;
	const struct qp_reply *responses = BUF_ITEMS(fact, struct qp_reply);
	bool complete = count < QP_HANDLES_MAX;
	CLEANUP(buf_free) struct buf reason = {};
	uint32_t cause = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t error = responses[i].error;
		int err = error ? 0 : add_response(scan, file, &responses[i]);

		if (err)
			return err;
		complete &= !error || error == ENOENT;
		if (is_refusal(&responses[i])) {
			cause = error;
			failed++;
		}
	}
	if (count >= QP_HANDLES_MAX)
		buf_printf(&reason, "the kernel lists only the newest %d handles of a context%s",
			   QP_HANDLES_MAX, failed ? "; " : ", and it may have more");
	if (failed)
		buf_printf(&reason, "the driver fails for %zu of %zu: %s", failed, count,
			   describe_refusal(scan, (int)cause));
	if (reason.length)
		report_unqueried(scan, file, nullptr, buf_get_string(&reason));
	for (size_t i = 0; complete && i < file->count; i++)
		qp_scan_process(scan, file->processes[i])->responded++;
	if (scan->responses.failed || scan->replies.failed || scan->unlisted.failed)
		return diag_no_memory(scan->listing->diag);
	return 0;
}

/* The query through the descriptor of the process at @index of @file. */
static struct qp_query build_query(struct qp_scan *scan, const struct uverbs_file *file,
				   size_t index)
{
	struct qp_query query = { .device = scan->listing->row.device,
				  .pid = file->processes[index],
				  .descriptor = file->descriptors[index],
				  .has_srq = qp_scan_may_have_srq(scan, file),
				  .force = listing_get_argument(scan->listing, QP_FORCE),
				  .ties = BUF_ITEMS(&scan->ties, struct qp_tie),
				  .only_ties = scan->by_id };
	bool has_ties = qp_scan_process(scan, 0)->has_ties;

	for (size_t i = 0; i < file->count; i++) {
		const struct qp_process *process = qp_scan_process(scan, file->processes[i]);

		has_ties |= process->has_ties;
		if (process->newest_lqpn > query.newest_lqpn)
			query.newest_lqpn = process->newest_lqpn;
	}
	if (has_ties)
		query.tie_count = BUF_COUNT(&scan->ties, struct qp_tie);
	return query;
}

void qp_scan_prepare_query(struct qp_scan *scan, const struct uverbs_file *file)
{
	const struct qp_query query = build_query(scan, file, 0);

	uverbs_prepare_query(scan->listing->host, &query);
}

/* The raw dumps of an owner that is left out have all attributes but two. */
static int leave_out_file(struct qp_scan *scan, const struct uverbs_file *file)
{
	struct listing *listing = scan->listing;
	bool has_contexts = false, lacks_replies = false;

	for (size_t i = 0; i < file->count; i++) {
		struct qp_process *process = qp_scan_process(scan, file->processes[i]);
		int err = 0;

		process->reported = true;
		if (!MOVE(process->left_out, true) && !scan->contexts_first)
			err = qp_scan_read_contexts(scan, process->id);
		if (err)
			return err;
		for (size_t j = 0; j < BUF_COUNT(&scan->qps, struct listed_qp); j++) {
			if (qp_scan_get_row(scan, j)->process &&
			    qp_scan_get_row(scan, j)->process != process->id)
				continue;
			has_contexts |= qp_scan_get_qp(scan, j)->exact != nullptr;
			lacks_replies |= qp_scan_get_qp(scan, j)->selected;
		}
	}
	if (lacks_replies || listing->mirrors_rdma)
		diag_report(listing->diag, DIAG_INCOMPLETE, "%s: left out process %u%s: %s%s",
			    listing->row.device->name, file->processes[0],
			    has_contexts ? ", except for the raw dumps of its QPs" : "",
			    OWNER_UNSTABLE_TEXT,
			    listing->mirrors_rdma && host_is_direct(listing->host) ?
				    "; try again later, or accept that with --force" :
				    "");
	return 0;
}

int qp_scan_query(struct qp_scan *scan, const struct uverbs_file *file, bool expected)
{
	struct listing *listing = scan->listing;
	CLEANUP(buf_free) struct buf fact = {};
	int err = -ESRCH;

	/* Try each process that shares the file, since one may have exited or may refuse. */
	for (size_t i = 0; i < file->count && (err == -ESRCH || err == -EPERM); i++) {
		const struct qp_query query = build_query(scan, file, i);

		err = uverbs_query_qps(listing->host, &query, &fact);
	}
	if (!err)
		return add_responses(scan, file, &fact);
	if (host_is_fatal(listing->host, err))
		return err;
	if (err == OWNER_UNSTABLE)
		return leave_out_file(scan, file);
	if (err != -ESRCH && (expected || err != -ENODATA))
		report_unqueried(scan, file, &listing->diag->cause, listing->diag->error);
	return 0;
}
