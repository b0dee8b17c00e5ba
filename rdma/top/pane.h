/* SPDX-License-Identifier: MIT */
/* A table on the screen, which can be sorted, filtered and scrolled. Independent of curses. */
#ifndef TOP_PANE_H
#define TOP_PANE_H

#include "model/value.h"

#define PANE_COLUMNS_MAX 16

enum cell_form : uint8_t {
	CELL_PLAIN,
	CELL_SIZE, /* Bytes: 1.5K. */
	CELL_RATE, /* Per second: 1.5k. */
	CELL_PERCENT,
	CELL_AGE,   /* Seconds. */
	CELL_GRAPH, /* Text that fills the remaining width, and keeps its end. */
};

/* Tables of these end with a row that has no title. */
struct pane_column {
	const char *title;
	const char *field; /* In the sample, unless the cell is computed. */
	enum cell_form form;
	bool right, alarm;
	bool optional;	   /* Shown only while a row has a value in it. */
	bool fixed;	   /* Identifies the row, so it is never blanked. */
	unsigned int drop; /* A narrow screen drops the highest first, and never 0. */
	int cut_to;	   /* Unless 0, it is cut to this width before any column is dropped. */
};

struct pane_row {
	const char *key; /* The same from one sample to the next. */
	size_t source;	 /* The row of the sample. */
	int group;	 /* A lower group comes first, whatever the order. */
	struct value cells[PANE_COLUMNS_MAX];
};

struct pane {
	const struct pane_column *columns;
	const char *when_empty;
	const char *title;
	uint64_t age; /* In seconds, if the pane has gone stale. */
	bool filled;
	struct arena arena;
	struct buf rows;  /* Of struct pane_row. */
	struct buf shown; /* Of pointers to those that pass the filter, in order. */
	size_t sort, selected, first;
	bool descending;
	struct buf filter, selected_key;
};

/* To refill a pane: clear it, add each row and set its cells, then arrange it. */
void pane_clear(struct pane *pane);
struct pane_row *pane_add(struct pane *pane, const char *key, size_t source);
void pane_arrange(struct pane *pane);

/* Blanks all but the fixed cells, until the pane is refilled. */
void pane_mark_stale(struct pane *pane, uint64_t age);

size_t pane_count_columns(const struct pane *pane);
size_t pane_get_length(const struct pane *pane);

/* The row at @index among those that are shown, or NULL past the end. */
const struct pane_row *pane_get_row(const struct pane *pane, size_t index);

/* Moves the selection, which then stays with its row when the order changes. */
void pane_move(struct pane *pane, long rows);

/* Appends a cell as it is shown, escaped. */
void pane_format(struct buf *out, const struct pane_column *column, const struct value *cell);

bool pane_column_is_empty(const struct pane *pane, size_t column);
void pane_free(struct pane *pane);

#endif
