// SPDX-License-Identifier: MIT
#include "top/state.h"

#include <stdio.h>

#include "base/clock.h"
#include "objects/objects.h"
#include "views/conn/conn.h"
#include "views/views.h"

#define PORT_FIELDS "link", "ifindex", "port"

const struct poll_source top_sources[POLLERS] = {
	[POLL_SPARES] = { &port_object, FIELD_NAMES(PORT_FIELDS, "spare", "role"), 60 * SECOND },
	[POLL_PORTS] = { &port_object, FIELD_NAMES(PORT_FIELDS, "state", "line-rate") },
	[POLL_COUNTERS] = { &counters_object,
			    FIELD_NAMES(PORT_FIELDS, "counter", "traffic", "error", "congestion",
					"needs-reset", "value", "unit", "rate", "error-rate",
					"meaning") },
	[POLL_PAUSES] = { &netdev_counters_object, FIELD_NAMES(PORT_FIELDS, "meaning", "rate"),
			  3 * SECOND },
	[POLL_OWNERS] = { &ps_object,
			  FIELD_NAMES("process", "process-name", "owner", "user", "job", "dev",
				      "ifindex", "started", "ctx", "pd", "cq", "qp", "mr", "srq",
				      "cm_id", "qp-errors", "mr-bytes", "pinned-bytes") },
	[POLL_QPS] = { &conn_object,
		       FIELD_NAMES("link", "lqpn", "type", "state", "rqpn", "peer", "verdict",
				   "tx-pps", "rx-pps", "local-ip", "cause"),
		       3 * SECOND, CONN_ALL },
};

void state_init(struct top_state *state)
{
	state->panes[PANE_PORTS] = (struct pane){ port_columns, "no ports", "Ports" };
	state->panes[PANE_OWNERS] =
		(struct pane){ owner_columns, "no owners", "Owners", .sort = OWNER_GROWTH_COLUMN,
			       .descending = true };
	state->panes[PANE_QPS] = (struct pane){ qp_columns, "no QPs", "QPs of ", .sort = 1 };
	state->panes[PANE_COUNTERS] =
		(struct pane){ counter_columns, nullptr, "Counters that moved on ",
			       .sort = COUNTER_RATE_COLUMN, .descending = true };
	state->lower = PANE_OWNERS;
}

int state_start(struct top_state *state)
{
	for (size_t i = 0; i < POLLERS; i++) {
		state->pollers[i] = poller_start(&top_sources[i], state->interval,
						 state->io_timeout, state->session, state->diag);
		if (!state->pollers[i])
			return -EINVAL;
		if (i != POLL_QPS && !poller_select(state->pollers[i], state->devices, nullptr, 0))
			return diag_no_memory(state->diag);
	}
	return 0;
}

void state_close(struct top_state *state)
{
	for (size_t i = 0; i < POLLERS; i++) {
		poller_stop(state->pollers[i]);
		sample_free(state->samples[i]);
	}
	for (size_t i = 0; i < PANES; i++)
		pane_free(&state->panes[i]);
	map_free(&state->ports);
	map_free(&state->ambiguous_devices);
	map_free(&state->first_readings);
	map_free(&state->baselines);
	buf_free(&state->saturated);
	buf_free(&state->opened);
}

struct pane_row *state_add_row(struct pane *pane, const struct sample *sample, size_t row,
			       const char *key)
{
	struct pane_row *added = pane_add(pane, key, row);

	for (size_t i = 0; added && pane->columns[i].title; i++)
		if (pane->columns[i].field)
			added->cells[i] = *sample_get_cell(sample, row, pane->columns[i].field);
	return added;
}

uint64_t state_get_age(const struct top_state *state, uint64_t time)
{
	return state->now > time + SECOND ? (state->now - time) / SECOND : 1;
}

static void blank_if_stale(struct top_state *state, size_t pane, size_t source)
{
	const struct sample *sample = state->samples[source];

	if (sample && state->now > sample->stale_at)
		pane_mark_stale(&state->panes[pane], state_get_age(state, sample->time));
}

void state_apply_samples(struct top_state *state, struct sample *const fresh[POLLERS], uint64_t now)
{
	state->now = now;
	for (size_t i = 0; i < POLLERS; i++) {
		if (fresh[i]) {
			sample_free(state->samples[i]);
			state->samples[i] = fresh[i];
		}
	}
	if (state->samples[POLL_PORTS] && (fresh[POLL_PORTS] || fresh[POLL_SPARES]))
		update_ports(state);
	if (fresh[POLL_COUNTERS]) {
		update_port_rates(state);
		store_first_readings(state);
	}
	if (fresh[POLL_PAUSES])
		update_pause_rates(state);
	if (state->samples[POLL_PORTS])
		fill_ports(state);
	if (state->lower == PANE_COUNTERS)
		fill_counters(state);
	if (fresh[POLL_OWNERS])
		fill_owners(state);
	if (fresh[POLL_QPS])
		fill_qps(state);
	blank_if_stale(state, PANE_OWNERS, POLL_OWNERS);
	blank_if_stale(state, PANE_QPS, POLL_QPS);
}

bool state_update(struct top_state *state)
{
	bool changed = clock_get_monotonic() - state->now >= SECOND;
	struct sample *fresh[POLLERS];

	for (size_t i = 0; i < POLLERS; i++) {
		fresh[i] = poller_pop_sample(state->pollers[i]);
		changed |= fresh[i] != nullptr;
	}
	if (changed)
		state_apply_samples(state, fresh, clock_get_monotonic());
	return changed;
}

void state_close_row(struct top_state *state)
{
	if (state->lower == PANE_QPS) {
		poller_cancel(state->pollers[POLL_QPS]);
		sample_free(state->samples[POLL_QPS]);
		state->samples[POLL_QPS] = nullptr;
	}
	if (state->lower != PANE_OWNERS)
		pane_free(&state->panes[state->lower]);
	state->opened.length = 0;
	state->lower = PANE_OWNERS;
}

void state_open_row(struct top_state *state, size_t pane)
{
	const struct pane_row *row = pane_get_row(&state->panes[pane], state->panes[pane].selected);

	if (row && pane == PANE_PORTS) {
		state_close_row(state);
		snprintf(state->opened_port.text, sizeof(state->opened_port.text), "%s", row->key);
		state->lower = PANE_COUNTERS;
		fill_counters(state);
	} else if (row && pane == PANE_OWNERS && follow_qps(state, row)) {
		state->lower = PANE_QPS;
	}
}

const char *state_get_message(struct top_state *state)
{
	for (size_t i = POLLERS; i--;)
		if (state->samples[i] && state->samples[i]->failed)
			return state->samples[i]->message;
	if (state->saturated.length)
		return buf_get_string(&state->saturated);
	for (size_t i = POLLERS; i--;)
		if (state->samples[i] && state->samples[i]->message[0])
			return state->samples[i]->message;
	return nullptr;
}
