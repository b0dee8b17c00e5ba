// SPDX-License-Identifier: MIT
#include "top/pane.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "base/utf8.h"
#include "output/output.h"

#define SHOWN(pane) BUF_ITEMS(&(pane)->shown, const struct pane_row *)

void pane_clear(struct pane *pane)
{
	pane->rows.length = pane->shown.length = 0;
	arena_reset(&pane->arena);
	pane->filled = true;
	pane->age = 0;
}

struct pane_row *pane_add(struct pane *pane, const char *key, size_t source)
{
	struct pane_row row = { arena_string(&pane->arena, key), source };
	size_t count = BUF_COUNT(&pane->rows, struct pane_row);

	if (row.key)
		buf_add(&pane->rows, &row, sizeof(row));
	return BUF_COUNT(&pane->rows, struct pane_row) > count ?
		       &BUF_ITEMS(&pane->rows, struct pane_row)[count] :
		       nullptr;
}

void pane_mark_stale(struct pane *pane, uint64_t age)
{
	struct pane_row *rows = BUF_ITEMS(&pane->rows, struct pane_row);

	pane->age = age;
	for (size_t row = 0; row < BUF_COUNT(&pane->rows, struct pane_row); row++)
		for (size_t i = 0; pane->columns[i].title; i++)
			if (!pane->columns[i].fixed)
				rows[row].cells[i] = (struct value){};
}

size_t pane_count_columns(const struct pane *pane)
{
	size_t count = 0;

	while (pane->columns[count].title)
		count++;
	return count;
}

size_t pane_get_length(const struct pane *pane)
{
	return BUF_COUNT(&pane->shown, const struct pane_row *);
}

const struct pane_row *pane_get_row(const struct pane *pane, size_t index)
{
	return index < pane_get_length(pane) ? SHOWN(pane)[index] : nullptr;
}

static void format_rate(struct buf *out, double rate)
{
	const char *unit = " kMGTPE";

	for (; rate >= 999.5 && unit[1]; unit++)
		rate /= 1000;
	buf_printf(out, "%.*f%.*s", rate > 0 && rate < 9.95, rate, *unit != ' ', unit);
}

void pane_format(struct buf *out, const struct pane_column *column, const struct value *cell)
{
	struct value size = *cell;
	CLEANUP(buf_free) struct buf plain = {};

	if (cell->type == TYPE_SIGNED && cell->integer) {
		buf_add_char(out, cell->integer < 0 ? '-' : '+');
		size = value_from_number(cell->integer < 0 ? -cell->number : cell->number);
	}
	if (!cell->type) {
		buf_add_char(out, '-');
	} else if (column->form == CELL_SIZE) {
		output_add_size(out, size.number);
	} else if (column->form == CELL_RATE) {
		format_rate(out, cell->type == TYPE_REAL ? cell->real : (double)cell->number);
	} else if (column->form == CELL_AGE) {
		buf_printf(out, "%llu s", (unsigned long long)cell->number);
	} else if (column->form == CELL_PERCENT) {
		buf_printf(out, "%.0f%%", cell->real);
	} else {
		value_format(&plain, &size);
		utf8_escape(out, buf_get_string(&plain), plain.length);
	}
}

static int compare_rows(const void *first, const void *second, void *data)
{
	const struct pane_row *a = *(const struct pane_row *const *)first,
			      *b = *(const struct pane_row *const *)second;
	const struct pane *pane = data;
	const struct value *left = &a->cells[pane->sort], *right = &b->cells[pane->sort];
	int order = value_compare(left, right);

	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	if (!order)
		return a->source != b->source ? COMPARE(a->source, b->source) :
						value_compare(a->cells, b->cells);
	return pane->descending && left->type && right->type ? -order : order;
}

static bool matches_filter(struct pane *pane, const struct pane_row *row, struct buf *text)
{
	text->length = 0;
	for (size_t i = 0; pane->filter.length && pane->columns[i].title; i++) {
		pane_format(text, &pane->columns[i], &row->cells[i]);
		buf_add_char(text, ' ');
	}
	return strcasestr(buf_get_string(text), buf_get_string(&pane->filter));
}

void pane_arrange(struct pane *pane)
{
	CLEANUP(buf_free) struct buf text = {};

	pane->shown.length = 0;
	for (size_t i = 0; i < BUF_COUNT(&pane->rows, struct pane_row); i++) {
		const struct pane_row *row = &BUF_ITEMS(&pane->rows, struct pane_row)[i];

		if (matches_filter(pane, row, &text))
			buf_add(&pane->shown, &row, sizeof(const struct pane_row *));
	}
	if (pane_get_length(pane))
		qsort_r(SHOWN(pane), pane_get_length(pane), sizeof(const struct pane_row *),
			compare_rows, pane);
	for (size_t i = 0; pane->selected_key.length && i < pane_get_length(pane); i++)
		if (!strcmp(SHOWN(pane)[i]->key, buf_get_string(&pane->selected_key)))
			pane->selected = i;
	if (pane->selected >= pane_get_length(pane))
		pane->selected = pane_get_length(pane) ? pane_get_length(pane) - 1 : 0;
}

void pane_move(struct pane *pane, long rows)
{
	long last = (long)pane_get_length(pane) - 1, selected = (long)pane->selected + rows;

	if (last < 0)
		return;
	pane->selected = (size_t)(selected < 0 ? 0 : selected > last ? last : selected);
	pane->selected_key.length = 0;
	buf_add_string(&pane->selected_key, SHOWN(pane)[pane->selected]->key);
}

void pane_free(struct pane *pane)
{
	arena_free(&pane->arena);
	buf_free(&pane->rows);
	buf_free(&pane->shown);
	buf_free(&pane->filter);
	buf_free(&pane->selected_key);
	pane->filled = false;
	pane->age = pane->selected = pane->first = 0;
}

bool pane_column_is_empty(const struct pane *pane, size_t column)
{
	for (size_t i = 0; i < pane_get_length(pane); i++)
		if (pane_get_row(pane, i)->cells[column].type)
			return false;
	return true;
}
