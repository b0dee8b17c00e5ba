/* SPDX-License-Identifier: MIT */
/* Chooses the columns of a table that fit a terminal. */
#ifndef OUTPUT_FIT_H
#define OUTPUT_FIT_H

#include "output/output.h"

#define CUT_MARK "..."

struct table_column {
	const struct field *field;
	size_t width; /* The widest cell's. 0 hides the column. */
	bool right, used, bad;

	size_t shown; /* Its width in the current part, or 0 if it is not in that part. */
	bool printed, cut;
};

/* Set the first four members and zero the rest. */
struct table_fit {
	struct table_column *columns;
	size_t count;
	size_t width; /* The terminal's, or SIZE_MAX. */
	bool all_named;
	size_t free_width; /* Unused width, plus the gap that the first column omits. */
	unsigned int parts;
};

/*
 * Sets each column's .shown, or returns false if nothing is left to print. A table has more than
 * one part only if the columns that the user named do not fit side by side.
 */
bool fit_next_part(struct table_fit *fit);

/* Whether the column has no room beside the others, and is printed below each row instead. */
bool fit_is_below_row(const struct table_fit *fit, const struct table_column *column);

/* After the last part: appends a sentence about the columns that were left out or cut, if any. */
void fit_describe_losses(struct buf *out, const struct table_fit *fit);

#endif
