// SPDX-License-Identifier: MIT
/* The pane of one port's counters that have changed, from the sample of the pane of ports. */
#include "base/cleanup.h"
#include "top/state.h"

enum {
	COUNTER,
	KIND,
	RATE = COUNTER_RATE_COLUMN,
	CHANGE,
	VALUE,
	UNIT
};

const struct pane_column counter_columns[] = {
	[COUNTER] = { "COUNTER", "counter", .fixed = true },
	[KIND] = { "KIND", .fixed = true },
	[RATE] = { "RATE/s", "rate", CELL_RATE, .right = true },
	[CHANGE] = { "CHANGE", .right = true },
	[VALUE] = { "VALUE", "value", .right = true, .drop = 2 },
	[UNIT] = { "UNIT", "unit", .fixed = true, .drop = 1 },
	{},
};

/* Each has the name of the field that marks it. Their counters come first, in this order. */
static const struct name kinds[] = { { 0, "error", .bad = true }, { 1, "congestion" }, {} };

/* NULL if the counter cannot be read, or there is no memory. */
static const uint64_t *find_first_reading(struct top_state *state, size_t row, struct buf *key)
{
	const struct sample *sample = state->samples[POLL_COUNTERS];
	const struct value *value = sample_get_cell(sample, row, "value");
	uint64_t *first;
	bool added;

	if (!value->type)
		return nullptr;
	key->length = 0;
	buf_printf(key, "%s %s", get_port_key(sample, row).text,
		   sample_get_cell(sample, row, "counter")->text);
	first = map_add(&state->first_readings, key->data, key->length, sizeof(*first), &added);
	if (first && added)
		*first = value->number;
	return first;
}

void store_first_readings(struct top_state *state)
{
	CLEANUP(buf_free) struct buf key = {};

	for (size_t i = 0; i < state->samples[POLL_COUNTERS]->rows; i++)
		find_first_reading(state, i, &key);
}

static void add_counter(struct pane *pane, const struct sample *sample, size_t index,
			uint64_t first)
{
	struct pane_row *row =
		state_add_row(pane, sample, index, sample_get_cell(sample, index, "counter")->text);
	const struct name *kind = kinds;

	if (!row)
		return;
	row->cells[CHANGE] =
		(struct value){ TYPE_SIGNED, .number = row->cells[VALUE].number - first };
	while (kind->name && !sample_get_cell(sample, index, kind->name)->number)
		kind++;
	row->group = (int)(kind - kinds);
	if (kind->name)
		row->cells[KIND] =
			(struct value){ TYPE_ENUM, .number = kind->value, .names = kinds };
}

void fill_counters(struct top_state *state)
{
	const struct sample *sample = state->samples[POLL_COUNTERS];
	struct pane *pane = &state->panes[PANE_COUNTERS];
	const char *port = state->opened_port.text, *link = find_port_link(state, port);
	uint64_t age = get_stale_counters_age(state, port);
	CLEANUP(buf_free) struct buf key = {};

	if (link) {
		state->opened.length = 0;
		buf_add_string(&state->opened, link);
	}
	if (!sample)
		return;
	pane_clear(pane);
	pane->when_empty = "its counters cannot be read";
	for (size_t i = 0; i < sample->rows; i++) {
		const uint64_t *first = strcmp(get_port_key(sample, i).text, port) != 0 ?
						nullptr :
						find_first_reading(state, i, &key);

		if (!first)
			continue;
		if (!age)
			pane->when_empty = "none has moved since top started";
		if (*first != sample_get_cell(sample, i, "value")->number)
			add_counter(pane, sample, i, *first);
	}
	pane_arrange(pane);
	if (age)
		pane_mark_stale(pane, age);
}
