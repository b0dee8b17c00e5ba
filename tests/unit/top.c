// SPDX-License-Identifier: MIT
/* top without a terminal: growth from built samples, its pollers, and the fields it names. */
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "check.h"
#include "listing/listing.h"
#include "metrics/collector.h"
#include "top/state.h"

#define UNREAD ((struct value){})

/* One row, with all of the source's fields absent. */
static struct sample blank_sample(size_t source)
{
	struct sample sample = { .names = top_sources[source].fields, .rows = 1 };

	for (; sample.names[sample.columns]; sample.columns++)
		buf_add(&sample.cells, &UNREAD, sizeof(struct value));
	return sample;
}

static void set_cell(struct sample *sample, const char *name, struct value value)
{
	*(struct value *)sample_get_cell(sample, 0, name) = value;
}

/* Shows a sample with one owner, and returns its growth. */
static long long compute_growth(struct top_state *state, struct value qps, struct value mrs)
{
	struct sample sample = blank_sample(POLL_OWNERS);

	set_cell(&sample, "process", value_from_number(100));
	set_cell(&sample, "qp", qps);
	set_cell(&sample, "mr", mrs);
	state->samples[POLL_OWNERS] = &sample;
	fill_owners(state);
	state->samples[POLL_OWNERS] = nullptr;
	buf_free(&sample.cells);
	return (long long)pane_get_row(&state->panes[PANE_OWNERS], 0)
		->cells[OWNER_GROWTH_COLUMN]
		.number;
}

static void show_nobody(struct top_state *state, bool failed)
{
	struct sample sample = { .failed = failed };

	state->samples[POLL_OWNERS] = &sample;
	fill_owners(state);
	state->samples[POLL_OWNERS] = nullptr;
}

static void a_count_that_cannot_be_read_is_neither_growth_nor_loss(void)
{
	struct top_state state = { .panes[PANE_OWNERS] = { owner_columns } };

	CHECK_INT(compute_growth(&state, value_from_number(10), UNREAD), 0);
	CHECK_INT(compute_growth(&state, value_from_number(12), value_from_number(500)), 2);
	CHECK_INT(compute_growth(&state, UNREAD, value_from_number(503)), 3);
	CHECK_INT(compute_growth(&state, value_from_number(4), value_from_number(503)), -3);
	state_close(&state);
}

static void an_owner_is_new_only_if_a_whole_listing_lacked_it(void)
{
	for (int failed = 0; failed <= 1; failed++) {
		struct top_state state = { .panes[PANE_OWNERS] = { owner_columns } };

		show_nobody(&state, failed);
		CHECK_INT(compute_growth(&state, value_from_number(10), value_from_number(5)),
			  failed ? 0 : 15);
		state_close(&state);
	}
}

static void check_field(struct session *session, const struct object *object, const char *name)
{
	struct query *query;

	CHECK_INT(query_new(&query, session->host, object), 0);
	if (name && !query_find_filter_field(query, name))
		FAIL("%s has no field '%s'", object->name, name);
	query_free(query);
}

static void top_names_only_fields_that_exist(void)
{
	const struct pane_column *const columns[POLLERS] = { [POLL_COUNTERS] = counter_columns,
							     [POLL_OWNERS] = owner_columns,
							     [POLL_QPS] = qp_columns };
	struct session session;

	CHECK_INT(session_open(&session, nullptr, nullptr), 0);
	for (size_t i = 0; i < POLLERS; i++) {
		struct sample sample = blank_sample(i);

		for (const char *const *name = sample.names; *name; name++)
			check_field(&session, top_sources[i].object, *name);
		for (const struct pane_column *column = columns[i]; column && column->title;
		     column++)
			CHECK(!column->field || !sample_get_cell(&sample, 0, column->field)->type);
		buf_free(&sample.cells);
	}
	session_close(&session);
}

static void metrics_name_only_fields_that_exist(void)
{
	struct session session;

	CHECK_INT(session_open(&session, nullptr, nullptr), 0);
	for (const struct collector *collector = collectors; collector->name; collector++) {
		for (const struct metric *metric = collector->metrics;
		     metric && metric->family.name; metric++) {
			check_field(&session, collector->object, metric->field);
			check_field(&session, collector->object, metric->when);
			for (const char *const *label = metric->labels; label && *label; label++)
				check_field(&session, collector->object, *label);
		}
	}
	session_close(&session);
}

static atomic_int listings_running, listings_begun;
static atomic_bool listings_overlapped, listing_may_end;

/* Lists the numbers 0 and 1, again and again until it may end. */
static int list_numbers(struct listing *listing)
{
	int err = 0;

	if (listings_running++)
		listings_overlapped = true;
	listings_begun++;
	for (uint64_t i = 0; !err && (i < 2 || !listing_may_end); i++) {
		row_put(&listing->row, "number", value_from_number(i % 2));
		err = listing_emit(listing);
		usleep(100);
	}
	listings_running--;
	return err;
}

#define AWAIT(condition)                                                         \
	for (uint64_t start = clock_get_monotonic(); !(condition); usleep(1000)) \
	CHECK(clock_get_monotonic() - start < 60 * SECOND)

static void opening_another_owner_ends_the_listing_of_the_last(void)
{
	static const struct field fields[] = { { "number", "A number", NUMBER }, { 0 } };
	static const struct object object = { "numbers", .fields = fields, .list = list_numbers };
	static const char *const names[] = { "number", nullptr };
	static const struct poll_source source = { &object, names };
	struct diag diag = {};
	struct poller *poller = poller_start(&source, 3600 * SECOND, 0, nullptr, &diag);
	struct sample *sample;

	CHECK(poller);
	/* No row has this number, so a listing must end without having found any. */
	for (int i = 1; i <= 10; i++) {
		CHECK(poller_select(poller, nullptr,
				    &(struct map_item){ "number", value_from_number(7) }, 1));
		AWAIT(listings_begun == i);
	}
	poller_cancel(poller);
	AWAIT(!listings_running);
	CHECK(!listings_overlapped);
	CHECK(!poller_pop_sample(poller));

	listing_may_end = true;
	CHECK(poller_select(poller, nullptr, &(struct map_item){ "number", value_from_number(1) },
			    1));
	AWAIT((sample = poller_pop_sample(poller)));
	CHECK_INT(sample->rows, 1);
	CHECK_INT(sample_get_cell(sample, 0, "number")->number, 1);
	sample_free(sample);
	poller_stop(poller);
}

static int list_after_a_wait(struct listing *listing)
{
	usleep(300000);
	diag_report(listing->diag, DIAG_INCOMPLETE, "a device did not answer");
	return 0;
}

static void waiting_for_a_stuck_device_does_not_keep_a_sample_fresh(void)
{
	static const struct field fields[] = { { 0 } };
	static const struct object object = { "stuck", .fields = fields,
					      .list = list_after_a_wait };
	static const char *const names[] = { nullptr };
	static const struct poll_source source = { &object, names };
	struct diag diag = {};
	struct poller *poller = poller_start(&source, 60 * SECOND, 0, nullptr, &diag);
	struct sample *sample;

	CHECK(poller && poller_select(poller, nullptr, nullptr, 0));
	AWAIT((sample = poller_pop_sample(poller)));
	CHECK(clock_get_monotonic() - sample->time >= 300 * MILLISECOND);
	CHECK_INT(sample->stale_at - sample->time, 63 * SECOND);
	sample_free(sample);
	poller_stop(poller);
}

int main(void)
{
	RUN(top_names_only_fields_that_exist);
	RUN(metrics_name_only_fields_that_exist);
	RUN(opening_another_owner_ends_the_listing_of_the_last);
	RUN(waiting_for_a_stuck_device_does_not_keep_a_sample_fresh);
	RUN(a_count_that_cannot_be_read_is_neither_growth_nor_loss);
	RUN(an_owner_is_new_only_if_a_whole_listing_lacked_it);
}
