// SPDX-License-Identifier: MIT
/* Aligned columns. Only a terminal gets shortened sizes, and as much of the table as fits. */
#include <ctype.h>

#include "base/utf8.h"
#include "output/fit.h"

/* A cell is stored as one of these bytes, then its text and a NUL. */
enum mark {
	MARK_PLAIN = 1,
	MARK_BAD,
	MARK_HEADER
};

struct grid {
	struct buf cells;
	struct table_column columns[];
};

static void close_cell(struct grid *grid, size_t column, size_t start)
{
	size_t width = grid->cells.failed ?
			       0 :
			       text_get_width(grid->cells.data + start, grid->cells.length - start);

	if (width > grid->columns[column].width)
		grid->columns[column].width = width;
	buf_add_char(&grid->cells, '\0');
}

static void begin_table(struct output *out)
{
	struct grid *grid = arena_alloc(
		&out->arena, sizeof(*grid) + out->columns.count * sizeof(struct table_column));

	out->state = grid;
	for (size_t i = 0; grid && i < out->columns.count; i++) {
		const struct field *field = out->columns.fields[i];
		size_t start = grid->cells.length + 1;

		grid->columns[i].field = field;
		grid->columns[i].width = 1;
		grid->columns[i].right = field->type == TYPE_NUMBER || field->type == TYPE_SIGNED ||
					 field->type == TYPE_REAL;
		if (out->no_header)
			continue;
		out->scratch.length = 0;
		for (const char *letter = field->name; *letter; letter++)
			buf_add_char(&out->scratch, (char)toupper((unsigned char)*letter));
		buf_add_char(&grid->cells, MARK_HEADER);
		utf8_escape(&grid->cells, buf_get_string(&out->scratch), out->scratch.length);
		close_cell(grid, i, start);
	}
}

/* Shortens a number of bytes, or a difference or rate of bytes. Returns false for other values. */
static bool add_short_size(struct buf *to, const struct value *value)
{
	double bytes;

	if (value->style != STYLE_SIZE)
		return false;
	if (value->type == TYPE_NUMBER && !name_find_by_value(value->names, value->number))
		bytes = (double)value->number;
	else if (value->type == TYPE_SIGNED)
		bytes = (double)value->integer;
	else if (value->type == TYPE_REAL)
		bytes = value->real;
	else
		return false;
	if (bytes > -1024 && bytes < 1024)
		return false;
	buf_add_string(to, bytes < 0 ? "-" : "");
	bytes = bytes < 0 ? -bytes : bytes;
	output_add_size(to, bytes < 0x1p64 ? (uint64_t)bytes : UINT64_MAX);
	return true;
}

static void add_row(struct output *out, const struct value *cells)
{
	struct grid *grid = out->state;

	for (size_t i = 0; i < out->columns.count; i++) {
		bool bad = output_is_bad(&cells[i], out->columns.fields[i]->flags & FIELD_ALARM);
		size_t start = grid->cells.length + 1;

		buf_add_char(&grid->cells, bad ? MARK_BAD : MARK_PLAIN);
		if (!out->terminal || !add_short_size(&grid->cells, &cells[i]))
			output_add_value(out, &grid->cells, &cells[i]);
		if (grid->cells.length == start)
			buf_add_char(&grid->cells, '-');
		grid->columns[i].used |= cells[i].type != TYPE_ABSENT;
		grid->columns[i].bad |= bad;
		close_cell(grid, i, start);
	}
}

/* How many bytes of a cell to show before CUT_MARK. A list is cut between items if it can be. */
static size_t get_cut_length(const struct table_column *column, const char *text, size_t length)
{
	size_t kept = text_fit_width(text, length, column->shown - strlen(CUT_MARK));
	const char *comma = column->field->type == TYPE_LIST ? memrchr(text, ',', kept) : nullptr;

	return comma ? (size_t)(comma + 1 - text) : kept;
}

/* Padding is deferred in *@pending_padding until more text follows, so that no line ends in spaces.
 */
static void print_cell(struct output *out, const struct table_column *column, const char *cell,
		       size_t *pending_padding)
{
	const char *color = !out->color || *cell == MARK_PLAIN ? nullptr :
			    *cell == MARK_BAD		       ? COLOR_BAD :
								 COLOR_HEADER;
	const char *text = cell + 1, *mark = "";
	size_t length = strlen(text), width = text_get_width(text, length), padding;

	if (width > column->shown) {
		mark = CUT_MARK;
		length = get_cut_length(column, text, length);
		width = text_get_width(text, length) + strlen(mark);
	}
	padding = column->shown - width;
	buf_add_repeated(&out->buf, ' ', *pending_padding + (column->right ? padding : 0));
	if (color)
		buf_add_string(&out->buf, color);
	buf_add(&out->buf, text, length);
	buf_add_string(&out->buf, mark);
	if (color)
		buf_add_string(&out->buf, COLOR_OFF);
	*pending_padding = COLUMN_GAP + (column->right ? 0 : padding);
}

/* Prints @cell unless it is empty, the header, or the same as that of the @previous row. */
static void print_below_row(struct output *out, const char *cell, const char *previous)
{
	static const char indent[] = "    ";

	if (*cell == MARK_HEADER || !strcmp(cell + 1, "-") || (previous && !strcmp(cell, previous)))
		return;
	buf_add_string(&out->buf, indent);
	output_add_wrapped(out, strlen(indent), indent, cell + 1);
}

static void print_rows(struct output *out, const struct grid *grid, const struct table_fit *fit)
{
	const char *previous = nullptr;

	for (size_t at = 0; at < grid->cells.length && !out->buf.failed && !output_drain(out);) {
		const char *below = nullptr;
		size_t pending_padding = 0;

		for (size_t i = 0; i < out->columns.count; i++) {
			if (grid->columns[i].shown)
				print_cell(out, &grid->columns[i], grid->cells.data + at,
					   &pending_padding);
			else if (fit->parts == 1 && fit_is_below_row(fit, &grid->columns[i]))
				below = grid->cells.data + at;
			at += strlen(grid->cells.data + at) + 1;
		}
		buf_add_char(&out->buf, '\n');
		if (below)
			print_below_row(out, below, previous);
		previous = fit->all_named ? nullptr : below;
	}
}

/* A repeated listing names the omitted columns only when they change. */
static void print_losses(struct output *out, const struct table_fit *fit)
{
	out->scratch.length = 0;
	fit_describe_losses(&out->scratch, fit);
	if (out->scratch.length &&
	    strcmp(buf_get_string(&out->scratch), buf_get_string(&out->header)) != 0)
		output_add_wrapped(out, 0, "", buf_get_string(&out->scratch));
	out->header.length = 0;
	buf_add(&out->header, out->scratch.data, out->scratch.length);
}

static void print_table(struct output *out)
{
	struct table_fit fit = { .count = out->columns.count,
				 .width = output_get_width(out),
				 .all_named = !out->columns.stock };
	struct grid *grid = out->state;

	if (!grid)
		return;
	out->buf.failed |= grid->cells.failed;
	fit.columns = grid->columns;
	/* Scripts get the same columns every time; a person is spared the empty ones. */
	for (size_t i = 0; out->terminal && out->columns.stock && out->rows && i < fit.count; i++)
		if (!grid->columns[i].used && !(grid->columns[i].field->flags & FIELD_NAMED))
			grid->columns[i].width = 0;
	for (bool first = true; fit_next_part(&fit); first = false) {
		buf_add_string(&out->buf, first ? "" : "\n");
		print_rows(out, grid, &fit);
	}
	if (out->rows)
		print_losses(out, &fit);
	buf_free(&grid->cells);
}

const struct format table_format = { "table", .flat = true, .begin = begin_table, .row = add_row,
				     .end = print_table };
