// SPDX-License-Identifier: MIT
/* Tables and CSV need their columns first, and those of a map are known only from all its rows. */
#include "listing/query/internal.h"

struct flat_columns {
	struct row_buffer *buffer;
	struct map names;
	struct buf fields;  /* Array of const struct field *. */
	struct buf sources; /* Array of struct cell_source, one for each field. */
};

struct cell_source {
	size_t cell;
	const char *key; /* Within that cell, or NULL for the cell itself. */
};

static void add_column(struct flat_columns *flat, const struct field *field, size_t cell,
		       const char *key)
{
	buf_add(&flat->fields, &field, sizeof(const struct field *));
	buf_add(&flat->sources, &(struct cell_source){ cell, key }, sizeof(struct cell_source));
}

/* NULL if a column has that name already. */
static struct field *add_name(struct flat_columns *flat, const char *name)
{
	bool added = false;
	struct field *field =
		name ? map_add(&flat->names, name, strlen(name), sizeof(*field), &added) : nullptr;

	flat->fields.failed |= !field;
	return added ? field : nullptr;
}

static void add_entries(struct flat_columns *flat, const struct field *map, size_t cell)
{
	struct row_buffer *buffer = flat->buffer;

	for (size_t i = 0; i < BUF_COUNT(&buffer->rows, struct buffered_row); i++) {
		const struct value *value =
			&BUF_ITEMS(&buffer->rows, struct buffered_row)[i].cells[cell];

		for (uint32_t j = 0; value->type && j < value->length; j++) {
			const char *key = value->entries[j].key;
			struct field *field;

			buffer->key.length = 0;
			buf_printf(&buffer->key, "%s%s", map->flags & FIELD_SPREAD ? "" : map->keys,
				   key);
			field = add_name(flat, buf_get_string(&buffer->key));
			if (!field)
				continue;
			field->name = arena_string(&buffer->arena, buffer->key.data);
			field->type = map->item;
			add_column(flat, field, cell, key);
		}
	}
}

static int send_rows(struct flat_columns *flat, const struct receiver *receiver)
{
	const struct cell_source *sources = BUF_ITEMS(&flat->sources, struct cell_source);
	struct row_buffer *buffer = flat->buffer;
	struct columns columns = { BUF_ITEMS(&flat->fields, const struct field *),
				   BUF_COUNT(&flat->sources, struct cell_source),
				   buffer->query->stock };
	struct value *cells = arena_alloc(&buffer->arena, columns.count * sizeof(*cells));
	bool has_maps = buffer->query->shape.flat;
	int err;

	if (buffer->arena.failed || buffer->key.failed || flat->fields.failed ||
	    flat->sources.failed)
		return diag_no_memory(buffer->query->listing.diag);
	err = receiver->begin(&columns, receiver->data);
	for (size_t i = 0; !err && i < BUF_COUNT(&buffer->rows, struct buffered_row); i++) {
		const struct value *row = BUF_ITEMS(&buffer->rows, struct buffered_row)[i].cells;

		for (size_t j = 0; has_maps && j < columns.count; j++) {
			const struct value *cell = &row[sources[j].cell];

			cells[j] = sources[j].key ? *value_get_entry(cell, sources[j].key) : *cell;
		}
		err = receiver->row(has_maps ? cells : row, receiver->data);
	}
	return err;
}

int row_buffer_send(struct row_buffer *buffer, const struct receiver *receiver)
{
	const struct query *query = buffer->query;
	struct flat_columns flat = { .buffer = buffer };
	int err;

	for (size_t i = 0; i < query->column_count; i++)
		add_name(&flat, query->cells.fields[i]->name);
	for (size_t i = 0; i < query->column_count; i++) {
		if (query->shape.flat && query->cells.fields[i]->keys)
			add_entries(&flat, query->cells.fields[i], i);
		else
			add_column(&flat, query->cells.fields[i], i, nullptr);
	}
	err = send_rows(&flat, receiver);
	map_free(&flat.names);
	buf_free(&flat.fields);
	buf_free(&flat.sources);
	return err;
}
