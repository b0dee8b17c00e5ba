// SPDX-License-Identifier: MIT
/* Chooses the columns, and the fields by which rows are sorted and counted. */
#include "listing/query/internal.h"

static const struct field count_field = { "count", "Number of rows", NUMBER, EXTRA };

static const struct cache_kind time_cache = { sizeof(uint64_t) };

/* One time for all rows of a run, so that it identifies the run. */
static bool get_time(struct row *row, const struct field *field, struct value *value)
{
	uint64_t *time = snapshot_get_cache(row->listing->host, &time_cache);

	if (!time || (!*time && host_read_time(row->listing->host, time)))
		return false;
	value->number = *time;
	return true;
}

static const struct field time_field = { "time", "When the rows were listed", TYPE_TIME,
					 .get = get_time, EXTRA };

static bool has_field(const struct field_list *list, const struct field *field)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->fields[i] == field)
			return true;
	return false;
}

static void add_unique(struct field_list *list, const struct field *field)
{
	if (field && !has_field(list, field))
		list->fields[list->count++] = field;
}

static void add_column(struct query *query, const struct field *field)
{
	const char *rest = query->shape.json ? field->json : nullptr, *name;

	if (query->stock && !query->shape.flat && field->flags & FIELD_IN_MAP)
		return;
	if (!rest)
		add_unique(&query->cells, field);
	while ((name = query_next_word(query, &rest)))
		add_unique(&query->cells, row_find_field(&query->listing.row, name));
}

static const struct field *resolve_option_field(struct query *query, const char *option,
						const char *name)
{
	const struct field *field;

	if (!*name) {
		diag_set(query->listing.diag, true, "--%s: the name of a field is missing", option);
		return nullptr;
	}
	field = query_find_field(query, name);
	if (field)
		query->fields[field - query->fields].flags |= FIELD_NAMED;
	if (!field || !query->count || field == query->count || field->get == get_time ||
	    has_field(&query->groups, field))
		return field;
	diag_set(query->listing.diag, true,
		 "--%s: counted rows have only 'count' and the fields of --count-by, and not '%s'",
		 option, name);
	return nullptr;
}

static int parse_fields(struct query *query, const char *option, const char *names,
			struct field_list *list)
{
	for (const char *name; (name = query_next_word(query, &names));) {
		const struct field *field =
			resolve_option_field(query, option, name + (*name == '+'));

		if (!field)
			return -EINVAL;
		add_unique(list, field);
	}
	return 0;
}

static bool is_default(const struct query *query, const struct field *field)
{
	if (query->shape.repeated && field->flags & FIELD_REPEATED)
		return true;
	if (query->shape.terminal && field->flags & FIELD_ON_TERMINAL)
		return true;
	if (query->shape.json && field->flags & (FIELD_JSON_ALWAYS | FIELD_JSON_NEVER))
		return field->flags & FIELD_JSON_ALWAYS;
	return field->level <= query->listing.level;
}

static void add_columns(struct query *query, const struct field_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		add_column(query, list->fields[i]);
}

/* Additions stay on the row's first line, ahead of any field that starts another. */
static void add_default_columns(struct query *query, const struct field_list *additions)
{
	const struct field *end = query->fields + query->listing.row.count;

	for (const struct field *field = query->fields; field < end; field++) {
		if (!is_default(query, field))
			continue;
		for (size_t i = 0; field->before && *field->before == '\n' && i < additions->count;
		     i++)
			if (!is_default(query, additions->fields[i]))
				add_column(query, additions->fields[i]);
		add_column(query, field);
	}
	add_columns(query, additions);
}

static int choose_columns(struct query *query)
{
	const char *names = query->shape.fields;
	bool adding = !names || *names == '+';
	struct field_list chosen = {};
	int err = parse_fields(query, "fields", names, &chosen);

	if (query->shape.repeated &&
	    !has_field(&chosen, row_find_field(&query->listing.row, "time")))
		add_column(query, row_find_field(&query->listing.row, "time"));
	query->stock = adding && !query->count;
	if (query->stock) {
		if (query_has_several_hosts(query))
			add_unique(&query->cells, row_find_field(&query->listing.row, "host"));
		add_default_columns(query, &chosen);
	} else if (adding) {
		add_columns(query, &query->groups);
		add_column(query, query->count);
	} else {
		add_columns(query, &chosen);
	}
	query->column_count = query->cells.count;
	return err;
}

static int choose_sort_keys(struct query *query)
{
	const char *names = query->shape.sort, *name;

	if (!names && query->count)
		names = arena_printf(&query->arena, "-count,%s", query->shape.count_by);
	for (size_t keys = 0; (name = query_next_word(query, &names)); keys++) {
		const struct field *field =
			resolve_option_field(query, "sort", name + (*name == '-' || *name == '+'));

		if (!field)
			return -EINVAL;
		if (keys == QUERY_SORT_KEYS_MAX)
			return diag_usage(query->listing.diag,
					  "rows cannot be ordered by more than %d fields",
					  QUERY_SORT_KEYS_MAX);
		query->descending[keys] = *name == '-';
		query->cells.fields[query->cells.count++] = field;
	}
	return 0;
}

int query_set_shape(struct query *query, const struct shape *shape)
{
	const struct row *row = &query->listing.row;
	int err = 0;

	query->shape = *shape;
	if (shape->repeated && !row_find_field(row, "time"))
		err = query_add_field(query, &time_field);
	err = err ?: parse_fields(query, "count-by", shape->count_by, &query->groups);
	if (!err && shape->count_by && !row_find_field(row, count_field.name))
		err = query_add_field(query, &count_field);
	if (shape->count_by)
		query->count = row_find_field(row, count_field.name);
	err = err ?: choose_columns(query) ?: choose_sort_keys(query);
	return query->arena.failed ? diag_no_memory(query->listing.diag) : err;
}
