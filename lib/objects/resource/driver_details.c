// SPDX-License-Identifier: MIT
/* A driver's details of a resource. Each is a name, an optional print type and a value. */
#include "objects/resource/resource.h"

static constexpr uint64_t PRINT_TYPE_HEX = 1;

static struct value decode_value(const struct nlattr *attr, bool hex)
{
	struct value value = value_from_number(attr_get_number(attr));

	switch (mnl_attr_get_type(attr)) {
	case NLDEV_DRIVER_STRING:
		return value_from_text(mnl_attr_get_str(attr));
	case NLDEV_DRIVER_S32:
		value.integer = hex ? value.integer : (int32_t)value.number;
		value.type = hex ? TYPE_NUMBER : TYPE_SIGNED;
		break;
	case NLDEV_DRIVER_S64:
		value.type = hex ? TYPE_NUMBER : TYPE_SIGNED;
		break;
	case NLDEV_DRIVER_U32:
	case NLDEV_DRIVER_U64:
		break;
	default:
		return (struct value){ .type = TYPE_ABSENT };
	}
	value.style = hex ? STYLE_HEX : STYLE_PLAIN;
	return value;
}

/* cxgb4 repeats names, and a JSON object must not: later ones end in _2, _3 and so on. */
static const char *build_unique_key(struct row *row, const struct field *field,
				    const struct value *map, const char *name)
{
	const char *key = arena_printf(&row->arena, "%s%s", field->keys, name);
	unsigned int copies = 1;

	while (key && value_get_entry(map, key)->type)
		key = arena_printf(&row->arena, "%s%s_%u", field->keys, name, ++copies);
	return key;
}

bool get_driver_details(struct row *row, const struct field *field, struct value *value)
{
	const struct nlattr *nest = attrs_get(row->attrs, NLDEV_DRIVER), *attr = nullptr;
	struct map_item *entries = alloc_for_nest(row, NLDEV_DRIVER, sizeof(*entries));
	const char *name = nullptr;
	bool hex = false;

	value->entries = entries;
	while (entries && (attr = nest_next(nest, attr))) {
		struct map_item entry = { .value = decode_value(attr, hex) };

		if (mnl_attr_get_type(attr) == NLDEV_DRIVER_PRINT_TYPE) {
			hex = attr_get_number(attr) == PRINT_TYPE_HEX;
		} else if (!name) {
			name = entry.value.type == TYPE_TEXT ? entry.value.text : nullptr;
		} else if (mnl_attr_get_type(attr)) { /* Type 0 pads a 64-bit value. */
			entry.key = build_unique_key(row, field, value, name);
			if (entry.key && entry.value.type)
				entries[value->length++] = entry;
			name = nullptr;
			hex = false;
		}
	}
	return value->length;
}
