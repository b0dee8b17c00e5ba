// SPDX-License-Identifier: MIT
#include "output/output.h"

#include "base/utf8.h"

constexpr int FLUSH_BYTES = 64 << 10;

const struct format *const formats[] = { &text_format,	&table_format, &json_format,
					 &jsonl_format, &csv_format,   nullptr };

int output_flush(struct output *out)
{
	if (!out->error && (out->scratch.failed || out->arena.failed))
		out->error = -ENOMEM;
	if (!out->error)
		out->error = buf_flush(&out->buf, out->fd);
	out->buf.length = 0;
	if (!out->error)
		return 0;
	return diag_fail(out->diag, out->error, "cannot write the output: %s",
			 strerror(-out->error));
}

int output_drain(struct output *out)
{
	return out->buf.length >= FLUSH_BYTES || out->terminal || out->eager ? output_flush(out) :
									       0;
}

static int begin_rows(const struct columns *columns, void *data)
{
	const struct field **fields;
	struct output *out = data;

	fields = arena_alloc(&out->arena, columns->count * sizeof(const struct field *));
	for (size_t i = 0; fields && i < columns->count; i++) {
		struct field copy = *columns->fields[i];

		copy.name = arena_string(&out->arena, copy.name);
		fields[i] = arena_copy(&out->arena, &copy, sizeof(copy));
	}
	if (out->arena.failed)
		return diag_no_memory(out->diag);
	out->columns = (struct columns){ fields, columns->count, columns->stock };
	if (out->format->begin)
		out->format->begin(out);
	return out->arena.failed ? diag_no_memory(out->diag) : 0;
}

static int write_row(const struct value *cells, void *data)
{
	struct output *out = data;

	out->format->row(out, cells);
	out->rows++;
	return output_drain(out);
}

struct receiver output_get_receiver(struct output *out)
{
	return (struct receiver){ begin_rows, write_row, out };
}

int output_end(struct output *out)
{
	int err;

	if (out->format->end)
		out->format->end(out);
	err = output_flush(out);
	out->columns = (struct columns){};
	out->rows = 0;
	out->state = nullptr;
	arena_reset(&out->arena);
	return err;
}

void output_free(struct output *out)
{
	buf_free(&out->buf);
	buf_free(&out->scratch);
	buf_free(&out->header);
	arena_free(&out->arena);
}

void output_add_value(struct output *out, struct buf *to, const struct value *value)
{
	if (type_is_text(value->type)) {
		if (value->style == STYLE_KERNEL)
			buf_add_char(to, '[');
		utf8_escape(to, value->text, value->length);
		if (value->style == STYLE_KERNEL)
			buf_add_char(to, ']');
	} else if (value->type == TYPE_LIST || value->type == TYPE_MAP) {
		out->scratch.length = 0;
		value_format(&out->scratch, value);
		utf8_escape(to, buf_get_string(&out->scratch), out->scratch.length);
	} else {
		value_format(to, value);
	}
}

bool output_is_bad(const struct value *value, bool alarm)
{
	const struct name *name = value->type == TYPE_ENUM ?
					  name_find_by_value(value->names, value->number) :
					  nullptr;

	return (name && name->bad) || (alarm && value->type && value->number);
}

void output_add_size(struct buf *to, uint64_t bytes)
{
	double size = (double)bytes;
	const char *unit = " KMGTPE";

	for (; size >= 1023.95; unit++)
		size /= 1024;
	if (*unit == ' ')
		buf_add_decimal(to, bytes);
	else
		buf_printf(to, "%.*f%c", (uint64_t)(size * 10 + 0.5) % 10 ? 1 : 0, size, *unit);
}
