/* SPDX-License-Identifier: MIT */
/* What the files of the public functions share. */
#ifndef API_HANDLE_H
#define API_HANDLE_H

#include "listing/listing.h"
#include "listing/query/query.h"
#include "listing/query/session.h"
#include "rdmatool/rdmatool.h"

struct rdmatool {
	struct session session;
	/* The host of the row that is being visited. Listings within the visitor use it too. */
	struct host *visited;
	int open_error; /* If rdmatool_open() failed, the handle must not list the wrong host. */
	int failure;	/* The result of the last call that failed during this row's visit. */
	rdmatool_diagnostic_fn *handler;
	void *handler_data;
	/* From opening the captures. Each is a byte for the severity, and then a string. */
	struct buf open_diagnostics;
	/* Set by rdmatool_open_events(). */
	struct monitor_stream *stream;
	struct query *events;
	struct arena event_filters;
};

/* A row of a listing, or an item of one of its lists or maps. */
struct rdmatool_row {
	struct rdmatool *handle;
	struct query *query;
	struct row *row;
	const struct value *item; /* If set, the only fields are "key" and "value". */
	struct value key;
};

/* One call of a public function that reads a host. */
struct api_call {
	struct rdmatool *handle;
	struct query *query;
	struct diag_scope scope;
	rdmatool_row_fn *visit;
	void *data;
	int visit_result;	   /* What @visit last returned. */
	char failure[DIAG_LENGTH]; /* The message, if that result is negative. */
	char missing[DIAG_LENGTH]; /* The first DIAG_INCOMPLETE. */
	char warning[DIAG_LENGTH]; /* The first DIAG_WARNING. */
};

/* Returns @result, and remembers a failure so that a visitor can return it with its message. */
int api_record_failure(struct rdmatool *handle, int result);

/* Fails if the handle did not open, or if @function was called from a visitor. */
[[nodiscard]] int api_check_idle(struct rdmatool *handle, const char *function);

/* Returns the error of rdmatool_open(), if any. Call api_call_end() in any case. */
[[nodiscard]] int api_call_begin(struct api_call *call, struct rdmatool *handle);

/* Sets call->query. */
[[nodiscard]] int api_call_build_query(struct api_call *call, struct host *host,
				       const struct object *object, const char *const *filters,
				       unsigned int flags);
[[nodiscard]] int api_call_visit_rows(struct api_call *call, rdmatool_row_fn *visit, void *data);

/* Frees call->query, sets the handle's message, and returns the public function's result. */
int api_call_end(struct api_call *call, int err);

/* The message of a visitor that has returned the negative errno @err. */
const char *api_get_visitor_error(const struct rdmatool *handle, int err);

#endif
