// SPDX-License-Identifier: MIT
/* Turns rows into an output's cells. Only sorting, counting and map columns buffer rows. */
#include "host/netns.h"
#include "listing/query/internal.h"

struct run {
	struct query *query;
	const struct receiver *receiver;
	bool buffering, begun;
	struct row_buffer buffer;
	uint64_t sent;
	struct value cells[ROW_FIELDS_MAX + QUERY_SORT_KEYS_MAX];
};

static int begin_rows(struct run *run)
{
	const struct query *query = run->query;
	struct columns columns = { query->cells.fields, query->column_count, query->stock };

	run->begun = true;
	return run->receiver->begin(&columns, run->receiver->data);
}

static int send_cells(struct run *run, const struct value *cells)
{
	int err = run->begun ? 0 : begin_rows(run);

	return err ?: run->receiver->row(cells, run->receiver->data);
}

static int handle_row(struct row *row, void *data)
{
	struct run *run = data;
	const struct query *query = run->query;
	int err;

	if (query->shape.limited && !query->shape.limit)
		return ROW_STOP;
	/* Two passes: copying a value straight after its parts were stored stalls the processor. */
	for (size_t i = 0; i < query->cells.count; i++)
		row_get_value(row, query->cells.fields[i]);
	for (size_t i = 0; i < query->cells.count; i++)
		run->cells[i] = row->values[query->cells.fields[i] - row->fields];
	/* A field that is absent because of a fatal error must not be printed as absent. */
	if (row->arena.failed || host_is_fatal(query->listing.host, 0))
		return 0;
	err = run->buffering ? row_buffer_add(&run->buffer, row, run->cells) :
			       send_cells(run, run->cells);
	if (!err && query->shape.limited && query->cells.count == query->column_count &&
	    ++run->sent == query->shape.limit)
		return ROW_STOP;
	return err;
}

/*
 * Whether a capture holds all namespaces is known only once it is loaded, after query_set_shape().
 */
static void add_netns_column(struct query *query)
{
	const struct field *netns = row_find_field(&query->listing.row, "netns");
	const struct field **cells = query->cells.fields;
	const struct host *host = query->listing.host;
	size_t at = 0;

	if (!query->stock || !netns ||
	    !(host_has_all_netns(host) ||
	      (host->netns_choice && !strcmp(host->netns_choice, NETNS_ALL))))
		return;
	for (size_t i = 0; i < query->column_count; i++)
		if (cells[i] == netns)
			return;
	while (at < query->column_count &&
	       (!strcmp(cells[at]->name, "time") || !strcmp(cells[at]->name, "host")))
		at++;
	memmove(cells + at + 1, cells + at,
		(query->cells.count - at) * sizeof(const struct field *));
	cells[at] = netns;
	query->cells.count++;
	query->column_count++;
}

int query_run(struct query *query, const struct receiver *receiver)
{
	struct run run = { .query = query, .receiver = receiver, .buffer.query = query };
	int err;

	add_netns_column(query);
	run.buffering = query->cells.count > query->column_count;
	for (size_t i = 0; query->shape.flat && i < query->column_count; i++)
		run.buffering |= query->cells.fields[i]->keys != nullptr;
	err = query_each(query, handle_row, &run);
	if (!err && run.buffering) {
		row_buffer_sort(&run.buffer);
		err = row_buffer_send(&run.buffer, receiver);
	} else if (!err && !run.begun) {
		err = begin_rows(&run);
	}
	row_buffer_free(&run.buffer);
	return err;
}
