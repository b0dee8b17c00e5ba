// SPDX-License-Identifier: MIT
/* iproute2's form: "NAME VALUE " for each field, unless the field's row says otherwise. */
#include "base/utf8.h"
#include "output/output.h"

constexpr int WRAP_COLUMN = 80;
constexpr int BYTES_PER_LINE = 16;

static void add_form(struct output *out, const char *form)
{
	for (; *form; form++)
		buf_add_char(&out->buf, (char)(*form == '\n' && out->oneline ? '\\' : *form));
}

static void add_name(struct output *out, const char *name)
{
	utf8_escape(&out->buf, name, strlen(name));
	buf_add_char(&out->buf, ' ');
}

static void add_entries(struct output *out, const struct field *field, const struct value *map,
			const char *between)
{
	size_t line = out->buf.length;

	for (uint32_t i = 0; i < map->length; i++) {
		if (i && (!(field->flags & FIELD_WRAP) || out->buf.length - line > WRAP_COLUMN)) {
			add_form(out, between);
			line = out->buf.length;
		}
		add_name(out, map->entries[i].key);
		output_add_value(out, &out->buf, &map->entries[i].value);
		if (out->columns.stock && i + 1 < map->length &&
		    map->entries[i + 1].value.style == STYLE_MAXIMUM) {
			buf_add_char(&out->buf, '/');
			output_add_value(out, &out->buf, &map->entries[++i].value);
		}
		buf_add_char(&out->buf, ' ');
	}
}

static void add_hex_dump(struct output *out, const struct value *value, const char *between)
{
	for (uint32_t i = 0; i < value->length; i++) {
		if (i % BYTES_PER_LINE == 0) {
			add_form(out, i ? between : "");
			buf_add_hex(&out->buf, i, 4);
			buf_add_char(&out->buf, ':');
		}
		buf_add_char(&out->buf, ' ');
		buf_add_hex(&out->buf, value->bytes[i], 2);
	}
}

static void add_items(struct output *out, const struct field *field, const struct value *value,
		      const char *between)
{
	if (value->type == TYPE_MAP) {
		add_entries(out, field, value, between);
	} else if (value->type == TYPE_BYTES) {
		add_hex_dump(out, value, between);
	} else if (value->type == TYPE_FLAGS) {
		for (uint64_t rest = value->number; rest; rest &= rest - 1) {
			add_form(out, rest == value->number ? "" : between);
			name_format(&out->buf, value->names, (uint64_t)__builtin_ctzll(rest));
		}
	} else {
		for (uint32_t i = 0; i < value->length; i++) {
			add_form(out, i ? between : "");
			output_add_value(out, &out->buf, &value->items[i]);
		}
	}
}

/* What stands around a column's value, worked out once and not for each row. */
struct frame {
	struct value before, after;
	bool plain; /* It starts with a name, which needs a space in front. */
	bool itemised, new_line;
};

static struct value pop_form(struct output *out, size_t start)
{
	const char *all = buf_get_string(&out->buf);
	struct value form =
		value_from_text(arena_string(&out->arena, out->buf.failed ? "" : all + start));

	out->buf.length = start;
	return form;
}

/* Fields that were chosen by name all have the plain form, so that scripts can rely on it. */
static void begin_rows(struct output *out)
{
	struct frame *frames = arena_alloc(&out->arena, out->columns.count * sizeof(*frames));
	bool own_forms = out->columns.stock;
	size_t start = out->buf.length;

	out->state = frames;
	for (size_t i = 0; frames && i < out->columns.count; i++) {
		const struct field *field = out->columns.fields[i];
		bool spread = field->flags & FIELD_SPREAD;

		frames[i].plain = !own_forms || !field->before;
		frames[i].itemised = spread || (own_forms && field->between);
		frames[i].new_line = own_forms && field->flags & FIELD_NEW_LINE;
		if (!frames[i].plain)
			add_form(out, field->before);
		else if (!spread)
			add_name(out, field->name);
		frames[i].before = pop_form(out, start);
		add_form(out, own_forms && field->after ? field->after : spread ? "" : " ");
		frames[i].after = pop_form(out, start);
	}
}

static void add_field(struct output *out, const struct field *field, const struct frame *frame,
		      const struct value *value)
{
	bool bad = out->color && output_is_bad(value, field->flags & FIELD_ALARM);

	buf_add(&out->buf, frame->before.text, frame->before.length);
	if (bad)
		buf_add_string(&out->buf, COLOR_BAD);
	if (frame->itemised)
		add_items(out, field, value,
			  out->columns.stock && field->between ? field->between : "");
	else if (value->type == TYPE_NUMBER && value->style == STYLE_PLAIN) /* Most fields are. */
		buf_add_decimal(&out->buf, value->number);
	else
		output_add_value(out, &out->buf, value);
	if (bad)
		buf_add_string(&out->buf, COLOR_OFF);
	buf_add(&out->buf, frame->after.text, frame->after.length);
}

static void write_row(struct output *out, const struct value *cells)
{
	const struct frame *frames = out->state;
	struct buf *buf = &out->buf;
	size_t start = buf->length;
	bool new_line = false;

	for (size_t i = 0; i < out->columns.count; i++) {
		new_line |= frames[i].new_line;
		if (!cells[i].type)
			continue;
		if (new_line)
			add_form(out, "\n    ");
		new_line = false;
		if (frames[i].plain && buf->length > start && buf->data[buf->length - 1] != ' ' &&
		    buf->data[buf->length - 1] != '\t')
			buf_add_char(buf, ' ');
		add_field(out, out->columns.fields[i], &frames[i], &cells[i]);
	}
	buf_add_char(buf, '\n');
}

const struct format text_format = { "text", .begin = begin_rows, .row = write_row };
