// SPDX-License-Identifier: MIT
/* The public functions that give rows: listings, explain, diagnose and events. */
#include "api/catalog.h"
#include "api/handle.h"
#include "views/diagnose/diagnose.h"
#include "views/explain/paths.h"
#include "views/monitor/stream.h"

static struct host *get_current_host(const struct rdmatool *handle)
{
	return handle->visited ?: handle->session.host;
}

static size_t count_strings(const char *const *strings)
{
	size_t count = 0;

	while (strings && strings[count])
		count++;
	return count;
}

int rdmatool_list(struct rdmatool *handle, const char *object, const char *const *filters,
		  unsigned int flags, rdmatool_row_fn *visit, void *data)
{
	struct api_call call;
	int err = api_call_begin(&call, handle);
	const struct object *found = err ? nullptr : catalog_find(object, &handle->session.diag);

	if (!found)
		return api_call_end(&call, err ?: -EINVAL);
	err = api_call_build_query(&call, get_current_host(handle), found, filters, flags);
	return api_call_end(&call, err ?: api_call_visit_rows(&call, visit, data));
}

int rdmatool_explain(struct rdmatool *handle, const char *const *paths, const char *const *filters,
		     rdmatool_row_fn *visit, void *data)
{
	const struct explain_paths logs = { paths, count_strings(paths) };
	struct api_call call;
	int err = api_call_begin(&call, handle);

	if (!err && !logs.count)
		err = diag_usage(&handle->session.diag, "%s(): paths names no log", __func__);
	err = err   ?:
		      api_call_build_query(&call, get_current_host(handle), &explain_object,
					   filters, 0);
	if (err)
		return api_call_end(&call, err);
	query_set_results(call.query, (struct view_results){ .explain_paths = &logs });
	return api_call_end(&call, api_call_visit_rows(&call, visit, data));
}

/* Gives a host without facts, whose list is to hold the captures at the paths. */
static int new_host_for_paths(const struct rdmatool *handle, struct host **ret_host)
{
	const struct host *original = handle->session.host;
	struct session session = { .host = host_new(original->diag) };

	*ret_host = session.host;
	if (!session.host)
		return diag_no_memory(original->diag);
	if (host_is_replay(original))
		return diag_usage(
			original->diag,
			"rdmatool_diagnose(): name the captures either in paths or when opening the handle, not both");
	return session_copy_netns(&session, &handle->session);
}

int rdmatool_diagnose(struct rdmatool *handle, const char *const *paths, const char *const *filters,
		      rdmatool_row_fn *visit, void *data, enum rdmatool_outcome *outcome)
{
	struct diagnose_request request = {};
	size_t path_count = count_strings(paths);
	struct host *own_host = nullptr;
	struct api_call call;
	int err = api_call_begin(&call, handle);

	if (!err && path_count)
		err = new_host_for_paths(handle, &own_host);
	err = err   ?:
		      api_call_build_query(&call, own_host ?: get_current_host(handle),
					   &diagnose_object, filters, 0);
	if (!err && own_host)
		err = diagnose_read_paths(own_host, paths, path_count, &request.logs);
	if (!err) {
		query_set_results(call.query, (struct view_results){ .diagnose = &request });
		err = api_call_visit_rows(&call, visit, data);
	}

	int result = api_call_end(&call, err);
	diagnose_logs_free_p(&request.logs);
	host_free(own_host);
	if (outcome && request.fault)
		*outcome = RDMATOOL_OUTCOME_FAULT;
	else if (outcome)
		*outcome = result || request.inconclusive ? RDMATOOL_OUTCOME_INCONCLUSIVE :
							    RDMATOOL_OUTCOME_NO_FAULT;
	return result;
}

struct event_visitor {
	rdmatool_event_fn *visit;
	void *data;
};

/* A poll that stopped half way would lose the rest of its changes, so this never stops one. */
static int visit_event(struct rdmatool_row *row, void *data)
{
	const struct event_visitor *visitor = data;

	if (visitor->visit)
		visitor->visit(row, visitor->data);
	return 0;
}

/* The query outlives the caller's strings. */
static const char *const *copy_strings(struct arena *arena, const char *const *strings)
{
	size_t count = count_strings(strings);
	const char **copy = arena_alloc(arena, (count + 1) * sizeof(const char *));

	for (size_t i = 0; copy && i < count; i++)
		copy[i] = arena_string(arena, strings[i]);
	return arena->failed ? nullptr : copy;
}

static int start_events(struct api_call *call, const char *const *filters)
{
	struct rdmatool *handle = call->handle;
	struct host *host = handle->session.host;

	if (host_is_replay(host))
		return diag_usage(host->diag, "a capture contains no events");
	handle->stream = monitor_stream_new();
	filters = copy_strings(&handle->event_filters, filters);
	if (!handle->stream || !filters)
		return diag_no_memory(host->diag);

	int err = api_call_build_query(call, host, monitor_stream_get_object(handle->stream),
				       filters, 0);
	return err ?: api_call_visit_rows(call, visit_event, &(struct event_visitor){});
}

int rdmatool_open_events(struct rdmatool *handle, const char *const *filters, int *fd)
{
	struct api_call call;
	int err = api_call_begin(&call, handle) ?: api_check_idle(handle, __func__);

	*fd = -1;
	if (!err && handle->events)
		err = diag_fail(&handle->session.diag, -EALREADY, "%s() was called already",
				__func__);
	if (err)
		return api_call_end(&call, err);
	err = start_events(&call, filters);
	if (err) {
		query_free(MOVE(call.query, nullptr));
		monitor_stream_free(MOVE(handle->stream, nullptr));
		arena_free(&handle->event_filters);
	} else {
		handle->events = MOVE(call.query, nullptr);
		*fd = monitor_stream_get_fd(handle->stream);
	}
	return api_call_end(&call, err);
}

int rdmatool_read_events(struct rdmatool *handle, rdmatool_event_fn *visit, void *data)
{
	struct api_call call;
	int err = api_call_begin(&call, handle) ?: api_check_idle(handle, __func__);

	if (!err && !handle->events)
		err = diag_usage(&handle->session.diag, "%s() needs rdmatool_open_events() first",
				 __func__);
	call.query = handle->events;
	err = err   ?:
		      api_call_visit_rows(&call, visit_event,
					  &(struct event_visitor){ visit, data });
	call.query = nullptr;
	return api_call_end(&call, err);
}
