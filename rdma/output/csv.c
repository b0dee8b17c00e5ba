// SPDX-License-Identifier: MIT
/* RFC 4180, with LF for line ends. An absent value is an empty cell, and empty text is "". */
#include "base/utf8.h"
#include "output/output.h"

/* A spreadsheet would run text that starts so. An apostrophe in front makes it text again. */
static bool is_formula(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@\t\r\n", *text);
}

static void add_text(struct buf *out, const char *text, size_t length)
{
	bool formula = is_formula(text);
	bool quoted = !length || formula || strpbrk(text, ",;\"") || text[0] == ' ' ||
		      text[length - 1] == ' ' || utf8_count_printable(text, length) < length;

	buf_add_string(out, formula ? "\"'" : quoted ? "\"" : "");
	while (*text) {
		size_t run = strcspn(text, "\"\n\r\t");

		utf8_escape(out, text, run);
		text += run;
		if (*text == '"')
			buf_add_char(out, '"');
		if (*text)
			buf_add_char(out, *text++);
	}
	buf_add_string(out, quoted ? "\"" : "");
}

/* A repeated listing has one header, and another only if its columns change. */
static void write_header(struct output *out)
{
	struct buf previous = out->header;

	if (out->no_header)
		return;
	out->header = (struct buf){};
	for (size_t i = 0; i < out->columns.count; i++) {
		const char *name = out->columns.fields[i]->name;

		buf_add_string(&out->header, i ? "," : "");
		add_text(&out->header, name, strlen(name));
	}
	buf_add_char(&out->header, '\n');
	if (strcmp(buf_get_string(&out->header), buf_get_string(&previous)) != 0)
		buf_add(&out->buf, out->header.data, out->header.length);
	out->buf.failed |= out->header.failed;
	buf_free(&previous);
}

static void write_row(struct output *out, const struct value *cells)
{
	for (size_t i = 0; i < out->columns.count; i++) {
		enum type type = cells[i].type;

		if (i)
			buf_add_char(&out->buf, ',');
		if (type == TYPE_ABSENT || type == TYPE_NUMBER || type == TYPE_SIGNED ||
		    type == TYPE_REAL) {
			value_format(&out->buf, &cells[i]);
			continue;
		}
		out->scratch.length = 0;
		value_format(&out->scratch, &cells[i]);
		add_text(&out->buf, buf_get_string(&out->scratch), out->scratch.length);
	}
	buf_add_char(&out->buf, '\n');
}

const struct format csv_format = { "csv", .flat = true, .begin = write_header, .row = write_row };
