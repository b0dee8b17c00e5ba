// SPDX-License-Identifier: MIT
/* JSON, written as the rows come: one array, or JSON Lines. */
#include "output/json.h"

#include "base/utf8.h"

/* A depth is how far the current line is indented. This one means no white space at all. */
#define JSON_COMPACT (-1)

static void escape_character(struct buf *out, const char **text, size_t *length)
{
	uint32_t character;
	size_t size = utf8_decode(*text, *length, &character);

	if (!size || utf8_mimics_escape(*text, *length))
		buf_printf(out, "\\\\x%02x", (unsigned char)**text);
	else if (character == '"' || character == '\\')
		buf_printf(out, "\\%c", **text);
	else if (character == '\n' || character == '\t')
		buf_add_string(out, character == '\n' ? "\\n" : "\\t");
	else if (utf8_is_control(character))
		buf_printf(out, "\\u%04x", character);
	else
		buf_add(out, *text, size);
	*text += size ? size : 1;
	*length -= size ? size : 1;
}

void json_add_string(struct buf *out, const char *text, size_t length)
{
	buf_add_char(out, '"');
	while (length) {
		size_t plain = 0;

		while (plain < length && text[plain] >= ' ' && text[plain] <= '~' &&
		       text[plain] != '"' && text[plain] != '\\')
			plain++;
		buf_add(out, text, plain);
		text += plain;
		length -= plain;
		if (length)
			escape_character(out, &text, &length);
	}
	buf_add_char(out, '"');
}

int json_get_member_depth(int depth)
{
	return depth == JSON_COMPACT ? depth : depth + 1;
}

void json_add_newline(struct buf *out, int depth)
{
	if (depth == JSON_COMPACT)
		return;
	buf_add_char(out, '\n');
	buf_add_repeated(out, ' ', 4 * (size_t)depth);
}

void json_add_key(struct buf *out, const char *key, int depth)
{
	json_add_newline(out, depth);
	json_add_string(out, key, strlen(key));
	buf_add_string(out, depth == JSON_COMPACT ? ":" : ": ");
}

void json_add_item_separator(struct buf *out, int depth)
{
	buf_add_string(out, depth == JSON_COMPACT ? "," : ", ");
}

static void add_object(struct buf *out, const struct value *map, int depth)
{
	bool any = false;

	buf_add_char(out, '{');
	for (uint32_t i = 0; i < map->length; i++) {
		if (!map->entries[i].value.type)
			continue;
		if (any)
			buf_add_char(out, ',');
		any = true;
		json_add_key(out, map->entries[i].key, json_get_member_depth(depth));
		json_add_value(out, &map->entries[i].value, json_get_member_depth(depth));
	}
	if (any)
		json_add_newline(out, depth);
	buf_add_char(out, '}');
}

static void add_array(struct buf *out, const struct value *value, int depth)
{
	uint64_t flags = value->type == TYPE_FLAGS ? value->number : 0;
	uint32_t count =
		value->type == TYPE_FLAGS ? (uint32_t)__builtin_popcountll(flags) : value->length;

	buf_add_char(out, '[');
	for (uint32_t i = 0; i < count; i++, flags &= flags - 1) {
		struct value item = { .type = TYPE_ENUM, .names = value->names };

		if (value->type == TYPE_FLAGS)
			item.number = (uint64_t)__builtin_ctzll(flags);
		else
			item = value->type == TYPE_BYTES ? value_from_number(value->bytes[i]) :
							   value->items[i];
		if (i)
			json_add_item_separator(out, depth);
		json_add_value(out, &item, depth);
	}
	buf_add_char(out, ']');
}

void json_add_value(struct buf *out, const struct value *value, int depth)
{
	switch (value->type) {
	case TYPE_ABSENT:
		buf_add_string(out, "null");
		break;
	case TYPE_NUMBER:
		if (value->style == STYLE_HEX_STRING) {
			buf_add_char(out, '"');
			buf_add_hex(out, value->number, 1);
			buf_add_char(out, '"');
		} else {
			buf_add_decimal(out, value->number);
		}
		break;
	case TYPE_SIGNED:
	case TYPE_REAL:
		value_format(out, value);
		break;
	case TYPE_BOOL:
		buf_add_string(out, value->number ? "true" : "false");
		break;
	case TYPE_TEXT:
	case TYPE_DEVICE:
	case TYPE_LINK:
		json_add_string(out, value->text, value->length);
		break;
	case TYPE_FLAGS:
	case TYPE_BYTES:
	case TYPE_LIST:
		add_array(out, value, depth);
		break;
	case TYPE_MAP:
		add_object(out, value, depth);
		break;
	default: /* Their plain forms come from our own tables, and need no escaping. */
		buf_add_char(out, '"');
		value_format(out, value);
		buf_add_char(out, '"');
	}
}

/* Each column's key is escaped once, not for each row. */
struct keys {
	int depth;
	struct value texts[]; /* With the comma before them. */
};

static void prepare_keys(struct output *out, int depth)
{
	struct keys *keys = arena_alloc(
		&out->arena, sizeof(*keys) + out->columns.count * sizeof(keys->texts[0]));

	out->state = keys;
	if (!keys)
		return;
	keys->depth = depth;
	for (size_t i = 0; i < out->columns.count; i++) {
		out->scratch.length = 0;
		buf_add_char(&out->scratch, ',');
		json_add_key(&out->scratch, out->columns.fields[i]->name,
			     json_get_member_depth(depth));
		keys->texts[i] =
			value_from_text(arena_string(&out->arena, buf_get_string(&out->scratch)));
	}
}

static bool is_column(const struct output *out, const char *name)
{
	for (size_t i = 0; i < out->columns.count; i++)
		if (!strcmp(out->columns.fields[i]->name, name))
			return true;
	return false;
}

static void add_row(struct output *out, const struct value *cells)
{
	const struct keys *keys = out->state;
	struct buf *buf = &out->buf;
	size_t start = buf->length;

	for (size_t i = 0; i < out->columns.count; i++) {
		if (!cells[i].type)
			continue;
		if (!(out->columns.fields[i]->flags & FIELD_SPREAD)) {
			buf_add(buf, keys->texts[i].text, keys->texts[i].length);
			json_add_value(buf, &cells[i], json_get_member_depth(keys->depth));
			continue;
		}
		for (uint32_t j = 0; j < cells[i].length; j++) {
			if (is_column(out, cells[i].entries[j].key))
				continue;
			buf_add_char(buf, ',');
			json_add_key(buf, cells[i].entries[j].key,
				     json_get_member_depth(keys->depth));
			json_add_value(buf, &cells[i].entries[j].value,
				       json_get_member_depth(keys->depth));
		}
	}
	/* The first comma becomes the brace. */
	if (buf->length > start)
		buf->data[start] = '{';
	else
		buf_add_char(buf, '{');
	json_add_newline(buf, keys->depth);
	buf_add_char(buf, '}');
}

static int get_row_depth(const struct output *out)
{
	return out->pretty && out->format == &json_format ? 1 : JSON_COMPACT;
}

int json_begin_row(struct output *out)
{
	if (out->format == &json_format) {
		buf_add_char(&out->buf, out->rows ? ',' : '[');
		json_add_newline(&out->buf, get_row_depth(out));
	}
	return get_row_depth(out);
}

void json_end_row(struct output *out)
{
	if (out->format == &jsonl_format)
		buf_add_char(&out->buf, '\n');
}

static void begin_rows(struct output *out)
{
	prepare_keys(out, get_row_depth(out));
}

static void write_row(struct output *out, const struct value *cells)
{
	json_begin_row(out);
	add_row(out, cells);
	json_end_row(out);
}

static void end_array(struct output *out)
{
	buf_add_string(&out->buf, !out->rows ? "[]\n" : out->pretty ? "\n]\n" : "]\n");
}

const struct format json_format = { "json", .json = true, .begin = begin_rows, .row = write_row,
				    .end = end_array };
const struct format jsonl_format = { "jsonl", .json = true, .begin = begin_rows, .row = write_row };
