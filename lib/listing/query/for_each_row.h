/* SPDX-License-Identifier: MIT */
/* Lists another object's rows in one call, for views. */
#ifndef LISTING_QUERY_FOR_EACH_ROW_H
#define LISTING_QUERY_FOR_EACH_ROW_H

#include "listing/object.h"

struct host;

/* What becomes of an error that is not fatal, such as one unreadable device's. */
enum error_policy {
	ERRORS_RETURNED,
	ERRORS_REPORTED, /* It becomes a diagnostic of missing data. */
	ERRORS_IGNORED,	 /* It is dropped, and so is every diagnostic. */
};

struct row_request {
	const struct object *object;
	const struct listing *within; /* If set, its choice of devices and ports applies. */
	const char *const *filters;   /* Optional, from FILTERS(). */
	enum error_policy errors;
	bool *incomplete; /* If set, it becomes true if ERRORS_IGNORED hid that rows are missing. */
};

/* A field's name, its values, the next field's name, and so on. A null name ends the list. */
#define FILTERS(...) ((const char *const[]){ __VA_ARGS__, nullptr })

[[nodiscard]] int query_for_each_row(struct host *host, struct row_request request, row_fn *visit,
				     void *data);

#endif
