/* SPDX-License-Identifier: MIT */
/*
 * A query lists one object, with filters. Building it reads nothing, and it can be run many times.
 *
 * query_each() gives whole rows, for code. query_set_shape() and query_run() give chosen, sorted or
 * counted cells, for outputs.
 */
#ifndef LISTING_QUERY_QUERY_H
#define LISTING_QUERY_QUERY_H

#include "listing/object.h"

struct host;
struct query;

/* Free *@result even if this fails. */
[[nodiscard]] int query_new(struct query **result, struct host *host, const struct object *object);
void query_free(struct query *query);

/* For a view: a query that is limited to the devices and ports that @outer selects. */
[[nodiscard]] int query_new_within(struct query **query, const struct listing *outer,
				   const struct object *object);

const struct object *query_get_object(const struct query *query);

/* Whether @query has several hosts, and the name of the one that it is listing, or NULL. */
bool query_has_several_hosts(const struct query *query);
const char *query_get_host_name(const struct query *query);

[[nodiscard]] int query_where(struct query *query, const char *name, const char *values);

/* Selects @device by its index, and one port unless @port is negative. @device must outlast it. */
[[nodiscard]] int query_where_device(struct query *query, const struct device *device,
				     int64_t port);

/* Whether the filters so far admit a device of that name. */
bool query_admits(const struct query *query, const char *device);

/* As query_where(), unless @name is a keyword among the object's parameters: then it sets that. */
[[nodiscard]] int query_add_pair(struct query *query, const char *name, const char *values);

/* The field that a filter of this name or alias is on, or NULL. Entries of maps are not known. */
const struct field *query_find_filter_field(const struct query *query, const char *name);

/*
 * The level that the user requested. Below LEVEL_DRIVER, driver QPs are left out as in iproute2.
 * A view does not call this for its own queries. They include driver QPs, and the attributes of a
 * QP that its driver does not fill are absent in them.
 */
void query_set_level(struct query *query, enum level level);

/* Sets a parameter that the object declares. @value is borrowed. */
[[nodiscard]] int query_set(struct query *query, const char *name, const char *value);

/* Requests results other than rows, which cover every host even after ROW_STOP. */
void query_set_results(struct query *query, struct view_results results);

/* For row_get_value() on this query's rows. NULL, and a usage error, if there is no such field. */
const struct field *query_find_field(struct query *query, const char *name);

/* Each field that the rows have, from 0, then NULL. */
const struct field *query_get_field_at(const struct query *query, size_t index);

/* Calls @visit for each row that passes the filters. ROW_STOP becomes 0. */
[[nodiscard]] int query_each(struct query *query, row_fn *visit, void *data);

/* How rows are presented. All members are optional. The strings are the options' arguments. */
struct shape {
	const char *fields, *sort, *count_by;
	bool limited;
	uint64_t limit;
	bool json;     /* Choose fields as JSON has them. */
	bool flat;     /* Give each entry of a map a column, which buffers all rows. */
	bool terminal; /* A person reads the rows as a table. */
	bool repeated; /* The query runs periodically, so each row starts with the time. */
};

struct columns {
	const struct field *const *fields;
	size_t count;
	bool stock; /* The object's default columns, perhaps with additions. */
};

/* .begin comes once, before the first row or else when the listing has succeeded. */
struct receiver {
	int (*begin)(const struct columns *columns, void *data);
	int (*row)(const struct value *cells, void *data);
	void *data;
};

/* Call once, after the level is set. */
[[nodiscard]] int query_set_shape(struct query *query, const struct shape *shape);
[[nodiscard]] int query_run(struct query *query, const struct receiver *receiver);

#endif
