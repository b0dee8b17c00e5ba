// SPDX-License-Identifier: MIT
/* Produces "devx-qps": watches each file, finds its records, and queries each QP once. */
#include "source/uverbs/devx_fact.h"

#include "base/map.h"
#include "source/fact_types.h"
#include "source/uverbs/records.h"
#include "source/uverbs/watch.h"

/* What a snapshot knows of one file. */
struct file_state {
	struct borrowed_fd file;
	struct file_watch *watch;
	struct buf records; /* Of struct object_record. */
	uint64_t search_time;
	bool confirmed; /* The records were searched again for those that the kernel rejected. */
	int err;
};

static void release_states(void *states)
{
	struct file_state *state;

	for (size_t cursor = 0; (state = map_next(states, &cursor));)
		buf_free(&state->records);
	map_free(states);
}

static const struct cache_kind states_kind = { sizeof(struct map), release_states };

struct devx_file *devx_fact_next(const struct buf *fact, size_t *offset)
{
	size_t rest = fact->length - *offset;

	if (rest < sizeof(struct devx_file))
		return nullptr;

	struct devx_file *file = (void *)(fact->data + *offset);
	if (file->qp_count > (rest - sizeof(*file)) / sizeof(struct devx_qp))
		return nullptr;
	*offset += sizeof(*file) + file->qp_count * sizeof(struct devx_qp);
	return file;
}

/* .count struct qp_reply follow it, in which only the handle and the lqpn are set. */
struct query_request {
	struct borrowed_fd file;
	struct change_guard guard;
	size_t count;
};

/* Fills a struct devx_qp for each requested QP, or ends at the first sign of a change. */
static ssize_t run_queries(const struct blocking_call *call, struct borrowed_fd *borrowed)
{
	const struct query_request *request = call->in;
	const struct qp_reply *requested = (const void *)(request + 1);
	struct change_guard guard = request->guard;
	struct devx_qp *qps = call->out;

	/*
	 * A teardown starts at either end. An owner that was waiting for a CPU runs during the
	 * first queries, so these are of the middle, and the guard notices it before they reach an
	 * end.
	 */
	for (size_t done = 0; done < request->count; done++) {
		size_t i = (done + request->count / 2) % request->count;
		struct devx_qp *qp = &qps[i];
		int err = guard_check(&guard, borrowed);

		if (err)
			return err;
		*qp = (struct devx_qp){ requested[i] };
		err = borrowed_query_context(borrowed, qp->reply.handle,
					     qp_reply_get_lqpn(&qp->reply), qp->context);
		if (guard.enabled && (err == -EBUSY || err == -ENOENT))
			return OWNER_UNSTABLE;
		qp->reply.error = (uint32_t)-err;
		qp->time = clock_get_monotonic();
		blocking_report_progress(call);
	}
	return (ssize_t)(request->count * sizeof(*qps));
}

/* Queries the QPs that @input lists after its struct query_request, and appends those that reply.
 */
static int run_request(struct host *host, const struct devx_request *request,
		       struct file_state *state, struct buf *input, struct buf *out)
{
	size_t count = (input->length - sizeof(struct query_request)) / sizeof(struct qp_reply);
	CLEANUP(arena_free) struct arena arena = {};
	struct devx_qp *qps = arena_alloc(&arena, count * sizeof(*qps));
	bool roce = device_is_roce(request->device);
	int failure = 0;

	if (!qps || input->failed)
		return host_fail_no_memory(host);
	BUF_ITEMS(input, struct query_request)->count = count;

	ssize_t length = borrowed_call(host, request->device, run_queries,
				       (struct blocking_call){ .in = input->data,
							       .in_size = input->length,
							       .out = qps,
							       .out_size = count * sizeof(*qps) });
	if (length < 0)
		return (int)length;
	for (struct devx_qp *qp = qps; qp < qps + count; qp++) {
		if (!qp->reply.error) {
			qp->details = qp_reply_parse_context(&qp->reply, request->devx, qp->context,
							     roce);
			buf_add(out, qp, sizeof(*qp));
		} else if (qp->reply.error == EINVAL) {
			struct object_record *record = records_find(
				BUF_ITEMS(&state->records, struct object_record),
				BUF_COUNT(&state->records, struct object_record), qp->reply.handle);

			record->kind = RECORD_MISSING;
			record->rejected_lqpn = record->lqpn;
		} else {
			failure = -(int)qp->reply.error;
		}
	}
	return failure;
}

/* With @only_replaced, queries only the QPs whose first record the kernel rejected. */
static int query_records(struct host *host, const struct devx_request *request,
			 struct file_state *state, bool only_replaced, struct buf *out)
{
	const struct object_record *records = BUF_ITEMS(&state->records, struct object_record);
	struct query_request header = { state->file };
	CLEANUP(buf_free) struct buf input = {};

	if (!request->force)
		header.guard = watch_get_guard(state->watch);
	buf_add(&input, &header, sizeof(header));
	for (size_t i = 0; i < BUF_COUNT(&state->records, struct object_record); i++) {
		struct qp_reply reply = { records[i].handle };

		if (records[i].kind != RECORD_QP || (only_replaced && !records[i].rejected_lqpn) ||
		    (request->one && records[i].lqpn != request->lqpn))
			continue;
		qp_reply_set_lqpn(&reply, records[i].lqpn);
		buf_add(&input, &reply, sizeof(reply));
	}
	if (input.failed)
		return host_fail_no_memory(host);
	return input.length > sizeof(header) ? run_request(host, request, state, &input, out) : 0;
}

static bool has_rejected_record(const struct file_state *state)
{
	const struct object_record *records = BUF_ITEMS(&state->records, struct object_record);

	for (size_t i = 0; i < BUF_COUNT(&state->records, struct object_record); i++)
		if (records[i].rejected_lqpn)
			return true;
	return false;
}

/* Allocators other than glibc's leave a freed record intact, and its handle may have been reused.
 */
static int query_file(struct host *host, const struct devx_request *request,
		      struct file_state *state, struct buf *out)
{
	int err = query_records(host, request, state, false, out);

	if (err || MOVE(state->confirmed, true) || !has_rejected_record(state))
		return err;
	return records_search(host, &state->file, &request->devx->record, &state->records) ?:
		       query_records(host, request, state, true, out);
}

/* A search for the records of objects that are gone would be long, so half of the watch is first.
 */
static int search_file(struct host *host, const struct devx_request *request,
		       struct file_state *state)
{
	int err = 0;

	if (!request->force)
		err = watch_wait_until(host, state->watch, state->watch->since + STABLE_PERIOD / 2);
	if (!err)
		err = records_list(host, request->device, &state->file, request->devx->object, &state->records) ?:
			      records_search(host, &state->file, &request->devx->record,
					     &state->records);
	state->search_time = clock_get_monotonic();
	return err;
}

/* An object that replaced the newest one has the same handle and position, but another record. */
static int wait_until_stable(struct host *host, const struct devx_request *request,
			     struct file_state *state)
{
	const struct object_record *records = BUF_ITEMS(&state->records, struct object_record);
	int err = watch_wait_until(host, state->watch, state->search_time + STABLE_PERIOD / 2);

	for (size_t i = 0; !err && i < BUF_COUNT(&state->records, struct object_record); i++) {
		if (!records[i].is_newest || records[i].kind == RECORD_MISSING)
			continue;

		int unchanged = record_is_unchanged(host, &state->file, &request->devx->record,
						    &records[i]);
		return unchanged < 0 ? unchanged : unchanged ? 0 : OWNER_UNSTABLE;
	}
	return err;
}

static int add_file(struct host *host, const struct devx_request *request, struct file_state *state,
		    struct buf *out)
{
	const struct object_record *records;
	struct devx_file file = { state->file.pid };
	size_t start = out->length;

	buf_add(out, &file, sizeof(file));
	if (!state->err && !request->force)
		state->err = wait_until_stable(host, request, state);

	int err = state->err ?: query_file(host, request, state, out);
	if (out->failed)
		return host_fail_no_memory(host);
	if (err && host_is_fatal(host, err))
		return err;
	if (err == -ESRCH) {
		out->length = start;
		return 0;
	}
	if (err == OWNER_UNSTABLE)
		state->err = err;
	file.error = (uint32_t)-err;
	file.object_count = state->watch ? state->watch->handles.devx_count : 0;
	file.qp_count = (uint32_t)((out->length - start - sizeof(file)) / sizeof(struct devx_qp));
	records = BUF_ITEMS(&state->records, struct object_record);
	for (size_t i = 0; i < BUF_COUNT(&state->records, struct object_record); i++)
		file.other_count += records[i].kind == RECORD_OTHER;
	memcpy(out->data + start, &file, sizeof(file));
	return 0;
}

/* Appends to @selected the state of each file that has DEVX objects, or may have. */
static int start_watches(struct host *host, const struct devx_request *request,
			 struct buf *selected)
{
	struct map *states = snapshot_get_cache(host, &states_kind);

	for (size_t i = 0; states && i < request->target_count; i++) {
		const struct devx_target *target = &request->targets[i];
		const uint32_t key[] = { request->device->index, target->pid, target->descriptor };
		bool added = false;
		struct file_state *state =
			request->later_sample ?
				map_find(states, key, sizeof(key)) :
				map_add(states, key, sizeof(key), sizeof(*state), &added);

		if (added) {
			state->file = (struct borrowed_fd){ target->pid, target->descriptor,
							    request->node, request->devx };
			state->err = target->err ?:
						   watch_start(host, request->device, &state->file,
							       &state->watch);
		}
		if (state && (!state->watch || state->watch->handles.devx_count))
			buf_add(selected, (const void *)&state, sizeof(struct file_state *));
	}
	return selected->failed ? host_fail_no_memory(host) : host_get_fatal_error(host);
}

static int produce_qps(struct host *host, const void *argument, const struct sink *sink)
{
	const struct devx_request *request = argument;
	CLEANUP(buf_free) struct buf selected = {}, out = {};
	int err = start_watches(host, request, &selected);
	struct file_state **states = BUF_ITEMS(&selected, struct file_state *);
	size_t count = BUF_COUNT(&selected, struct file_state *);

	for (size_t i = 0; !err && i < count; i++)
		if (!states[i]->err && !states[i]->search_time)
			states[i]->err = search_file(host, request, states[i]);
	for (size_t i = 0; !err && i < count; i++)
		err = add_file(host, request, states[i], &out);
	return err ?: sink->write(out.data, out.length, sink->data);
}

const struct fact_type devx_qps_fact = {
	.key = "devx-qps <number> <number>",
	.form = FORM_DEVX_QPS,
	.produce = produce_qps,
};
