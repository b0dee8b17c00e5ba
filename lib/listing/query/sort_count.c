// SPDX-License-Identifier: MIT
/* Sorting and counting rows. */
#include <stdlib.h>

#include "listing/query/internal.h"

#define ROWS(buffer) BUF_ITEMS(&(buffer)->rows, struct buffered_row)
#define COUNT(buffer) BUF_COUNT(&(buffer)->rows, struct buffered_row)

/* With a limit, the rows that sort beyond it are dropped whenever this many more have come. */
constexpr int PRUNE_EVERY = 4096;

static int compare_sort_keys(const void *left, const void *right, void *data)
{
	const struct buffered_row *a = left, *b = right;
	const struct query *query = data;

	for (size_t i = query->column_count; i < query->cells.count; i++) {
		int order = value_compare(&a->cells[i], &b->cells[i]);

		/* Absent values come last in both directions. */
		if (order && query->descending[i - query->column_count] && a->cells[i].type &&
		    b->cells[i].type)
			return -order;
		if (order)
			return order;
	}
	return COMPARE(a->serial, b->serial);
}

static struct value *copy_cells(struct arena *arena, const struct value *cells, size_t count)
{
	struct value *copy = arena_copy(arena, cells, count * sizeof(*cells));

	for (size_t i = 0; copy && i < count; i++)
		value_copy_to_arena(&copy[i], arena);
	return copy;
}

static void prune_rows(struct row_buffer *buffer)
{
	struct buffered_row *rows = ROWS(buffer);
	struct arena old = buffer->arena;

	row_buffer_sort(buffer);
	buffer->arena = (struct arena){ .failed = old.failed };
	for (size_t i = 0; i < COUNT(buffer); i++)
		rows[i].cells =
			copy_cells(&buffer->arena, rows[i].cells, buffer->query->cells.count);
	arena_free(&old);
}

static bool add_row(struct row_buffer *buffer, const struct value *cells)
{
	struct buffered_row row = { copy_cells(&buffer->arena, cells, buffer->query->cells.count),
				    buffer->serial++ };

	buf_add(&buffer->rows, &row, sizeof(row));
	return !buffer->arena.failed && !buffer->rows.failed;
}

static bool count_row(struct row_buffer *buffer, struct row *row, const struct value *cells)
{
	const struct query *query = buffer->query;
	/* A row with a count of its own stands for that many. */
	const struct value *row_count = row_get_value(row, query->count);
	struct value *counted;
	size_t *index;
	bool first;

	buffer->key.length = 0;
	for (size_t i = 0; i < query->groups.count; i++) {
		const struct value *value = row_get_value(row, query->groups.fields[i]);

		/* The style distinguishes the kernel's ib_core from a process of that name. */
		buf_add_char(&buffer->key, (char)value->type);
		buf_add_char(&buffer->key, (char)value->style);
		value_format(&buffer->key, value);
		buf_add_char(&buffer->key, '\0');
	}
	index = map_add(&buffer->groups, buffer->key.data, buffer->key.length, sizeof(*index),
			&first);
	if (!index || buffer->key.failed || (first && !add_row(buffer, cells)))
		return false;
	if (first)
		*index = COUNT(buffer) - 1;
	counted = ROWS(buffer)[*index].cells;
	for (size_t i = 0; i < query->cells.count; i++)
		if (query->cells.fields[i] == query->count)
			counted[i] = value_from_number((first ? 0 : counted[i].number) +
						       (row_count->type ? row_count->number : 1));
	return true;
}

int row_buffer_add(struct row_buffer *buffer, struct row *row, const struct value *cells)
{
	const struct query *query = buffer->query;

	if (!query->count && query->shape.limited && COUNT(buffer) > PRUNE_EVERY &&
	    (COUNT(buffer) - PRUNE_EVERY) / 2 >= query->shape.limit)
		prune_rows(buffer);
	if (query->count ? count_row(buffer, row, cells) : add_row(buffer, cells))
		return 0;
	return diag_no_memory(query->listing.diag);
}

void row_buffer_sort(struct row_buffer *buffer)
{
	const struct shape *shape = &buffer->query->shape;

	if (COUNT(buffer))
		qsort_r(ROWS(buffer), COUNT(buffer), sizeof(struct buffered_row), compare_sort_keys,
			buffer->query);
	if (shape->limited && COUNT(buffer) > shape->limit)
		buffer->rows.length = (size_t)shape->limit * sizeof(struct buffered_row);
}

void row_buffer_free(struct row_buffer *buffer)
{
	arena_free(&buffer->arena);
	buf_free(&buffer->rows);
	buf_free(&buffer->key);
	map_free(&buffer->groups);
}
