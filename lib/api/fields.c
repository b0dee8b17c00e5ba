// SPDX-License-Identifier: MIT
/* The object "fields", which lists the fields of every object. */
#include "api/catalog.h"
#include "listing/listing.h"
#include "listing/query/query.h"

static const struct name levels[] = {
	{ LEVEL_ALWAYS, "always" },
	{ LEVEL_DETAIL, "-d" },
	{ LEVEL_DRIVER, "-dd" },
	{ LEVEL_EXTRA, "asked" },
	{},
};

static bool get_type(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, type_get_name(((const struct field *)row->item)->type));
}

static bool get_values(struct row *row, const struct field *field, struct value *value)
{
	const struct name *names = ((const struct field *)row->item)->names;
	struct value *items;

	if (!names)
		return false;
	while (names[value->length].name)
		value->length++;
	items = arena_alloc(&row->arena, value->length * sizeof(*items));
	for (uint32_t i = 0; items && i < value->length; i++)
		items[i] = value_from_text(names[i].name);
	value->items = items;
	return items && value->length;
}

static const struct field fields[] = {
	{ "object", "Object that has the field", TEXT },
	{ "name", "Name for filters, --fields, --sort and --count-by", TEXT,
	  MEMBER(struct field, name), HIGH_PRIORITY },
	{ "type", "Kind of value", TEXT, .get = get_type },
	{ "unit", "Unit of a number", TEXT, MEMBER(struct field, unit) },
	{ "shown", "When it is shown without --fields", ENUM(levels), DETAIL },
	{ "meaning", "What it says", TEXT, MEMBER(struct field, help), HIGH_PRIORITY },
	{ "values", "Names of its values or flags", LIST_OF(TYPE_TEXT), .get = get_values, DETAIL },
	{},
};

static int list_fields(struct listing *listing, const struct object *object)
{
	struct query *query;
	int err = query_new(&query, listing->host, object);
	const struct field *field;

	for (size_t i = 0; !err && (field = query_get_field_at(query, i)); i++) {
		listing->row.item = field;
		row_put(&listing->row, "object", value_from_text(object->name));
		row_put(&listing->row, "shown", value_from_number(field->level));
		err = listing_emit(listing);
	}
	query_free(query);
	return err;
}

static int check_object(const char *name, struct diag *diag)
{
	return catalog_find(name, diag) ? 0 : -EINVAL;
}

static int list_all_fields(struct listing *listing)
{
	int err = listing_check_values(listing, "object", check_object);

	for (size_t i = 0; !err && catalog[i]; i++)
		err = list_fields(listing, catalog[i]);
	return err;
}

const struct object fields_object = {
	.name = "fields",
	.help = "The fields of each object",
	.fields = fields,
	.list = list_all_fields,
	.host_independent = true,
};
