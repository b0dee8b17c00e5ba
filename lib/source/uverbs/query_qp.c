// SPDX-License-Identifier: MIT
#include "source/uverbs/query_qp.h"

#include "base/cleanup.h"
#include "source/fact_types.h"
#include "source/nldev/restrack/table.h"
#include "source/uverbs/records.h"

static constexpr unsigned int PAUSE_MICROSECONDS = 5000;
/* For all the QPs of a descriptor. */
static constexpr unsigned int PAUSES_MAX = 100;

struct handle_tie {
	uint32_t handle;
	struct qp_tie qp;
};

/* The input of the I/O worker. */
struct verb_request {
	struct borrowed_fd file;
	const struct query_qp *table;
	unsigned int conditions;
	bool maybe_srq, roce, only_ties;
	struct change_guard guard;
	size_t tie_count;
	struct handle_tie ties[]; /* Sorted by handle. */
};

/* The result of the I/O worker. */
struct query_result {
	int listing_error;
	struct qp_reply replies[];
};

static void query_with_mask(const struct borrowed_fd *borrowed, uint32_t mask,
			    struct qp_reply *reply)
{
	struct ib_uverbs_query_qp request = { .qp_handle = reply->handle,
					      .attr_mask = mask | QP_MASK_STATE };
	const struct ib_uverbs_attr arguments[] = {
		IOCTL_VALUE(UVERBS_ATTR_WRITE_CMD, sizeof(uint64_t), IB_USER_VERBS_CMD_QUERY_QP),
		IOCTL_POINTER(UVERBS_ATTR_CORE_IN, sizeof(request), &request),
		IOCTL_POINTER(UVERBS_ATTR_CORE_OUT, sizeof(reply->response), &reply->response),
	};

	reply->error = (uint32_t)-borrowed_invoke(borrowed, UVERBS_OBJECT_DEVICE,
						  UVERBS_METHOD_INVOKE_WRITE, arguments);
}

static void query_with_retry(const struct query_qp *table, const struct borrowed_fd *borrowed,
			     struct qp_reply *reply)
{
	query_with_mask(borrowed, table->mask, reply);
	if (reply->error && reply->error == (uint32_t)table->retry.error) {
		query_with_mask(borrowed, table->retry.mask, reply);
		REPLY_MARKS(reply) = reply->error ? 0 : REPLY_RETRIED;
	}
}

static int compare_tie_handles(const void *handle, const void *tie)
{
	return COMPARE(*(const uint32_t *)handle, ((const struct handle_tie *)tie)->handle);
}

static struct qp_reply query_handle(const struct verb_request *request,
				    const struct borrowed_fd *borrowed, uint32_t handle)
{
	const struct handle_tie *tie = bsearch(&handle, request->ties, request->tie_count,
					       sizeof(*tie), compare_tie_handles);
	struct qp_reply reply = { handle };
	uint8_t context[DEVX_CONTEXT_SIZE];
	bool is_tied = tie && !borrowed_query_context(borrowed, handle, tie->qp.lqpn, context);

	if (is_tied && !tie->qp.needs_verb)
		qp_reply_parse_context(&reply, borrowed->devx, context, request->roce);
	else
		query_with_retry(request->table, borrowed, &reply);
	if (is_tied && !reply.error)
		qp_reply_set_lqpn(&reply, tie->qp.lqpn);
	if (request->maybe_srq)
		REPLY_MARKS(&reply) |= REPLY_MAYBE_SRQ;
	qp_reply_blank(&reply, qp_reply_get_filled(&reply, request->table, request->conditions));
	return reply;
}

/*
 * EINVAL means that the driver refused, or that the handle was reused for a non-QP. Both lists are
 * in the order of creation, so each search starts where the last one ended.
 */
static int mark_refusals(struct borrowed_fd *borrowed, uint32_t *handles, struct qp_reply *replies,
			 size_t reply_count)
{
	uint32_t count = 0, at = 0;
	int err = borrowed_list_handles(borrowed, UVERBS_OBJECT_QP, handles, &count);

	for (size_t i = reply_count; !err && count && i--;) {
		if (replies[i].error != EINVAL)
			continue;
		for (uint32_t tried = 1; tried < count && handles[at] != replies[i].handle; tried++)
			at = (at + 1) % count;
		if (handles[at] == replies[i].handle)
			REPLY_MARKS(&replies[i]) |= REPLY_STILL_QP;
	}
	return err;
}

/* Returns the size of the result. */
static ssize_t query_all(const struct blocking_call *call, struct borrowed_fd *borrowed)
{
	const struct verb_request *request = call->in;
	struct change_guard guard = request->guard;
	struct query_result *result = call->out;
	uint32_t handles[QP_HANDLES_MAX], count = 0, done = 0;
	unsigned int pauses = 0;
	bool invalid = false;
	int err = 0;

	if (request->only_ties && request->tie_count)
		for (; count < request->tie_count; count++)
			handles[count] = request->ties[count].handle;
	else
		err = borrowed_list_handles(borrowed, UVERBS_OBJECT_QP, handles, &count);
	for (; !err && done < count; done++) {
		struct qp_reply *reply = &result->replies[done];

		err = guard_check(&guard, borrowed);
		if (err)
			break;
		*reply = query_handle(request, borrowed, handles[count - 1 - done]);
		if (guard.enabled && (reply->error == EBUSY || reply->error == ENOENT))
			err = OWNER_UNSTABLE;
		/* The QP is being destroyed. Wait, or its row could be matched to another reply. */
		for (; !err && reply->error == EBUSY && pauses < PAUSES_MAX; pauses++) {
			usleep(PAUSE_MICROSECONDS);
			blocking_report_progress(call);
			*reply = query_handle(request, borrowed, reply->handle);
		}
		invalid |= reply->error == EINVAL;
		blocking_report_progress(call);
	}
	result->listing_error =
		!err && invalid ? mark_refusals(borrowed, handles, result->replies, done) : err;
	return (ssize_t)(sizeof(*result) + done * sizeof(*result->replies));
}

/* The argument of query_qp_fact. */
struct reply_request {
	const struct qp_query *query;
	struct verb_request *verb; /* Without ties. */
};

static int find_qp(const struct attrs *row, void *data)
{
	uint32_t *missing_lqpn = data;
	uint64_t lqpn;

	if (attrs_get_number(row, NLDEV_RES_LQPN, &lqpn) && lqpn == *missing_lqpn)
		*missing_lqpn = 0;
	return 0;
}

/* A QP that replaced the newest one has the same handle and position, but another number. */
static int wait_until_stable(struct host *host, const struct qp_query *query,
			     struct verb_request *request)
{
	const struct table_read read = { &qp_table, query->device, .one = true,
					 .id = query->newest_lqpn };
	uint32_t missing_lqpn = query->newest_lqpn;
	struct file_watch *watch;
	int err = watch_start(host, query->device, &request->file, &watch) ?:
			  watch_wait_until(host, watch, watch->since + STABLE_PERIOD);

	if (err)
		return err;
	request->guard = watch_get_guard(watch);
	if (missing_lqpn)
		err = host_read_rows(host, &read, find_qp, &missing_lqpn);
	if (err)
		return host_is_fatal(host, err) ? err : 0;
	return missing_lqpn ? diag_fail(host->diag, OWNER_UNSTABLE, OWNER_UNSTABLE_TEXT) : 0;
}

static int compare_tie_lqpns(const void *lqpn, const void *tie)
{
	return COMPARE(*(const uint32_t *)lqpn, ((const struct qp_tie *)tie)->lqpn);
}

/* Appends a struct handle_tie for each requested QP. Without one, a reply is matched by its values.
 */
static int add_ties(struct host *host, const struct qp_query *query, const struct borrowed_fd *file,
		    struct buf *input)
{
	CLEANUP(buf_free) struct buf found = {};
	int err = records_list(host, query->device, file, UVERBS_OBJECT_QP, &found) ?:
			  records_search(host, file, &verbs_qp_record, &found);
	const struct object_record *records = BUF_ITEMS(&found, struct object_record);

	for (size_t i = 0; !err && i < BUF_COUNT(&found, struct object_record); i++) {
		const struct qp_tie *tie = bsearch(&records[i].lqpn, query->ties, query->tie_count,
						   sizeof(*tie), compare_tie_lqpns);

		if (tie && records[i].kind == RECORD_QP)
			buf_add(input, &(struct handle_tie){ records[i].handle, *tie },
				sizeof(struct handle_tie));
	}
	return err && host_is_fatal(host, err) ? err : 0;
}

static int produce_replies(struct host *host, const void *argument, const struct sink *sink)
{
	const size_t size = sizeof(struct query_result) + QP_HANDLES_MAX * sizeof(struct qp_reply);
	const struct reply_request *request = argument;
	const struct qp_query *query = request->query;
	CLEANUP(buf_free) struct buf output = {};
	struct query_result *result = (void *)buf_reserve(&output, size);
	CLEANUP(buf_free) struct buf input = {};
	int err = query->force ? 0 : wait_until_stable(host, query, request->verb);

	buf_add(&input, request->verb, sizeof(*request->verb));
	if (!err && query->tie_count && request->verb->file.devx)
		err = add_ties(host, query, &request->verb->file, &input);
	if (err)
		return err;
	if (!result || input.failed)
		return host_fail_no_memory(host);
	BUF_ITEMS(&input, struct verb_request)->tie_count =
		(input.length - sizeof(struct verb_request)) / sizeof(struct handle_tie);

	ssize_t length = borrowed_call(host, query->device, query_all,
				       (struct blocking_call){ .in = input.data,
							       .in_size = input.length,
							       .out = result,
							       .out_size = size });
	if (length < 0)
		return (int)length;
	if (result->listing_error == OWNER_UNSTABLE)
		return diag_fail(host->diag, OWNER_UNSTABLE, OWNER_UNSTABLE_TEXT);
	if (result->listing_error)
		return diag_fail(host->diag, result->listing_error, "cannot list its handles: %s",
				 strerror(-result->listing_error));
	if (length == sizeof(*result))
		return 0;
	return sink->write(result->replies, (size_t)length - sizeof(*result), sink->data);
}

const struct fact_type query_qp_fact = {
	.key = "query-qp <number> <number> <number>",
	.form = FORM_QP_REPLIES,
	.produce = produce_replies,
};

void uverbs_prepare_query(struct host *host, const struct qp_query *query)
{
	struct borrowed_fd file;
	struct file_watch *watch;

	/* The query meets any error again, and reports it. */
	if (!query->force && !host_is_replay(host) &&
	    !borrowed_init(&file, host, query->device, query->pid, query->descriptor))
		(void)watch_start(host, query->device, &file, &watch);
}

int uverbs_query_qps(struct host *host, const struct qp_query *query, struct buf *replies)
{
	const struct device *device = query->device;
	struct verb_request verb = { .table = device_get_query_qp_table(host, device),
				     .conditions = device_get_qp_conditions(device),
				     .roce = device_is_roce(device),
				     .only_ties = query->only_ties };
	struct reply_request request = { query, &verb };
	int err = borrowed_init(&verb.file, host, device, query->pid, query->descriptor);

	/* A reply is saved before its QP is known, and stale memory must not leave the host. */
	verb.maybe_srq = query->has_srq && host_is_recording(host) &&
			 query_qp_depends_on(verb.table, WHEN_SRQ);
	if (!err)
		err = host_read_fact(
			host,
			FACT(query_qp_fact, &request, device->index, query->pid, query->descriptor),
			replies);
	if (!err && replies->length % sizeof(struct qp_reply))
		return diag_fail(host->diag, -EBADMSG,
				 "the fact 'query-qp %u %u %u' ends in the middle of a reply",
				 device->index, query->pid, query->descriptor);
	return err;
}
