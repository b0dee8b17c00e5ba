// SPDX-License-Identifier: MIT
/* A JSON Schema of what -j prints, made from the tables of fields. */
#include <json-c/json.h>

#include "api/catalog.h"
#include "base/cleanup.h"
#include "commands/commands.h"

#define DIALECT "https://json-schema.org/draft/2020-12/schema"
#define ENV "env"

/* These own their arguments, and return NULL if an allocation failed or an argument is NULL. */
static struct json_object *add_member(struct json_object *object, const char *key,
				      struct json_object *value)
{
	if (object && value && !json_object_object_add(object, key, value))
		return object;
	json_object_put(object);
	json_object_put(value);
	return nullptr;
}

static struct json_object *add_item(struct json_object *array, struct json_object *item)
{
	if (array && item && !json_object_array_add(array, item))
		return array;
	json_object_put(array);
	json_object_put(item);
	return nullptr;
}

static struct json_object *add_text(struct json_object *object, const char *key, const char *text)
{
	return add_member(object, key, text ? json_object_new_string(text) : nullptr);
}

static struct json_object *new_object(const char *key, struct json_object *value)
{
	return add_member(json_object_new_object(), key, value);
}

static struct json_object *describe_type(const char *type)
{
	return new_object("type", json_object_new_string(type));
}

static struct json_object *describe_pattern(const char *pattern)
{
	return add_text(describe_type("string"), "pattern", pattern);
}

static struct json_object *describe_unsigned(void)
{
	return add_member(describe_type("integer"), "minimum", json_object_new_int(0));
}

static struct json_object *describe_array(struct json_object *item)
{
	return add_member(describe_type("array"), "items", item);
}

/* A value that has no name is its number, as a string. */
static struct json_object *describe_enum(const struct name *names)
{
	struct json_object *known = json_object_new_array();

	if (!names) {
		json_object_put(known);
		return describe_type("string");
	}
	for (; names->name; names++)
		known = add_item(known, json_object_new_string(names->name));
	known = add_item(json_object_new_array(), new_object("enum", known));
	return add_member(describe_type("string"), "anyOf",
			  add_item(known, describe_pattern("^[0-9]+$")));
}

/* The counterpart of json_add_value(). */
static struct json_object *describe_value(const struct field *field, enum type type)
{
	enum type item = type == field->type ? field->item : TYPE_ANY;

	switch (type) {
	case TYPE_NUMBER:
		return field->style == STYLE_HEX_STRING ? describe_pattern("^[0-9a-f]+$") :
							  describe_unsigned();
	case TYPE_SIGNED:
		return describe_type("integer");
	case TYPE_REAL:
		return describe_type("number");
	case TYPE_BOOL:
		return describe_type("boolean");
	case TYPE_ENUM:
		return describe_enum(field->names);
	case TYPE_FLAGS:
		return describe_array(describe_enum(field->names));
	case TYPE_GUID:
		return describe_pattern("^[0-9a-f]{4}(:[0-9a-f]{4}){3}$");
	case TYPE_TIME:
		return add_text(describe_type("string"), "format", "date-time");
	case TYPE_RANGE:
		return describe_pattern("^[0-9]+(-[0-9]+)?$");
	case TYPE_TEXT:
	case TYPE_DEVICE:
	case TYPE_LINK:
	case TYPE_ADDRESS:
		return describe_type("string");
	case TYPE_BYTES:
		return describe_array(
			add_member(describe_unsigned(), "maximum", json_object_new_int(UINT8_MAX)));
	case TYPE_LIST:
		return describe_array(describe_value(field, item == TYPE_LIST ? TYPE_ANY : item));
	case TYPE_MAP:
		return add_member(describe_type("object"), "additionalProperties",
				  describe_value(field, item == TYPE_MAP ? TYPE_ANY : item));
	case TYPE_ABSENT:
	case TYPE_ANY:
		break;
	}
	return json_object_new_object();
}

static struct json_object *describe_field(const struct field *field, enum type type,
					  struct arena *arena)
{
	return add_text(describe_value(field, type), "description",
			field->unit ? arena_printf(arena, "%s (%s)", field->help, field->unit) :
				      field->help);
}

/* The pattern for the names of a map's entries, where they stand as fields of the row. */
static const char *format_entry_pattern(const struct field *field, struct arena *arena)
{
	CLEANUP(buf_free) struct buf pattern = {};
	const char *text;

	buf_add_char(&pattern, '^');
	for (const char *key = field->keys; *key; key++)
		buf_printf(&pattern, *key == '.' ? "\\%c" : "%c", *key);
	text = arena_string(arena, buf_get_string(&pattern));
	return text ? text : "";
}

static struct json_object *describe_row(const struct query *query, struct arena *arena)
{
	struct json_object *named = json_object_new_object(), *entries = json_object_new_object();
	struct json_object *row = describe_type("object");
	const struct field *field, *any_name = nullptr;

	for (size_t i = 0; (field = query_get_field_at(query, i)); i++) {
		if (!field->json && !(field->flags & FIELD_SPREAD))
			named = add_member(named, field->name,
					   describe_field(field, field->type, arena));
		if (field->keys && !*field->keys)
			any_name = field;
		else if (field->keys)
			entries = add_member(entries, format_entry_pattern(field, arena),
					     describe_field(field, field->item, arena));
	}
	row = add_member(add_member(row, "properties", named), "patternProperties", entries);
	return add_member(row, "additionalProperties",
			  any_name ? describe_field(any_name, any_name->item, arena) :
				     json_object_new_boolean(false));
}

static struct json_object *describe_listing(struct invocation *invocation,
					    const struct object *object)
{
	struct json_object *row = nullptr;
	struct query *query;

	/* This shape brings in the fields that --interval and --count-by add. */
	if (!query_new(&query, invocation->session->host, object) &&
	    !query_set_shape(
		    query, &(struct shape){ .repeated = true, .count_by = object->fields[0].name }))
		row = describe_row(query, &invocation->arena);
	query_free(query);
	return add_text(describe_array(row), "description", object->help);
}

/* 'env' is the one command whose JSON is not a list of rows. */
static struct json_object *describe_env(void)
{
	struct json_object *env =
		add_member(describe_type("object"), "patternProperties",
			   new_object("^(NCCL|UCX|FI)_[A-Z_]+$", describe_type("string")));

	env = add_member(env, "additionalProperties", json_object_new_boolean(false));
	return add_text(env, "description", "The variables for an NCCL or UCX job");
}

static struct json_object *new_reference(const char *name, struct arena *arena)
{
	return add_text(json_object_new_object(), "$ref", arena_printf(arena, "#/$defs/%s", name));
}

/* Describes what is named @only, or everything if that is NULL. */
static struct json_object *build_schema(struct invocation *invocation, const char *only)
{
	struct json_object *listings = json_object_new_object(), *any = json_object_new_array();
	struct json_object *schema = add_text(json_object_new_object(), "$schema", DIALECT);

	for (size_t i = 0; catalog[i]; i++) {
		if (only && strcmp(catalog[i]->name, only) != 0)
			continue;
		listings = add_member(listings, catalog[i]->name,
				      describe_listing(invocation, catalog[i]));
		any = add_item(any, new_reference(catalog[i]->name, &invocation->arena));
	}
	if (!only || !strcmp(only, ENV)) {
		listings = add_member(listings, ENV, describe_env());
		any = add_item(any, new_reference(ENV, &invocation->arena));
	}
	schema = add_text(schema, "title", "What rdmatool " RDMATOOL_VERSION " prints with -j");
	return add_member(add_member(schema, "anyOf", any), "$defs", listings);
}

int run_schema(struct invocation *invocation)
{
	const char *only = invocation->word_count ? invocation->words[0] : nullptr;
	struct json_object *schema;
	struct buf out = {};
	const char *text;

	if (invocation->word_count > 1)
		return diag_usage(invocation->diag, "'schema' takes one object, or none for all");
	if (only && strcmp(only, ENV) != 0) {
		const struct object *object = catalog_find(only, invocation->diag);

		if (!object)
			return -EINVAL;
		only = object->name;
	}
	schema = build_schema(invocation, only);
	text = json_object_to_json_string_ext(schema, JSON_C_TO_STRING_PRETTY |
							      JSON_C_TO_STRING_SPACED |
							      JSON_C_TO_STRING_NOSLASHESCAPE);
	if (schema && text && !invocation->arena.failed)
		buf_printf(&out, "%s\n", text);
	json_object_put(schema);
	return out.length ? invocation_print(invocation, &out) : diag_no_memory(invocation->diag);
}
