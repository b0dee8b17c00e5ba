/* SPDX-License-Identifier: MIT */
/* What the files of this directory share. */
#ifndef LISTING_QUERY_INTERNAL_H
#define LISTING_QUERY_INTERNAL_H

#include "base/map.h"
#include "listing/listing.h"
#include "listing/query/query.h"

#define QUERY_SORT_KEYS_MAX 16

struct field_list {
	const struct field *fields[ROW_FIELDS_MAX + QUERY_SORT_KEYS_MAX];
	size_t count;
};

struct query {
	struct listing listing;
	struct arena arena;
	bool unchecked_names; /* A name was assumed to be a map key, and may be mistyped. */

	struct shape shape;
	struct field_list cells; /* The columns, then the sort keys. */
	size_t column_count;
	bool descending[QUERY_SORT_KEYS_MAX];
	struct field_list groups; /* What rows are counted by. */
	const struct field *count;
	bool stock; /* As in struct columns. */

	/*
	 * The object's fields, those that it extends, and map entries requested by name. It is
	 * last, because query_new() leaves what follows the row's count uninitialized.
	 */
	struct field fields[ROW_FIELDS_MAX];
};

/* Gives the rows one more field. */
[[nodiscard]] int query_add_field(struct query *query, const struct field *field);

/* The word before the next comma, copied, or NULL at the end. It moves *@list on. */
const char *query_next_word(struct query *query, const char **list);

/* Fails for a name that was assumed to be a map key, if no row has such an entry. */
[[nodiscard]] int query_check_names(struct query *query);

/* Names with a prefix cost too much to check beforehand, so a mistyped one is reported afterwards.
 */
void query_warn_unmatched_names(struct query *query);

/* One run of the object's .list. */
[[nodiscard]] int query_list(struct query *query, row_fn *visit, void *data);

/* Rows that wait to be sorted, counted or flattened. */
struct row_buffer {
	struct query *query;
	struct arena arena;
	struct buf rows;   /* Array of struct buffered_row. */
	struct map groups; /* From the values that are counted by to the index of their row. */
	struct buf key;
	size_t serial;
};

struct buffered_row {
	struct value *cells;
	size_t serial; /* Keeps the sort stable. */
};

[[nodiscard]] int row_buffer_add(struct row_buffer *buffer, struct row *row,
				 const struct value *cells);

/* Sorts the rows and applies the limit. */
void row_buffer_sort(struct row_buffer *buffer);
void row_buffer_free(struct row_buffer *buffer);

/* Passes on the rows. With shape.flat, each entry of each map gets a column. */
[[nodiscard]] int row_buffer_send(struct row_buffer *buffer, const struct receiver *receiver);

#endif
