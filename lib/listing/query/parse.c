// SPDX-License-Identifier: MIT
/* Turns the names and values that people type into fields and filters. */
#include <stdio.h>

#include "base/cleanup.h"
#include "base/suggest.h"
#include "listing/query/internal.h"

const char *query_next_word(struct query *query, const char **list)
{
	const char *word = *list;
	size_t length = word ? strcspn(word, ",") : 0;

	if (!word)
		return nullptr;
	*list = word[length] ? word + length + 1 : nullptr;
	return arena_copy(&query->arena, word, length);
}

/* A usage error about a field that the object lacks. @others are more names to suggest from. */
static int fail_unknown_field(struct query *query, const char *name, const struct map *others)
{
	const struct listing *listing = &query->listing;
	struct suggestion suggestion = { .typed = name };
	const char *const *other;
	char default_hint[80];

	for (size_t i = 0; i < listing->row.count; i++)
		if (query->fields[i].get != get_entry)
			suggest_offer(&suggestion, query->fields[i].name);
	for (size_t cursor = 0; others && (other = map_next(others, &cursor));)
		suggest_offer(&suggestion, *other);
	snprintf(default_hint, sizeof(default_hint), "; see 'rdmatool fields %s'",
		 listing->object->name);
	return diag_usage(listing->diag, "'%s' is not a field of %s%s", name, listing->object->name,
			  suggest_get_hint(&suggestion, default_hint));
}

static const struct field *add_entry(struct query *query, const struct field *map, const char *name)
{
	struct field entry = { .name = arena_string(&query->arena, name),
			       .type = map->item,
			       .help = map->help,
			       .get = get_entry,
			       .at = (size_t)(map - query->fields),
			       .level = LEVEL_EXTRA };

	if (!entry.name) {
		diag_set(query->listing.diag, false, "out of memory");
		return nullptr;
	}
	if (query_add_field(query, &entry))
		return nullptr;
	query->unchecked_names |= !*map->keys;
	return &query->fields[query->listing.row.count - 1];
}

const struct field *query_find_field(struct query *query, const char *name)
{
	const struct row *row = &query->listing.row;
	const struct field *field = query_find_filter_field(query, name);

	for (size_t i = 0; !field && i < row->count; i++) {
		const char *keys = query->fields[i].keys;

		if (keys && !strncmp(name, keys, strlen(keys)) && name[strlen(keys)])
			return add_entry(query, &query->fields[i], name);
	}
	if (!field)
		fail_unknown_field(query, name, nullptr);
	return field;
}

const struct field *query_find_filter_field(const struct query *query, const char *name)
{
	const struct row *row = &query->listing.row;
	const struct field *field = row_find_field(row, name);

	for (size_t i = 0; !field && i < row->count; i++)
		if (query->fields[i].alias && !strcmp(query->fields[i].alias, name))
			field = &query->fields[i];
	return field;
}

static bool has_port_term(const struct filter *filter)
{
	for (size_t i = 0; i < filter->count; i++)
		if (filter->terms[i].port != PORT_ANY)
			return true;
	return false;
}

int query_where(struct query *query, const char *name, const char *values)
{
	struct listing *listing = &query->listing;
	const struct field *link = row_find_field(&listing->row, "link");
	struct filter filter = { .field = query_find_field(query, name) };
	int err;

	if (!filter.field)
		return -EINVAL;
	if (listing->filter_count == LISTING_FILTERS_MAX)
		return diag_usage(listing->diag, "more than %d filters", LISTING_FILTERS_MAX);
	if (filter.field->also)
		filter.also = row_find_field(&listing->row, filter.field->also);
	err = filter_parse(&filter, values, &query->arena, listing->diag);
	if (err)
		return err;
	/* Where rows have ports, "dev DEV/2" must not pass those of port 1. */
	if (filter.field->type == TYPE_DEVICE && link && link->type == TYPE_LINK &&
	    has_port_term(&filter))
		filter.field = link;
	listing->filters[listing->filter_count++] = filter;
	return 0;
}

int query_where_device(struct query *query, const struct device *device, int64_t port)
{
	CLEANUP(buf_free) struct buf link = {};

	query->listing.only_device = device;
	filter_escape_link(&link, device->name, port);
	buf_get_string(&link);
	return link.failed ? diag_no_memory(query->listing.diag) :
			     query_where(query, "link", link.data);
}

int query_add_pair(struct query *query, const char *name, const char *values)
{
	const struct parameter *parameter = object_find_parameter(query->listing.object, name);
	const char *argument;

	if (!parameter || !parameter->keyword)
		return query_where(query, name, values);
	argument = filter_unescape(&query->arena, values);
	return argument ? query_set(query, name, argument) : diag_no_memory(query->listing.diag);
}

void query_warn_unmatched_names(struct query *query)
{
	struct row *row = &query->listing.row;

	for (size_t i = 0; i < row->count; i++) {
		const struct field *field = &query->fields[i];

		if (row->sightings[i] != ENTRY_MISSED || !*query->fields[field->at].keys)
			continue;
		row->sightings[i] = ENTRY_SETTLED;
		diag_report(query->listing.diag, DIAG_WARNING,
			    "no row had the field '%s'; '--fields %s' shows those of its kind",
			    field->name, query->fields[field->at].name);
	}
}

struct name_check {
	struct query *query;
	struct map seen; /* From each name to a copy of it. */
};

static const char *find_unseen_name(const struct name_check *check)
{
	const struct query *query = check->query;

	for (size_t i = 0; i < query->listing.row.count; i++) {
		const struct field *field = &query->fields[i];

		if (field->get == get_entry && !*query->fields[field->at].keys &&
		    !map_find(&check->seen, field->name, strlen(field->name)))
			return field->name;
	}
	return nullptr;
}

static int collect_names(struct row *row, void *data)
{
	struct name_check *check = data;

	for (const struct field *field = row->fields; field < row->fields + row->count; field++) {
		const struct value *map =
			field->keys && !*field->keys ? row_get_value(row, field) : nullptr;

		for (uint32_t i = 0; map && map->type && i < map->length; i++) {
			const char *key = map->entries[i].key;
			const char **name =
				map_add(&check->seen, key, strlen(key), sizeof(*name), nullptr);

			if (name && !*name)
				*name = arena_string(&check->seen.arena, key);
			if (!name || !*name)
				return diag_no_memory(row->listing->diag);
		}
	}
	return find_unseen_name(check) ? 0 : ROW_STOP;
}

int query_check_names(struct query *query)
{
	struct name_check check = { .query = query };
	struct diag_scope scope;
	struct query *probe;
	int err = query_new_within(&probe, &query->listing, query->listing.object);

	if (!err)
		probe->listing.level = query->listing.level;
	/* The real listing follows, and reports what it cannot read. */
	diag_enter(&scope, query->listing.diag, nullptr, nullptr);
	if (!err)
		err = query_list(probe, collect_names, &check);
	diag_leave(&scope);
	if (!err && probe->listing.rows && find_unseen_name(&check))
		err = fail_unknown_field(query, find_unseen_name(&check), &check.seen);
	query->unchecked_names = err;
	query_free(probe);
	map_free(&check.seen);
	return err;
}
