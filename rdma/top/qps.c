// SPDX-License-Identifier: MIT
/* The pane of one owner's QPs. */
#include "base/cleanup.h"
#include "model/filter.h"
#include "top/state.h"

const struct pane_column qp_columns[] = {
	{ "LINK", "link", .fixed = true },
	{ "LQPN", "lqpn", .right = true, .fixed = true },
	{ "TYPE", "type" },
	{ "STATE", "state" },
	{ "RQPN", "rqpn", .right = true },
	{ "PEER", "peer" },
	{ "VERDICT", "verdict" },
	{ "TX-PPS", "tx-pps", .right = true, .drop = 1 },
	{ "RX-PPS", "rx-pps", .right = true, .drop = 1 },
	{ "LOCAL", "local-ip", .drop = 3 },
	{ "CAUSE", "cause", .drop = 2 },
	{},
};

void fill_qps(struct top_state *state)
{
	const struct sample *sample = state->samples[POLL_QPS];
	struct pane *pane = &state->panes[PANE_QPS];
	CLEANUP(buf_free) struct buf key = {};

	pane_clear(pane);
	for (size_t i = 0; i < sample->rows; i++) {
		key.length = 0;
		value_format(&key, sample_get_cell(sample, i, "lqpn"));
		value_format(&key, sample_get_cell(sample, i, "link"));
		state_add_row(pane, sample, i, buf_get_string(&key));
	}
	pane_arrange(pane);
}

bool follow_qps(struct top_state *state, const struct pane_row *owner)
{
	const struct sample *sample = state->samples[POLL_OWNERS];
	const struct value *device = sample_get_cell(sample, owner->source, "dev"),
			   *process = sample_get_cell(sample, owner->source, "process");
	struct map_item equal[] = { { "ifindex" },
				    { "owner" },
				    { process->type ? "process" : "process-name" } };
	CLEANUP(buf_free) struct buf filter = {};

	for (size_t i = 0; i < ARRAY_SIZE(equal); i++)
		equal[i].value = *sample_get_cell(sample, owner->source, equal[i].key);
	filter_escape(&filter, device->text);
	if (!poller_select(state->pollers[POLL_QPS], buf_get_string(&filter), equal,
			   ARRAY_SIZE(equal)))
		return false;
	value_format(&state->opened, sample_get_cell(sample, owner->source, "process-name"));
	if (process->type)
		buf_printf(&state->opened, " (%llu)", (unsigned long long)process->number);
	buf_printf(&state->opened, " on %s", device->text);
	return true;
}
