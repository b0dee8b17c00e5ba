// SPDX-License-Identifier: MIT
#include "output/fit.h"

#include "base/utf8.h"

/* Longer text is prose or a path, whose start is better than nothing. */
constexpr int NAME_WIDTH_MAX = 32;
constexpr int CUT_WIDTH_MIN = 24;
constexpr int OMISSIONS_LISTED_MAX = 12;

/* The order in which columns are allotted width. */
enum rank {
	RANK_KEY, /* Identifies the row, so every part has it. */
	RANK_NAMED,
	RANK_BAD, /* Has a value that deserves attention. */
	RANK_HIGH,
	RANK_DETAIL, /* Requested with -d. */
	RANK_NORMAL,
	RANK_LOW,
};

static enum rank get_rank(const struct table_fit *fit, const struct table_column *column)
{
	const struct field *field = column->field;

	if (column == fit->columns || field->type == TYPE_LINK || field->type == TYPE_DEVICE)
		return RANK_KEY;
	if (fit->all_named || field->flags & FIELD_NAMED)
		return RANK_NAMED;
	if (column->bad)
		return RANK_BAD;
	if (field->priority)
		return field->priority == PRIORITY_HIGH ? RANK_HIGH : RANK_LOW;
	return field->level == LEVEL_ALWAYS ? RANK_NORMAL : RANK_DETAIL;
}

/* The first column cannot be below the row, which might then be empty. */
static bool may_be_below_row(const struct table_fit *fit, const struct table_column *column)
{
	return column->field->flags & FIELD_BELOW_ROW && column != fit->columns;
}

bool fit_is_below_row(const struct table_fit *fit, const struct table_column *column)
{
	return may_be_below_row(fit, column) && column->width && !column->printed;
}

/* Numbers, addresses, names and commands are shown whole or not at all. */
static size_t get_min_width(const struct table_fit *fit, const struct table_column *column)
{
	const struct field *field = column->field;
	bool list =
		field->type == TYPE_LIST || field->type == TYPE_FLAGS || field->type == TYPE_BYTES;
	bool prose = (field->type == TYPE_TEXT || field->type == TYPE_ANY) &&
		     !(field->flags & FIELD_COMMAND) && !may_be_below_row(fit, column) &&
		     column->width > NAME_WIDTH_MAX;

	return (list || prose) && column->width > CUT_WIDTH_MIN ? CUT_WIDTH_MIN : column->width;
}

/* Adds each column of this rank that fits. A named one is cut only if no part could hold it. */
static void admit_columns(struct table_fit *fit, enum rank rank)
{
	size_t part_width = fit->free_width;

	for (size_t i = 0; i < fit->count; i++) {
		struct table_column *column = &fit->columns[i];
		size_t needed_width = get_min_width(fit, column);

		if (get_rank(fit, column) != rank || (column->printed && rank != RANK_KEY))
			continue;
		if (fit->parts > 1 && may_be_below_row(fit, column))
			continue;
		if (rank == RANK_NAMED && column->width + COLUMN_GAP <= part_width)
			needed_width = column->width;
		if (needed_width && needed_width + COLUMN_GAP <= fit->free_width) {
			column->shown = needed_width;
			fit->free_width -= needed_width + COLUMN_GAP;
		}
	}
}

/* Distributes the free width among the truncated columns. */
static void widen_columns(struct table_fit *fit)
{
	for (size_t i = 0; i < fit->count; i++) {
		struct table_column *column = &fit->columns[i];
		size_t more = column->shown ? column->width - column->shown : 0;

		more = more < fit->free_width ? more : fit->free_width;
		column->shown += more;
		fit->free_width -= more;
	}
}

bool fit_next_part(struct table_fit *fit)
{
	enum rank last = fit->parts++ ? RANK_NAMED : RANK_LOW;
	bool any_new = false;

	fit->free_width = fit->width == SIZE_MAX ? SIZE_MAX : fit->width + COLUMN_GAP;
	for (size_t i = 0; i < fit->count; i++)
		fit->columns[i].shown = 0;
	for (enum rank rank = RANK_KEY; rank <= last; rank++) {
		admit_columns(fit, rank);
		if (rank == RANK_NAMED || rank >= RANK_NORMAL)
			widen_columns(fit);
	}
	for (size_t i = 0; i < fit->count; i++) {
		struct table_column *column = &fit->columns[i];

		any_new |= column->shown && !column->printed;
		if (column->shown && !column->printed)
			column->cut = column->shown < column->width;
		column->printed |= column->shown > 0;
	}
	return any_new;
}

static size_t add_names(struct buf *out, const struct table_fit *fit, const char *title, bool cut)
{
	size_t count = 0;

	for (size_t i = 0; i < fit->count; i++) {
		const struct table_column *column = &fit->columns[i];

		if ((cut ? !column->cut :
			   column->printed || !column->width || fit_is_below_row(fit, column)) ||
		    count++ >= OMISSIONS_LISTED_MAX)
			continue;
		buf_add_string(out, count == 1 ? title : ", ");
		utf8_escape(out, column->field->name, strlen(column->field->name));
	}
	if (count > OMISSIONS_LISTED_MAX)
		buf_printf(out, " and %zu more", count - OMISSIONS_LISTED_MAX);
	buf_add_string(out, count ? ". " : "");
	return count;
}

void fit_describe_losses(struct buf *out, const struct table_fit *fit)
{
	size_t losses = add_names(out, fit, "No room for: ", false);

	losses += add_names(out, fit, "Cut short: ", true);
	if (losses)
		buf_add_string(out, "To see all, pipe to 'less -S'.");
}
