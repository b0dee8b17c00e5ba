// SPDX-License-Identifier: MIT
/* What each key does in top. */
#include "top/screen.h"

#ifdef HAVE_NCURSESW
#include <curses.h>
#include <limits.h>

#define ASCII_ESCAPE 27
#define ASCII_DELETE 127
#define ALL_ROWS (LONG_MAX / 2)

static struct pane *get_focused_pane(struct display *display)
{
	return &display->state->panes[display->focus];
}

static void select_row(struct display *display, long rows)
{
	pane_move(get_focused_pane(display), rows);
}

static void turn_page(struct display *display, long pages)
{
	pane_move(get_focused_pane(display), pages * (LINES / 2));
}

static void switch_pane(struct display *display, long unused)
{
	display->focus = display->focus != PANE_PORTS ? PANE_PORTS : display->state->lower;
}

static void open_row(struct display *display, long unused)
{
	pane_move(get_focused_pane(display), 0);
	state_open_row(display->state, display->focus);
	if (display->state->lower != PANE_OWNERS)
		display->focus = display->state->lower;
	if (display->focus == PANE_QPS)
		display->paused = false;
}

static void close_filter_or_row(struct display *display, long unused)
{
	if (get_focused_pane(display)->filter.length) {
		get_focused_pane(display)->filter.length = 0;
		pane_arrange(get_focused_pane(display));
		return;
	}
	display->focus = display->state->lower == PANE_COUNTERS ? PANE_PORTS : PANE_OWNERS;
	state_close_row(display->state);
}

/* A @step of 0 reverses the order. Columns of numbers start with the largest. */
static void choose_sort(struct display *display, long step)
{
	struct pane *pane = get_focused_pane(display);
	long count = (long)pane_count_columns(pane);

	do
		pane->sort = (size_t)(((long)pane->sort + step + count) % count);
	while (step && pane->columns[pane->sort].optional &&
	       pane_column_is_empty(pane, pane->sort));
	pane->descending = step ? pane->columns[pane->sort].right : !pane->descending;
	pane_arrange(pane);
}

/* @offset is that of one of the display's bools. */
static void toggle_flag(struct display *display, long offset)
{
	*((bool *)display + offset) ^= true;
}

#define TOGGLE(member) toggle_flag, offsetof(struct display, member)

const struct binding bindings[] = {
	{ "Up k", "Select the row above", { KEY_UP, 'k' }, select_row, -1 },
	{ "Down j", "Select the row below", { KEY_DOWN, 'j' }, select_row, 1 },
	{ "PgUp", "Go up by half a screen", { KEY_PPAGE }, turn_page, -1 },
	{ "PgDn", "Go down by half a screen", { KEY_NPAGE }, turn_page, 1 },
	{ "Home g", "Go to the first row", { KEY_HOME, 'g' }, select_row, -ALL_ROWS },
	{ "End G", "Go to the last row", { KEY_END, 'G' }, select_row, ALL_ROWS },
	{ "Tab", "Switch between the two tables", { '\t' }, switch_pane },
	{ "Enter",
	  "Show an owner's QPs, or the counters of a port that have moved",
	  { '\r', '\n', KEY_ENTER },
	  open_row },
	{ "Esc",
	  "Drop the filter, or go back to the owners",
	  { ASCII_ESCAPE, KEY_BACKSPACE, ASCII_DELETE },
	  close_filter_or_row },
	{ "> s", "Sort by the next column", { '>', 's', KEY_RIGHT }, choose_sort, 1 },
	{ "<", "Sort by the previous column", { '<', KEY_LEFT }, choose_sort, -1 },
	{ "r", "Reverse the order", { 'r' }, choose_sort, 0 },
	{ "/", "Show only the rows that contain some text", { '/' }, TOGGLE(edits_filter) },
	{ "p Space", "Pause, or go on", { 'p', ' ' }, TOGGLE(paused) },
	{ "? h", "Show this help", { '?', 'h', KEY_F(1) }, TOGGLE(shows_help) },
	{ "q", "Quit", { 'q' }, TOGGLE(done) },
	{},
};

static void edit_filter(struct display *display, int key)
{
	struct buf *filter = &get_focused_pane(display)->filter;

	if (key == KEY_BACKSPACE || key == ASCII_DELETE || key == '\b') {
		while (filter->length && (filter->data[--filter->length] & 0xc0) == 0x80)
			;
	} else if (key == ASCII_ESCAPE || key == '\r' || key == '\n' || key == KEY_ENTER) {
		filter->length = key == ASCII_ESCAPE ? 0 : filter->length;
		display->edits_filter = false;
	} else if (key >= ' ' && key <= UCHAR_MAX) {
		buf_add_char(filter, (char)key);
	}
	pane_arrange(get_focused_pane(display));
}

void handle_key(struct display *display, int key)
{
	if (!key || key == KEY_RESIZE)
		return;
	if (display->shows_help) {
		display->shows_help = false;
		return;
	}
	if (display->edits_filter) {
		edit_filter(display, key);
		return;
	}
	for (const struct binding *binding = bindings; binding->label; binding++)
		for (size_t i = 0; i < ARRAY_SIZE(binding->keys); i++)
			if (binding->keys[i] == key)
				binding->act(display, binding->amount);
}
#endif
