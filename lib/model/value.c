// SPDX-License-Identifier: MIT
/* Naming, comparing and copying values of every type. */
#include "model/value.h"

#include <strings.h>

#include "model/address.h"

const char *type_get_name(enum type type)
{
	static const char *const names[] = {
		[TYPE_ABSENT] = "absent", [TYPE_NUMBER] = "number",   [TYPE_SIGNED] = "signed",
		[TYPE_REAL] = "real",	  [TYPE_BOOL] = "bool",	      [TYPE_ENUM] = "enum",
		[TYPE_FLAGS] = "flags",	  [TYPE_GUID] = "guid",	      [TYPE_TIME] = "time",
		[TYPE_RANGE] = "range",	  [TYPE_TEXT] = "text",	      [TYPE_DEVICE] = "device",
		[TYPE_LINK] = "link",	  [TYPE_ADDRESS] = "address", [TYPE_BYTES] = "bytes",
		[TYPE_LIST] = "list",	  [TYPE_MAP] = "map",	      [TYPE_ANY] = "any",
	};

	return names[type];
}

const struct name *name_find_by_value(const struct name *names, uint64_t value)
{
	for (; names && names->name; names++)
		if (names->value == value)
			return names;
	return nullptr;
}

const struct name *name_find(const struct name *names, const char *name)
{
	for (; names && names->name; names++)
		if (!strcasecmp(names->name, name))
			return names;
	return nullptr;
}

const struct value *value_get_entry(const struct value *map, const char *key)
{
	static const struct value absent;

	for (uint32_t i = 0; map->type == TYPE_MAP && i < map->length; i++)
		if (!strcmp(map->entries[i].key, key))
			return &map->entries[i].value;
	return &absent;
}

static int compare_elements(const struct value *a, const struct value *b)
{
	int order = 0;

	for (uint32_t i = 0; !order && i < a->length && i < b->length; i++) {
		if (a->type == TYPE_BYTES)
			order = COMPARE(a->bytes[i], b->bytes[i]);
		else if (a->type == TYPE_LIST)
			order = value_compare(&a->items[i], &b->items[i]);
		else if (strcmp(a->entries[i].key, b->entries[i].key) != 0)
			order = strcmp(a->entries[i].key, b->entries[i].key);
		else
			order = value_compare(&a->entries[i].value, &b->entries[i].value);
	}
	return order ? order : COMPARE(a->length, b->length);
}

int value_compare(const struct value *a, const struct value *b)
{
	if (!a->type || !b->type)
		return COMPARE(!a->type, !b->type);
	if (a->type != b->type)
		return COMPARE(a->type, b->type);
	switch (a->type) {
	case TYPE_SIGNED:
		return COMPARE(a->integer, b->integer);
	case TYPE_REAL:
		return COMPARE(a->real, b->real);
	case TYPE_RANGE:
		return a->range.first == b->range.first ? COMPARE(a->range.last, b->range.last) :
							  COMPARE(a->range.first, b->range.first);
	case TYPE_TEXT:
	case TYPE_DEVICE:
	case TYPE_LINK:
		return strverscmp(a->text, b->text);
	case TYPE_ADDRESS:
		return address_compare(a->address, b->address);
	case TYPE_BYTES:
	case TYPE_LIST:
	case TYPE_MAP:
		return compare_elements(a, b);
	default:
		return COMPARE(a->number, b->number);
	}
}

static bool copy_items(struct value *list, struct arena *arena)
{
	struct value *items = arena_copy(arena, list->items, list->length * sizeof(*items));

	list->items = items;
	for (uint32_t i = 0; items && i < list->length; i++)
		if (!value_copy_to_arena(&items[i], arena))
			return false;
	return items;
}

static bool copy_entries(struct value *map, struct arena *arena)
{
	struct map_item *entries = arena_copy(arena, map->entries, map->length * sizeof(*entries));

	map->entries = entries;
	for (uint32_t i = 0; entries && i < map->length; i++) {
		entries[i].key = arena_string(arena, entries[i].key);
		if (!entries[i].key || !value_copy_to_arena(&entries[i].value, arena))
			return false;
	}
	return entries;
}

bool value_copy_to_arena(struct value *value, struct arena *arena)
{
	switch (value->type) {
	case TYPE_TEXT:
	case TYPE_DEVICE:
	case TYPE_LINK:
	case TYPE_BYTES:
		value->text = arena_copy(arena, value->text, value->length);
		return value->text;
	case TYPE_ADDRESS:
		value->address = arena_copy(arena, value->address, sizeof(*value->address));
		return value->address;
	case TYPE_LIST:
		return copy_items(value, arena);
	case TYPE_MAP:
		return copy_entries(value, arena);
	default:
		return true;
	}
}
