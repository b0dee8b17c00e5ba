// SPDX-License-Identifier: MIT
/* Draws top's screen. The selection and bad values have marks, so colour is not needed. */
#include "base/cleanup.h"
#include "top/screen.h"

#ifdef HAVE_NCURSESW
#include <curses.h>

#include "base/clock.h"
#include "base/utf8.h"
#include "output/output.h"

#define MARGIN 2
#define TEXT_WIDTH_MAX 47 /* An IPv6 address with its port. */
#define TEXT_WIDTH_MIN 12
#define GRAPH_WIDTH_MIN 8

/* Draws escaped text in @width columns. What is too long ends in a tilde, or loses its start. */
static void draw_text(const struct display *display, int y, int x, int width, const char *text,
		      const struct pane_column *column)
{
	size_t length = strlen(text), size;
	int used = (int)text_get_width(text, length);
	bool keep_end = column && column->form == CELL_GRAPH, cut = used > width && !keep_end;
	uint32_t character;

	if (move(y, x + (column && column->right && used < width ? width - used : 0)) == ERR)
		return;
	for (int left = width - cut; (size = utf8_decode(text, length, &character));
	     text += size, length -= size) {
		int char_width = (int)text_get_width(text, size);

		if (keep_end && used > width) {
			used -= char_width;
			continue;
		}
		if ((left -= char_width) < 0)
			break;
		addnstr(size > 1 && !display->state->blocks ? "??" : text,
			size > 1 && !display->state->blocks ? char_width : (int)size);
	}
	if (cut && width > 0)
		addch('~');
}

static PRINTF(3, 4) void draw_line(const struct display *display, int y, const char *format, ...)
{
	CLEANUP(buf_free) struct buf text = {}, escaped = {};
	va_list arguments;

	va_start(arguments, format);
	buf_vprintf(&text, format, arguments);
	va_end(arguments);
	utf8_escape(&escaped, buf_get_string(&text), text.length);
	draw_text(display, y, 0, COLS - 1, buf_get_string(&escaped), nullptr);
}

static const char *format_cell(const struct display *display, const struct pane *pane,
			       const struct pane_row *row, size_t i, struct buf *text)
{
	static const char *const arrows[2][2] = { { "^", "v" }, { "▴", "▾" } };
	const struct pane_column *column = &pane->columns[i];

	text->length = 0;
	if (!row) {
		buf_printf(text, "%s%s", column->title,
			   i == pane->sort ? arrows[display->state->blocks][pane->descending] : "");
	} else {
		pane_format(text, column, &row->cells[i]);
		buf_add_string(text, output_is_bad(&row->cells[i], column->alarm) ? "!" : "");
	}
	return buf_get_string(text);
}

static int compute_overflow(const int *widths, size_t count)
{
	int total = MARGIN - COLUMN_GAP;

	for (size_t i = 0; i < count; i++)
		total += widths[i] ? widths[i] + COLUMN_GAP : 0;
	return total - (COLS - 1);
}

/*
 * Fits a table to the screen: drops columns, except the sorted one, then cuts long text. Returns
 * how many it dropped.
 */
static size_t fit_columns(const struct pane *pane, int *widths, size_t count)
{
	size_t dropped = 0;
	int slack = 0;

	for (size_t i = 0; i < count; i++)
		if (pane->columns[i].cut_to && widths[i] > pane->columns[i].cut_to)
			slack += widths[i] - pane->columns[i].cut_to;
	for (unsigned int drop = PANE_COLUMNS_MAX; drop && compute_overflow(widths, count) > slack;
	     drop--) {
		for (size_t i = 0; i < count; i++) {
			if (pane->columns[i].drop == drop && i != pane->sort) {
				widths[i] = 0;
				dropped++;
			}
		}
	}
	for (size_t i = count; i--;) {
		int over = compute_overflow(widths, count);

		if (pane->columns[i].form == CELL_GRAPH && widths[i] && over < 0)
			widths[i] -= over;
		else if (!pane->columns[i].right && widths[i] > TEXT_WIDTH_MIN && over > 0)
			widths[i] = widths[i] - over > TEXT_WIDTH_MIN ? widths[i] - over :
									TEXT_WIDTH_MIN;
	}
	return dropped;
}

static void measure_columns(const struct display *display, const struct pane *pane, size_t rows,
			    int *widths, struct buf *text)
{
	size_t count = pane_count_columns(pane);

	for (size_t i = 0; i < count; i++) {
		const char *title = format_cell(display, pane, nullptr, i, text);

		widths[i] = (int)text_get_width(title, text->length);
		for (size_t j = pane->first; j < pane->first + rows && pane_get_row(pane, j); j++) {
			const char *cell =
				format_cell(display, pane, pane_get_row(pane, j), i, text);
			int width = (int)text_get_width(cell, text->length);

			if (width > widths[i])
				widths[i] = width < TEXT_WIDTH_MAX ? width : TEXT_WIDTH_MAX;
		}
		if (pane->columns[i].form == CELL_GRAPH)
			widths[i] = GRAPH_WIDTH_MIN;
		if (pane->columns[i].optional && pane_column_is_empty(pane, i))
			widths[i] = 0;
	}
}

/* Draws @row, or the header if it is NULL. */
static void draw_row(const struct display *display, const struct pane *pane,
		     const struct pane_row *row, int y, const int *widths, attr_t attributes)
{
	CLEANUP(buf_free) struct buf text = {};
	int x = MARGIN;

	attrset(attributes);
	mvhline(y, 0, ' ' | attributes, COLS);
	if (row && attributes)
		mvaddch(y, 0, '>');
	for (size_t i = 0; pane->columns[i].title && x < COLS; i++) {
		bool bad = row && output_is_bad(&row->cells[i], pane->columns[i].alarm);

		if (!widths[i])
			continue;
		attrset(attributes |
			(bad ? A_BOLD | (display->color ? COLOR_PAIR(PAIR_BAD) : 0) : 0));
		draw_text(display, y, x, widths[i] < COLS - x ? widths[i] : COLS - x,
			  format_cell(display, pane, row, i, &text), &pane->columns[i]);
		x += widths[i] + COLUMN_GAP;
	}
	attrset(A_NORMAL);
}

/* A title, a header, and @rows rows. */
static void draw_pane(struct display *display, size_t pane_index, int y, size_t rows)
{
	struct pane *pane = &display->state->panes[pane_index];
	size_t length = pane_get_length(pane), dropped;
	int widths[PANE_COLUMNS_MAX] = {};
	CLEANUP(buf_free) struct buf text = {};

	if (pane->first + rows > length)
		pane->first = length > rows ? length - rows : 0;
	if (pane->selected < pane->first)
		pane->first = pane->selected;
	if (pane->selected >= pane->first + rows)
		pane->first = pane->selected + 1 - rows;
	measure_columns(display, pane, rows, widths, &text);
	dropped = fit_columns(pane, widths, pane_count_columns(pane));
	text.length = 0;
	if (pane_index > PANE_OWNERS)
		buf_add_string(&text, buf_get_string(&display->state->opened));
	if (pane->age)
		buf_printf(&text, ", stale for %llu s!", (unsigned long long)pane->age);
	if (length > rows)
		buf_printf(&text, ", %zu-%zu of %zu", pane->first + 1, pane->first + rows, length);
	if (pane->filter.length)
		buf_printf(&text, ", filter '%s'", buf_get_string(&pane->filter));
	if (dropped)
		buf_printf(&text, " (no room for %zu column%s)", dropped, dropped == 1 ? "" : "s");
	draw_line(display, y, "%s%s", pane->title, buf_get_string(&text));
	draw_row(display, pane, nullptr, y + 1, widths, A_BOLD);
	if (!length)
		draw_line(display, y + 2, "  %s", pane->filled ? pane->when_empty : "listing...");
	for (size_t i = 0; i < rows && pane->first + i < length; i++)
		draw_row(display, pane, pane_get_row(pane, pane->first + i), y + 2 + (int)i, widths,
			 pane_index == display->focus && pane->first + i == pane->selected ?
				 A_REVERSE :
				 A_NORMAL);
}

static void draw_help(const struct display *display)
{
	int y = 2;

	for (const struct binding *binding = bindings; binding->label; binding++)
		draw_line(display, y++, "  %-8s %s", binding->label, binding->help);
	draw_line(display, ++y,
		  "  b/s is bits and p/s packets a second. USE is the busier direction's share");
	draw_line(display, ++y,
		  "  of LINE. +OBJECTS, +BYTES and CHANGE count from when top started.");
	draw_line(display, ++y, "  STALE is how long a port has not answered. ! marks trouble.");
	draw_line(display, LINES - 1, "Press any key.");
}

static void draw_tables(struct display *display)
{
	struct top_state *state = display->state;
	/* The top and bottom lines, two for each table's heading, and one before each. */
	size_t row_capacity = LINES > 10 ? (size_t)LINES - 8 : 2,
	       ports = pane_get_length(&state->panes[PANE_PORTS]);
	/* A host's ports are few and should all be visible, whereas owners are sorted. */
	size_t max_ports = state->lower == PANE_OWNERS ? row_capacity * 3 / 4 : row_capacity / 2;

	ports = !ports ? 1 : ports < max_ports ? ports : max_ports;
	draw_pane(display, PANE_PORTS, 2, ports);
	draw_pane(display, state->lower, 5 + (int)ports, row_capacity - ports);
	if (state_get_message(state))
		draw_line(display, 1, "! %s", state_get_message(state));
	if (display->edits_filter)
		draw_line(display, LINES - 1, "Filter: %s_",
			  buf_get_string(&state->panes[display->focus].filter));
	else
		draw_line(display, LINES - 1,
			  "%s  < > sort  / filter  Tab switch  p pause  ? help  q quit",
			  display->focus == PANE_PORTS	? "Enter counters" :
			  display->focus == PANE_OWNERS ? "Enter QPs" :
							  "Esc back");
}

void draw_screen(struct display *display)
{
	erase();
	draw_line(display, 0, "rdmatool top, every %g s%s",
		  (double)display->state->interval / SECOND, display->paused ? ", PAUSED" : "");
	if (display->shows_help)
		draw_help(display);
	else
		draw_tables(display);
	refresh();
}
#endif
