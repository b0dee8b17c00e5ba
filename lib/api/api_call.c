// SPDX-License-Identifier: MIT
/* The diagnostics, the query and the visitor of one call of a public function. */
#include <stdio.h>

#include "api/handle.h"

static constexpr unsigned int LISTING_FLAGS = RDMATOOL_DRIVER_DETAILS | RDMATOOL_DECODE;

int api_record_failure(struct rdmatool *handle, int result)
{
	if (result < 0)
		handle->failure = result;
	return result;
}

int api_check_idle(struct rdmatool *handle, const char *function)
{
	if (!handle->visited)
		return handle->open_error;
	diag_set(&handle->session.diag, true, "%s() cannot be called from a visitor", function);
	return api_record_failure(handle, -EBUSY);
}

static void handle_diagnostic(enum diag_severity severity, const struct error_cause *cause,
			      const char *message, void *data)
{
	struct api_call *call = data;
	const struct rdmatool *handle = call->handle;
	bool is_missing = severity == DIAG_INCOMPLETE;
	char *first = is_missing ? call->missing : call->warning;

	if (!first[0])
		snprintf(first, DIAG_LENGTH, "%s", message);
	if (handle->handler)
		handle->handler(is_missing ? RDMATOOL_SEVERITY_INCOMPLETE :
					     RDMATOOL_SEVERITY_WARNING,
				message, handle->handler_data);
}

int api_call_begin(struct api_call *call, struct rdmatool *handle)
{
	const struct buf *stored = &handle->open_diagnostics;
	struct diag *diag = &handle->session.diag;

	*call = (struct api_call){ .handle = handle };
	/* This may run within another listing's visitor, which must not get these diagnostics. */
	diag_enter(&call->scope, diag, handle_diagnostic, call);
	if (handle->open_error || handle->visited)
		return handle->open_error;
	for (size_t at = 0; at < stored->length; at += strlen(stored->data + at + 1) + 2)
		diag_report(diag, (enum diag_severity)stored->data[at], "%s",
			    stored->data + at + 1);
	return 0;
}

int api_call_build_query(struct api_call *call, struct host *host, const struct object *object,
			 const char *const *filters, unsigned int flags)
{
	int err;

	if (flags & ~LISTING_FLAGS)
		return diag_usage(host->diag, "the flags %#x are unknown to this librdmatool",
				  flags & ~LISTING_FLAGS);
	if (object->endless && call->handle->session.host->netns_choice)
		return diag_usage(
			host->diag,
			"%s works only in the caller's network namespace; undo rdmatool_set_netns()",
			object->name);
	err = query_new(&call->query, host, object);
	if (!err && flags & RDMATOOL_DECODE && object_find_parameter(object, "decode"))
		err = query_set(call->query, "decode", "");
	if (err)
		return err;
	query_set_level(call->query, flags & RDMATOOL_DRIVER_DETAILS ? LEVEL_DRIVER : LEVEL_ALWAYS);
	for (; !err && filters && filters[0]; filters += 2) {
		if (!filters[1])
			return diag_usage(host->diag, "the filter '%s' needs a value", filters[0]);
		err = query_add_pair(call->query, filters[0], filters[1]);
	}
	return err;
}

/* A visitor that returns the error of one of our functions keeps its message. */
const char *api_get_visitor_error(const struct rdmatool *handle, int err)
{
	return err == handle->failure ? handle->session.diag.error : strerror(-err);
}

static int visit_row(struct row *row, void *data)
{
	struct api_call *call = data;
	struct rdmatool *handle = call->handle;
	struct host *outer = handle->visited;

	handle->failure = 0;
	handle->visited = row->listing->host;
	call->visit_result =
		call->visit(&(struct rdmatool_row){ handle, call->query, row }, call->data);
	handle->visited = outer;
	if (call->visit_result < 0)
		snprintf(call->failure, sizeof(call->failure), "%s",
			 api_get_visitor_error(handle, call->visit_result));
	return call->visit_result ? ROW_STOP : 0;
}

int api_call_visit_rows(struct api_call *call, rdmatool_row_fn *visit, void *data)
{
	call->visit = visit;
	call->data = data;

	int err = query_each(call->query, visit_row, call);
	if (err || call->visit_result >= 0)
		return err;
	return diag_fail(&call->handle->session.diag, call->visit_result,
			 "the listing of %s was stopped: %s", query_get_object(call->query)->name,
			 call->failure);
}

int api_call_end(struct api_call *call, int err)
{
	query_free(call->query);

	bool is_incomplete = diag_leave(&call->scope);
	if (err)
		return api_record_failure(call->handle, err);
	diag_set(&call->handle->session.diag, false, "%s",
		 is_incomplete ? call->missing : call->warning);
	return is_incomplete ? RDMATOOL_INCOMPLETE : 0;
}
