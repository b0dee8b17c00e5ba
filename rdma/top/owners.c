// SPDX-License-Identifier: MIT
/* The pane of owners: the rows of ps, and how much each has grown since top started. */
#include "base/cleanup.h"
#include "top/state.h"

#define DEVICE_COLUMN 3
#define BYTE_GROWTH_COLUMN (OWNER_GROWTH_COLUMN + 1)

const struct pane_column owner_columns[] = {
	{ "PID", "process", .right = true, .fixed = true },
	{ "NAME", "process-name", .fixed = true },
	{ "USER", "user", .fixed = true, .drop = 4 },
	[DEVICE_COLUMN] = { "DEV", "dev", .fixed = true },
	{ "QP", "qp", .right = true },
	{ "ERR", "qp-errors", .right = true, .alarm = true },
	{ "CQ", "cq", .right = true, .drop = 5 },
	{ "MR", "mr", .right = true, .drop = 1 },
	{ "MR-BYTES", "mr-bytes", CELL_SIZE, .right = true, .drop = 2 },
	[OWNER_GROWTH_COLUMN] = { "+OBJECTS", .right = true },
	[BYTE_GROWTH_COLUMN] = { "+BYTES", nullptr, CELL_SIZE, .right = true, .drop = 3 },
	{ "PINNED", "pinned-bytes", CELL_SIZE, .right = true, .drop = 6 },
	{ "JOB", "job", .fixed = true, .cut_to = 16 },
	{},
};

/* The counts of objects, then the bytes. */
static const char *const amounts[] = { "ctx", "pd", "cq", "qp", "mr", "srq", "cm_id", "mr-bytes" };
#define BYTES (ARRAY_SIZE(amounts) - 1)

/* Each amount when it was first known. */
struct baseline {
	struct value amounts[ARRAY_SIZE(amounts)];
};

/*
 * Without @baseline the owner has come since the first sample, and so has grown from nothing. An
 * amount that cannot be read has neither grown nor shrunk.
 */
static void add_growth(struct pane_row *added, const struct sample *sample, size_t row,
		       struct baseline *baseline)
{
	for (size_t i = 0; i < ARRAY_SIZE(amounts); i++) {
		struct value *growth =
			&added->cells[i == BYTES ? BYTE_GROWTH_COLUMN : OWNER_GROWTH_COLUMN];
		const struct value *now = sample_get_cell(sample, row, amounts[i]);

		if (!now->type)
			continue;
		if (baseline && !baseline->amounts[i].type)
			baseline->amounts[i] = *now;
		growth->type = TYPE_SIGNED;
		growth->number += now->number - (baseline ? baseline->amounts[i].number : 0);
	}
}

/* Names can change and pids are reused, so the key has the device index and the start time. */
static void build_key(struct buf *key, const struct sample *sample, size_t row)
{
	bool process = sample_get_cell(sample, row, "process")->type;
	bool listed = sample_get_cell(sample, row, "ifindex")->type;
	const char *parts[] = { listed ? "ifindex" : "dev", "process",
				process ? "started" : "process-name" };

	key->length = 0;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		value_format(key, sample_get_cell(sample, row, parts[i]));
		buf_add_char(key, '\n');
	}
}

void fill_owners(struct top_state *state)
{
	const struct sample *sample = state->samples[POLL_OWNERS];
	struct pane *pane = &state->panes[PANE_OWNERS];
	CLEANUP(buf_free) struct buf key = {};

	pane_clear(pane);
	for (size_t i = 0; i < sample->rows; i++) {
		const struct value *ifindex = sample_get_cell(sample, i, "ifindex");
		struct pane_row *row;

		build_key(&key, sample, i);
		row = state_add_row(pane, sample, i, buf_get_string(&key));
		if (!state->has_baselines)
			map_add(&state->baselines, key.data, key.length, sizeof(struct baseline),
				nullptr);
		if (!row)
			continue;
		add_growth(row, sample, i, map_find(&state->baselines, key.data, key.length));
		if (ifindex->type)
			row->cells[DEVICE_COLUMN] =
				format_unique_name(state, &pane->arena,
						   row->cells[DEVICE_COLUMN].text, ifindex->number);
	}
	/* A listing that failed does not show that there were no owners. */
	state->has_baselines |= sample->rows || !sample->failed;
	pane_arrange(pane);
}
