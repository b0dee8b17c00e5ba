// SPDX-License-Identifier: MIT
/* The pane of ports: their counters' rates, added up. */
#include <inttypes.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "drivers/counters.h"
#include "output/output.h"
#include "top/state.h"

#define HISTORY 120

enum {
	LINK,
	STATE,
	AGE,
	LINE,
	RX,
	TX,
	USE,
	RX_PACKETS,
	TX_PACKETS,
	ERROR_RATE,
	PAUSE_RATE,
	CNP_RATE,
	GRAPH,
	ROLE,
	COLUMNS
};

const struct pane_column port_columns[] = {
	[LINK] = { "LINK" },
	[STATE] = { "STATE" },
	[AGE] = { "STALE", nullptr, CELL_AGE, .right = true, .alarm = true, .optional = true },
	[LINE] = { "LINE", nullptr, CELL_RATE, .right = true, .drop = 2 },
	[RX] = { "RX b/s", nullptr, CELL_RATE, .right = true },
	[TX] = { "TX b/s", nullptr, CELL_RATE, .right = true },
	[USE] = { "USE", nullptr, CELL_PERCENT, .right = true, .drop = 1 },
	[RX_PACKETS] = { "RX p/s", nullptr, CELL_RATE, .right = true, .drop = 3 },
	[TX_PACKETS] = { "TX p/s", nullptr, CELL_RATE, .right = true, .drop = 4 },
	[ERROR_RATE] = { "ERR/s", nullptr, CELL_RATE, .right = true, .alarm = true },
	[PAUSE_RATE] = { "PAUSE/s", nullptr, CELL_RATE, .right = true, .optional = true },
	[CNP_RATE] = { "CNP/s", nullptr, CELL_RATE, .right = true, .optional = true },
	[GRAPH] = { "HISTORY", nullptr, CELL_GRAPH, .drop = 5 },
	[ROLE] = { "ROLE", .optional = true, .drop = 6 },
	{},
};

/* A column that adds up the rates of the counters in whose rows @field has this @value. */
static const struct rate_sum {
	size_t column;
	const char *field;
	uint64_t value;
	double scale;
	bool overlap; /* Several counters may count the same, so only the highest is added. */
} sums[] = {
	{ RX, "traffic", TRAFFIC_RCV_BYTES, 8 },
	{ TX, "traffic", TRAFFIC_XMIT_BYTES, 8 },
	{ RX_PACKETS, "traffic", TRAFFIC_RCV_PACKETS, 1 },
	{ TX_PACKETS, "traffic", TRAFFIC_XMIT_PACKETS, 1 },
	{ CNP_RATE, "meaning", MEANS_CNP_SENT, 1, true },
	{ CNP_RATE, "meaning", MEANS_CNP_RECEIVED, 1, true },
};

struct port_record {
	struct port_key key;
	const char *link;
	struct value state, line_rate, role;
	uint64_t ifindex;
	bool spare;
	uint64_t last_active; /* The time of the last sample in which it was active, or 0. */
	/* The times of the last samples that had its state and its counters, or 0. */
	uint64_t listed, counted;
	struct value sums[COLUMNS], pauses;
	double added[ARRAY_SIZE(sums)]; /* What each row of sums[] has given. */
	double rates[HISTORY];		/* The newest last. */
	size_t count;
};

struct port_key get_port_key(const struct sample *sample, size_t row)
{
	const struct value *port = sample_get_cell(sample, row, "port");
	struct port_key key;

	snprintf(key.text, sizeof(key.text), "%llu/%lld",
		 (unsigned long long)sample_get_cell(sample, row, "ifindex")->number,
		 port->type ? (long long)port->number : -1);
	return key;
}

const char *find_port_link(const struct top_state *state, const char *key)
{
	const struct port_record *port = map_find(&state->ports, key, strlen(key));

	return port ? port->link : nullptr;
}

static struct port_record *find_port(const struct map *ports, const struct sample *sample,
				     size_t row)
{
	struct port_key key = get_port_key(sample, row);

	return map_find(ports, key.text, strlen(key.text));
}

static struct port_record *carry_over_port(struct top_state *state, const struct map *old,
					   struct port_key key, const char *link)
{
	const struct port_record *earlier = map_find(old, key.text, strlen(key.text));
	const char *copy = arena_string(&state->ports.arena, link);
	bool added = false;
	struct port_record *port =
		copy ? map_add(&state->ports, key.text, strlen(key.text), sizeof(*port), &added) :
		       nullptr;

	if (added && earlier)
		*port = *earlier;
	if (added) {
		port->key = key;
		port->link = copy;
	}
	return port;
}

static void find_ambiguous_devices(struct top_state *state)
{
	CLEANUP(map_free) struct map index_by_link = {};
	const struct port_record *port;

	map_free(&state->ambiguous_devices);
	for (size_t cursor = 0; (port = map_next(&state->ports, &cursor));) {
		bool added;
		uint64_t *first = map_add(&index_by_link, port->link, strlen(port->link),
					  sizeof(*first), &added);

		if (first && added) {
			*first = port->ifindex;
		} else if (first) {
			map_add(&state->ambiguous_devices, first, sizeof(*first), 0, nullptr);
			map_add(&state->ambiguous_devices, &port->ifindex, sizeof(*first), 0,
				nullptr);
		}
	}
}

struct value format_unique_name(const struct top_state *state, struct arena *arena,
				const char *name, uint64_t ifindex)
{
	return value_from_text(map_find(&state->ambiguous_devices, &ifindex, sizeof(ifindex)) ?
				       arena_printf(arena, "%s (%" PRIu64 ")", name, ifindex) :
				       arena_string(arena, name));
}

/* The map is made anew, so that ports which are gone do not pile up. */
void update_ports(struct top_state *state)
{
	const struct sample *sample = state->samples[POLL_PORTS],
			    *spares = state->samples[POLL_SPARES];
	struct map old = state->ports;
	struct port_record *port;

	state->ports = (struct map){};
	for (size_t i = 0; i < sample->rows; i++) {
		port = carry_over_port(state, &old, get_port_key(sample, i),
				       sample_get_cell(sample, i, "link")->text);
		if (!port)
			continue;
		port->state = *sample_get_cell(sample, i, "state");
		port->line_rate = *sample_get_cell(sample, i, "line-rate");
		port->listed = sample->time;
		port->ifindex = sample_get_cell(sample, i, "ifindex")->number;
		if (port->state.type && !output_is_bad(&port->state, false)) {
			port->last_active = sample->time;
			port->spare = false;
		}
	}
	/* A listing that failed does not show that a port is gone. */
	for (size_t cursor = 0; sample->failed && (port = map_next(&old, &cursor));)
		carry_over_port(state, &old, port->key, port->link);
	map_free(&old);
	for (size_t i = 0; spares && i < spares->rows; i++) {
		port = find_port(&state->ports, spares, i);
		if (port)
			port->role = *sample_get_cell(spares, i, "role");
		/* The sample of spares is obsolete for a port that has been active since. */
		if (port && port->last_active < spares->time && port->last_active != port->listed)
			port->spare = sample_get_cell(spares, i, "spare")->number;
	}
	find_ambiguous_devices(state);
}

static double get_busier_rate(const struct port_record *port, size_t received, size_t sent)
{
	double in = port->sums[received].real, out = port->sums[sent].real;

	return in > out ? in : out;
}

/* Where the driver counts no bytes, the graph is of packets. */
static void add_to_history(struct port_record *port)
{
	bool bytes = port->sums[RX].type;

	if (!bytes && !port->sums[RX_PACKETS].type)
		return;
	if (port->count == HISTORY)
		memmove(port->rates, port->rates + 1, --port->count * sizeof(double));
	port->rates[port->count++] = bytes ? get_busier_rate(port, RX, TX) :
					     get_busier_rate(port, RX_PACKETS, TX_PACKETS);
}

static void add_to_sums(struct port_record *port, const struct sample *sample, size_t row)
{
	const struct value *rate = sample_get_cell(sample, row, "rate");
	const struct value *error_rate = sample_get_cell(sample, row, "error-rate");

	if (sample_get_cell(sample, row, "value")->type)
		port->counted = sample->time;
	if (error_rate->type) {
		port->sums[ERROR_RATE].type = TYPE_REAL;
		port->sums[ERROR_RATE].real += error_rate->real;
	}
	for (const struct rate_sum *sum = sums; rate->type && sum < sums + ARRAY_SIZE(sums);
	     sum++) {
		double *added = &port->added[sum - sums], more = rate->real * sum->scale;

		if (sample_get_cell(sample, row, sum->field)->number != sum->value)
			continue;
		if (sum->overlap)
			more = more > *added ? more - *added : 0;
		*added += more;
		port->sums[sum->column].type = TYPE_REAL;
		port->sums[sum->column].real += more;
	}
}

/* A saturated counter has no rate, so its port would appear healthy or idle. */
static void format_saturated(struct top_state *state)
{
	const struct sample *sample = state->samples[POLL_COUNTERS];
	struct buf *text = &state->saturated;

	text->length = 0;
	for (size_t i = 0; i < sample->rows; i++)
		if (sample_get_cell(sample, i, "needs-reset")->number)
			buf_printf(text, "%s%s %s",
				   text->length ? ", " : "saturated, so not in the rates: ",
				   sample_get_cell(sample, i, "link")->text,
				   sample_get_cell(sample, i, "counter")->text);
}

void update_port_rates(struct top_state *state)
{
	const struct sample *sample = state->samples[POLL_COUNTERS];
	struct port_record *port;

	for (size_t cursor = 0; (port = map_next(&state->ports, &cursor));) {
		memset(port->sums, 0, sizeof(port->sums));
		memset(port->added, 0, sizeof(port->added));
	}
	for (size_t i = 0; i < sample->rows; i++) {
		port = find_port(&state->ports, sample, i);
		if (port)
			add_to_sums(port, sample, i);
	}
	for (size_t cursor = 0; (port = map_next(&state->ports, &cursor));)
		add_to_history(port);
	format_saturated(state);
}

void update_pause_rates(struct top_state *state)
{
	const struct sample *sample = state->samples[POLL_PAUSES];
	struct port_record *port;

	for (size_t cursor = 0; (port = map_next(&state->ports, &cursor));)
		port->pauses = (struct value){};
	for (size_t i = 0; i < sample->rows; i++) {
		const struct value *rate = sample_get_cell(sample, i, "rate");
		uint64_t meaning = sample_get_cell(sample, i, "meaning")->number;

		port = find_port(&state->ports, sample, i);
		if (port && rate->type &&
		    (meaning == MEANS_PAUSE_SENT || meaning == MEANS_PAUSE_RECEIVED))
			port->pauses =
				(struct value){ TYPE_REAL, .real = port->pauses.real + rate->real };
	}
}

/* The graph is scaled to its highest rate, because against line rate most would be flat. */
static struct value format_graph(struct top_state *state, const struct port_record *port)
{
	static const char *const bars[2][8] = { { "_", ".", ",", ":", "-", "=", "*", "#" },
						{ "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };
	CLEANUP(buf_free) struct buf text = {};
	double highest = 0;

	for (size_t i = 0; i < port->count; i++)
		highest = port->rates[i] > highest ? port->rates[i] : highest;
	for (size_t i = 0; i < port->count; i++) {
		int height = port->rates[i] > 0 ? 1 + (int)(port->rates[i] / highest * 6.5) : 0;

		buf_add_string(&text, bars[state->blocks][height]);
	}
	return value_from_text(
		arena_string(&state->panes[PANE_PORTS].arena, buf_get_string(&text)));
}

/* What was read at @time is stale if the newest sample lacks it, or is itself overdue. */
static uint64_t get_stale_age(const struct top_state *state, size_t source, uint64_t time)
{
	const struct sample *sample = state->samples[source];

	return time && (time != sample->time || state->now > sample->stale_at) ?
		       state_get_age(state, time) :
		       0;
}

uint64_t get_stale_counters_age(const struct top_state *state, const char *key)
{
	const struct port_record *port = map_find(&state->ports, key, strlen(key));

	return port ? get_stale_age(state, POLL_COUNTERS, port->counted) : 0;
}

static void fill_port(struct top_state *state, const struct port_record *port, struct pane_row *row)
{
	uint64_t link_age = get_stale_age(state, POLL_PORTS, port->listed),
		 rates_age = get_stale_age(state, POLL_COUNTERS, port->counted);
	struct value *cells = row->cells;

	if (!rates_age) {
		memcpy(cells, port->sums, sizeof(port->sums));
		cells[GRAPH] = format_graph(state, port);
	}
	if (port->pauses.type && state->now <= state->samples[POLL_PAUSES]->stale_at)
		cells[PAUSE_RATE] = port->pauses;
	if (!state->congested)
		cells[PAUSE_RATE] = cells[CNP_RATE] = (struct value){};
	if (!link_age) {
		cells[STATE] = port->spare ? value_from_text("spare") : port->state;
		/* The speed of a port that is down is its driver's placeholder. */
		if (!output_is_bad(&port->state, false))
			cells[LINE] = port->line_rate;
	}
	if (link_age || rates_age)
		cells[AGE] = value_from_number(link_age > rates_age ? link_age : rates_age);
	if (cells[RX].type && cells[LINE].number) {
		cells[USE].type = TYPE_REAL;
		cells[USE].real = 100 * get_busier_rate(port, RX, TX) / (double)cells[LINE].number;
	}
	cells[LINK] = format_unique_name(state, &state->panes[PANE_PORTS].arena, port->link,
					 port->ifindex);
	cells[ROLE] = port->role;
	row->group = port->spare;
}

void fill_ports(struct top_state *state)
{
	struct pane *pane = &state->panes[PANE_PORTS];
	const struct port_record *port;

	for (size_t cursor = 0; (port = map_next(&state->ports, &cursor));)
		state->congested |= port->pauses.real > 0 || port->sums[CNP_RATE].real > 0;
	pane_clear(pane);
	for (size_t cursor = 0; (port = map_next(&state->ports, &cursor));) {
		struct pane_row *row = pane_add(pane, port->key.text, 0);

		if (row)
			fill_port(state, port, row);
	}
	pane_arrange(pane);
}
