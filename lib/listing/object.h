/* SPDX-License-Identifier: MIT */
/* A kind of thing that can be listed: a table of fields, and a way to make rows. */
#ifndef LISTING_OBJECT_H
#define LISTING_OBJECT_H

#include "model/row.h"

/* From a row_fn: stop the listing. From .finish: leave this row out. */
#define ROW_STOP 1
#define ROW_DROP 2

/* The length of an implicit ODP MR, which covers the whole address space and pins none of it. */
#define IMPLICIT_MR_LENGTH UINT64_MAX

/* Returns 0 for the next row, ROW_STOP, or a negative errno with the diag set. */
typedef int row_fn(struct row *row, void *data);

/* Fills listing->row and calls listing_emit() for each row. */
typedef int list_fn(struct listing *listing);

/* Which captures include an object. Capturing is listing it with every field. */
enum captured {
	CAPTURED_NEVER, /* Other objects read all its facts, or it needs a live host. */
	CAPTURED_ALWAYS,
	CAPTURED_RAW,	/* With capture --raw. */
	CAPTURED_QUERY, /* With capture --query. */
};

/* An argument that an object takes, as opposed to a filter on its rows. */
struct parameter {
	const char *name;
	/* Describes the value, if users write NAME VALUE among the filters. Else code sets it. */
	const char *keyword;
};

#define PARAMETERS(...) .parameters = ((const struct parameter[]){ __VA_ARGS__, { 0 } })

/* Where views deliver results other than rows. The views' headers define the types. */
struct view_results {
	const struct compare_result *compare;
	const struct conn_listener *conn;
	struct diagnose_request *diagnose;
	const struct doctor_result *doctor;
	const struct doctor_listener *doctor_listener;
	const struct gid_pick_listener *gid_pick;
	const struct probe_listener *probe;
	const struct qp_dump_listener *qp_dump;
	const struct explain_paths *explain_paths;
};

struct object {
	const char *name;
	const char *help;
	const struct field *fields;
	const struct object *extends; /* Its fields are inherited, and shown only on request. */
	const char *shows;	      /* Inherited fields that are shown first by default. */

	/* Set one. The last two run under listing_each_device() and listing_each_port(). */
	list_fn *list, *list_device, *list_port;
	/* Optional, for a row that has passed the filters. Returns 0, ROW_DROP or an error. */
	list_fn *finish;
	const struct table *table; /* For list_device_resources(). */

	const struct parameter *parameters; /* Optional. Ends with a row that has no name. */
	bool as_text;			    /* The default format is text, not a table. */
	bool details_read_more; /* -dd reads other facts, so a capture lists both levels. */
	bool endless;		/* Lists events until its visitor stops it. */
	bool host_independent;	/* Listed once, not per host, and without the field "host". */
	enum captured captured;
};

/* NULL if the object has none of that name. */
const struct parameter *object_find_parameter(const struct object *object, const char *name);

#endif
