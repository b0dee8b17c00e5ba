/* SPDX-License-Identifier: MIT */
/* The row that a listing reuses for each object. Its values last until the next one. */
#ifndef MODEL_ROW_H
#define MODEL_ROW_H

#include "model/field.h"

#define ROW_FIELDS_MAX 256

/* The row carries these for the getters. They are opaque to everything in model/. */
struct attrs;
struct device;
struct listing;

/* A value is absent while it is computed, so fields that fall back on each other cannot loop. */
enum progress : uint8_t {
	VALUE_UNKNOWN,
	VALUE_COMPUTING,
	VALUE_KNOWN
};

/* Whether a map entry that is named as a field was ever found. This lasts from row to row. */
enum sighting : uint8_t {
	ENTRY_UNSOUGHT,
	ENTRY_MISSED,
	ENTRY_SETTLED /* Some row had it, or its absence has been reported. */
};

struct row {
	const struct field *fields;
	size_t count;
	struct arena arena;   /* For values that cannot borrow from the row's sources. */
	const char *misnamed; /* A requested name that no field has: an internal error. */

	/* What fields are computed from. The object sets those that its fields use. */
	struct listing *listing;
	const struct device *device;
	uint32_t port;
	bool has_port;
	const struct attrs *attrs;
	const void *item;

	enum progress progress[ROW_FIELDS_MAX];
	enum sighting sightings[ROW_FIELDS_MAX];
	struct value values[ROW_FIELDS_MAX];
};

/* Clears the values, for the next row. */
void row_clear(struct row *row);

/* @field is one of the row's. Never NULL. */
static inline const struct value *row_get_value(struct row *row, const struct field *field)
{
	static const struct value absent;
	size_t index = (size_t)(field - row->fields);
	struct value *value = &row->values[index];

	if (row->progress[index] != VALUE_UNKNOWN)
		return row->progress[index] == VALUE_KNOWN ? value : &absent;
	row->progress[index] = VALUE_COMPUTING;
	*value =
		(struct value){ .type = field->type, .style = field->style, .names = field->names };
	if (!field->get || !field->get(row, field, value))
		*value = absent;
	row->progress[index] = VALUE_KNOWN;
	return value;
}

/* NULL if the row has no such field. This is a linear search, so keep it out of hot loops. */
const struct field *row_find_field(const struct row *row, const char *name);

/* The value of a field, or of an entry in one of the row's maps. NULL if @name is neither. */
const struct value *row_find(struct row *row, const char *name);

/* As row_find(), for a name that the object must have. Never NULL. */
const struct value *row_get(struct row *row, const char *name);

/* False, or NULL, if the field is absent. */
bool row_get_number(struct row *row, const char *name, uint64_t *number);
const char *row_get_text(struct row *row, const char *name);

/* Sets a field to @value, which may borrow. The type, style and names are the field's. */
void row_put(struct row *row, const char *name, struct value value);

/* For a get_fn: set @value to text, which is absent if NULL, or to a copy of an address. */
bool value_set_text(struct value *value, const char *text);
bool value_set_address(struct value *value, struct row *row, const struct address *address);

/* The plain form of @value, in the row's arena. NULL means no memory. */
const char *row_format(struct row *row, const struct value *value);

/* A member of the struct that row->item points to: a number of any width, or a char pointer. */
get_fn get_member;
#define MEMBER(type, member) .get = get_member, .at = MEMBER_AT(type, member)

/* For a getter of its own that calls get_member(). */
#define MEMBER_AT(type, member) (offsetof(type, member) << 4 | sizeof(((type *)0)->member))

/* The entry called field->name in the map at position field->at. */
get_fn get_entry;

#endif
