// SPDX-License-Identifier: MIT
#include "model/row.h"

#include "base/cleanup.h"

void row_clear(struct row *row)
{
	memset(row->progress, VALUE_UNKNOWN, row->count);
	if (row->arena.used)
		arena_reset(&row->arena);
}

const struct field *row_find_field(const struct row *row, const char *name)
{
	for (size_t i = 0; i < row->count; i++)
		if (row->fields[i].name[0] == name[0] && !strcmp(row->fields[i].name, name))
			return &row->fields[i];
	return nullptr;
}

/* The keys of a spread map include the prefix. Those of other maps do not. */
static const struct value *find_map_entry(struct row *row, const struct field *map,
					  const char *name)
{
	return value_get_entry(row_get_value(row, map),
			       map->flags & FIELD_SPREAD ? name : name + strlen(map->keys));
}

const struct value *row_find(struct row *row, const char *name)
{
	const struct field *field = row_find_field(row, name);
	const struct value *entry = nullptr;

	if (field)
		return row_get_value(row, field);
	for (field = row->fields; field < row->fields + row->count && !(entry && entry->type);
	     field++)
		if (field->keys && !strncmp(name, field->keys, strlen(field->keys)) &&
		    name[strlen(field->keys)])
			entry = find_map_entry(row, field, name);
	return entry;
}

const struct value *row_get(struct row *row, const char *name)
{
	static const struct value absent;
	const struct value *value = row_find(row, name);

	if (!value)
		row->misnamed = name;
	return value ? value : &absent;
}

bool row_get_number(struct row *row, const char *name, uint64_t *number)
{
	const struct value *value = row_get(row, name);

	if (value->type)
		*number = value->number;
	return value->type;
}

const char *row_get_text(struct row *row, const char *name)
{
	const struct value *value = row_get(row, name);

	return type_is_text(value->type) ? value->text : nullptr;
}

void row_put(struct row *row, const char *name, struct value value)
{
	const struct field *field = row_find_field(row, name);

	if (!field) {
		row->misnamed = name;
		return;
	}
	if (value.type && field->type != TYPE_ANY)
		value.type = field->type;
	if (field->style)
		value.style = field->style;
	if (field->names)
		value.names = field->names;
	row->values[field - row->fields] = value;
	row->progress[field - row->fields] = VALUE_KNOWN;
}

const char *row_format(struct row *row, const struct value *value)
{
	CLEANUP(buf_free) struct buf text = {};
	const char *copy;

	value_format(&text, value);
	copy = arena_string(&row->arena, buf_get_string(&text));
	row->arena.failed |= text.failed;
	return copy;
}

bool value_set_text(struct value *value, const char *text)
{
	value->text = text;
	value->length = text ? (uint32_t)strlen(text) : 0;
	return text;
}

bool value_set_address(struct value *value, struct row *row, const struct address *address)
{
	value->address = arena_copy(&row->arena, address, sizeof(*address));
	return value->address;
}

bool get_member(struct row *row, const struct field *field, struct value *value)
{
	union {
		uint8_t u8;
		uint16_t u16;
		uint32_t u32;
		uint64_t u64;
		const char *text;
	} member = { .u64 = 0 };
	size_t size = field->at & 15;
	bool is_signed = field->type == TYPE_SIGNED;

	if (!row->item)
		return false;
	memcpy(&member, (const char *)row->item + (field->at >> 4), size);
	if (type_is_text(field->type))
		return value_set_text(value, member.text);
	if (size == 1)
		value->integer = is_signed ? (int64_t)(int8_t)member.u8 : member.u8;
	else if (size == 2)
		value->integer = is_signed ? (int64_t)(int16_t)member.u16 : member.u16;
	else if (size == 4)
		value->integer = is_signed ? (int64_t)(int32_t)member.u32 : member.u32;
	else
		value->number = member.u64;
	return true;
}

bool get_entry(struct row *row, const struct field *field, struct value *value)
{
	enum sighting *sighting = &row->sightings[field - row->fields];

	*value = *find_map_entry(row, &row->fields[field->at], field->name);
	if (*sighting != ENTRY_SETTLED)
		*sighting = value->type ? ENTRY_SETTLED : ENTRY_MISSED;
	return value->type;
}
