// SPDX-License-Identifier: MIT
#include "listing/query/for_each_row.h"

#include "base/cleanup.h"
#include "host/host.h"
#include "listing/query/query.h"

DEFINE_POINTER_CLEANUP(struct query *, query_free)

static int run_request(struct host *host, const struct row_request *request, row_fn *visit,
		       void *data)
{
	CLEANUP(query_free_p) struct query *query = nullptr;
	int err = request->within ? query_new_within(&query, request->within, request->object) :
				    query_new(&query, host, request->object);

	for (const char *const *filter = request->filters; !err && filter && *filter; filter += 2)
		err = query_where(query, filter[0], filter[1]);
	return err ?: query_each(query, visit, data);
}

int query_for_each_row(struct host *host, struct row_request request, row_fn *visit, void *data)
{
	struct diag_scope scope;
	int err;

	if (request.errors != ERRORS_IGNORED) {
		err = run_request(host, &request, visit, data);
		return err && request.errors == ERRORS_REPORTED ? host_tolerate(host, err) : err;
	}
	diag_enter(&scope, host->diag, nullptr, nullptr);
	err = run_request(host, &request, visit, data);
	if (request.incomplete && (err || host->diag->missing))
		*request.incomplete = true;
	if (err && host_is_fatal(host, err)) {
		diag_leave(&scope);
		return err;
	}
	diag_discard(&scope);
	return 0;
}
