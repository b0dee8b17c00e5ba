// SPDX-License-Identifier: MIT
/* top's screen, drawn from a capture of twelve adapters with built rates, owners and times. */
#include "check.h"
#include "top/screen.h"

#ifdef HAVE_NCURSESW
#include <curses.h>
#include <regex.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "drivers/counters.h"
#include "listing/query/query.h"
#include "listing/query/session.h"

#define CAPTURE "tests/data/hosts/h100-ib-spare-ethernet-down.capture"

static struct top_state state;
static struct display display;
static char screen[24 * 128];

static int add_row(struct row *row, void *data)
{
	struct sample *sample = data;

	for (size_t i = 0; i < sample->columns; i++) {
		struct value cell = row ? *row_get(row, sample->names[i]) : (struct value){};

		CHECK(value_copy_to_arena(&cell, &sample->arena));
		buf_add(&sample->cells, &cell, sizeof(cell));
	}
	sample->rows++;
	return 0;
}

/* What the capture has, without the ports in the filter @stuck. It goes stale in five seconds. */
static struct sample *build_sample(size_t source, uint64_t second, const char *stuck)
{
	struct sample *sample = calloc(1, sizeof(*sample));
	struct session session;
	struct query *query;

	*sample = (struct sample){ .names = top_sources[source].fields,
				   .time = second * SECOND,
				   .stale_at = (second + 5) * SECOND,
				   .failed = stuck };
	while (sample->names[sample->columns])
		sample->columns++;
	CHECK_INT(session_open(&session, nullptr, nullptr), 0);
	CHECK_INT(session_replay(&session, CAPTURE), 0);
	CHECK_INT(query_new(&query, session.host, top_sources[source].object), 0);
	CHECK(!stuck || !query_where(query, "link", stuck));
	CHECK_INT(query_each(query, add_row, sample), 0);
	query_free(query);
	session_close(&session);
	return sample;
}

static void set_cell(struct sample *sample, const char *name, struct value value)
{
	*(struct value *)sample_get_cell(sample, sample->rows - 1, name) = value;
}

/* In the capture, mlx5_N has the index N. */
static void set_link(struct sample *sample, const char *link)
{
	set_cell(sample, "link", value_from_text(link));
	set_cell(sample, "ifindex",
		 value_from_number(strtoul(link + strlen("mlx5_"), nullptr, 10)));
	set_cell(sample, "port", value_from_number(1));
}

static void add_counter(struct sample *sample, const char *link, const char *name, const char *kind,
			uint64_t rate)
{
	add_row(nullptr, sample);
	set_link(sample, link);
	set_cell(sample, "counter", value_from_text(name));
	set_cell(sample, kind, value_from_number(1));
	set_cell(sample, "value", value_from_number(1000 + rate * (sample->time / SECOND)));
	set_cell(sample, "rate", (struct value){ TYPE_REAL, .real = (double)rate });
	if (!strcmp(kind, "error"))
		set_cell(sample, "error-rate", (struct value){ TYPE_REAL, .real = (double)rate });
}

static void apply_samples(struct sample *const fresh[POLLERS], uint64_t second)
{
	state_apply_samples(&state, fresh, second * SECOND);
}

static void poll_at(uint64_t second, const char *stuck)
{
	struct sample *counters = build_sample(POLL_COUNTERS, second, stuck),
		      *owners = build_sample(POLL_OWNERS, second, nullptr);

	add_counter(counters, "mlx5_0/1", "port_rcv_data", "traffic", 25000000000);
	add_counter(counters, "mlx5_0/1", "out_of_buffer", "error", 3);
	add_counter(counters, "mlx5_0/1", "symbol_error", "error", 0);
	if (!stuck)
		add_counter(counters, "mlx5_3/1", "port_rcv_data", "traffic", 12500000000);
	add_row(nullptr, owners);
	set_cell(owners, "process", value_from_number(3141592));
	set_cell(owners, "process-name", value_from_text("pt_main_thread"));
	set_cell(owners, "user", value_from_text("researcher"));
	set_cell(owners, "dev", value_from_text("mlx5_10"));
	set_cell(owners, "ifindex", value_from_number(10));
	set_cell(owners, "job", value_from_text("pod:0b9c2f3e-7a41-4c55-9d1e-5f6a7b8c9d0e"));
	set_cell(owners, "qp", value_from_number(1000 + second));
	set_cell(owners, "mr", value_from_number(12345));
	set_cell(owners, "mr-bytes", value_from_number(80ULL << 30));
	apply_samples(
		(struct sample *[POLLERS]){ [POLL_SPARES] =
						    build_sample(POLL_SPARES, second, nullptr),
					    [POLL_PORTS] = build_sample(POLL_PORTS, second, stuck),
					    [POLL_COUNTERS] = counters,
					    [POLL_OWNERS] = owners },
		second);
}

static void start(int columns)
{
	state_close(&state);
	state = (struct top_state){ .interval = SECOND };
	display = (struct display){ &state, PANE_OWNERS };
	state_init(&state);
	resize_term(24, columns);
	poll_at(1, nullptr);
	poll_at(2, nullptr);
}

static void check_shows(const char *pattern)
{
	char *end = screen;
	regex_t regex;

	draw_screen(&display);
	for (int y = 0; y < LINES; y++) {
		end += mvinnstr(y, 0, end, COLS);
		*end++ = '\n';
	}
	*end = '\0';
	CHECK_INT(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);
	if (regexec(&regex, screen, 0, nullptr, 0))
		FAIL("no '%s' in\n%s", pattern, screen);
	regfree(&regex);
}

static void a_narrow_screen_shows_the_job_and_names_the_hidden_columns(void)
{
	start(80);
	check_shows("^> 3141592 +pt_main_thread +mlx5_10 +1002 .* pod:0b9c2f3e");
	check_shows("^Owners.*no room for [0-9] columns");
	start(120);
	check_shows("^> 3141592 +pt_main_thread +researcher .* 80G .* pod:0b9c2f3e");
}

static void add_meaning(struct sample *sample, enum meaning meaning, uint64_t rate)
{
	add_row(nullptr, sample);
	set_link(sample, "mlx5_0/1");
	set_cell(sample, "meaning", value_from_number(meaning));
	if (meaning == MEANS_CNP_SENT)
		set_cell(sample, "value", value_from_number(rate));
	set_cell(sample, "rate", (struct value){ TYPE_REAL, .real = (double)rate });
}

static void pauses_and_cnps_of_both_directions_are_each_counted_once(void)
{
	struct sample *counters = build_sample(POLL_COUNTERS, 3, nullptr),
		      *pauses = build_sample(POLL_PAUSES, 3, nullptr);

	start(80);
	for (int twice = 0; twice < 2; twice++) {
		add_meaning(counters, MEANS_CNP_SENT, 300);
		set_cell(counters, "counter",
			 value_from_text(twice ? "cc_tx_cnp_pkts" : "np_cnp_sent"));
	}
	add_meaning(counters, MEANS_CNP_RECEIVED, 40);
	set_cell(counters, "counter", value_from_text("rp_cnp_handled"));
	add_meaning(pauses, MEANS_PAUSE_SENT, 500);
	add_meaning(pauses, MEANS_PAUSE_RECEIVED, 60);
	add_meaning(pauses, MEANS_PAUSE_TIME_SENT, 7000);
	apply_samples(
		(struct sample *[POLLERS]){ [POLL_COUNTERS] = counters, [POLL_PAUSES] = pauses },
		3);
	check_shows("PAUSE/s +CNP/s.*\n +mlx5_0/1 .* 560 +340");
}

static void rename_rows(struct sample *sample, uint64_t index, const char *field, const char *name)
{
	for (size_t i = 0; i < sample->rows; i++)
		if (sample_get_cell(sample, i, "ifindex")->number == index)
			*(struct value *)sample_get_cell(sample, i, field) = value_from_text(name);
}

static void ports_of_one_name_keep_their_own_rates(void)
{
	struct sample *ports = build_sample(POLL_PORTS, 3, nullptr),
		      *counters = build_sample(POLL_COUNTERS, 3, nullptr);

	start(120);
	add_counter(counters, "mlx5_0/1", "port_rcv_data", "traffic", 25000000000);
	add_counter(counters, "mlx5_3/1", "port_rcv_data", "traffic", 12500000000);
	rename_rows(ports, 3, "link", "mlx5_0/1");
	rename_rows(counters, 3, "link", "mlx5_0/1");
	apply_samples(
		(struct sample *[POLLERS]){ [POLL_PORTS] = ports, [POLL_COUNTERS] = counters }, 3);
	check_shows("mlx5_0/1 \\(0\\) +ACTIVE +[^ ]+ +200G ");
	check_shows("mlx5_0/1 \\(3\\) +ACTIVE +[^ ]+ +100G ");
}

static void a_renamed_device_keeps_its_owners_baselines(void)
{
	struct sample *owners = build_sample(POLL_OWNERS, 3, nullptr);

	start(120);
	add_row(nullptr, owners);
	set_cell(owners, "process", value_from_number(3141592));
	set_cell(owners, "dev", value_from_text("renamed"));
	set_cell(owners, "ifindex", value_from_number(10));
	set_cell(owners, "qp", value_from_number(1008));
	apply_samples((struct sample *[POLLERS]){ [POLL_OWNERS] = owners }, 3);
	check_shows("3141592 .* renamed +1008 .* \\+?7( |$)");
}

static void spare_ports_come_last_in_any_order(void)
{
	start(80);
	check_shows("mlx5_11/1 +ACTIVE .*\n +mlx5_2/1 +spare .*\n +mlx5_7/1 .*\n +mlx5_8/1 ");
	handle_key(&display, '\t');
	handle_key(&display, 'r');
	check_shows("mlx5_0/1 +ACTIVE .*\n +mlx5_8/1 +spare ");
}

static void a_port_that_was_active_after_the_sample_of_spares_is_no_spare(void)
{
	struct sample *ports = build_sample(POLL_PORTS, 3, "mlx5_2");
	struct value active = *sample_get_cell(ports, 0, "state");

	start(80);
	active.number = name_find(active.names, "ACTIVE")->value;
	set_cell(ports, "state", active);
	apply_samples((struct sample *[POLLERS]){ [POLL_PORTS] = ports }, 3);
	check_shows("mlx5_2/1 +ACTIVE ");
	apply_samples(
		(struct sample *[POLLERS]){ [POLL_PORTS] = build_sample(POLL_PORTS, 4, nullptr) },
		4);
	check_shows("mlx5_1/1 .*\n +mlx5_2/1 +DOWN! +- ");
	poll_at(5, nullptr);
	check_shows("mlx5_2/1 +spare ");
}

static void flushes_are_not_in_the_error_rate(void)
{
	struct sample *counters = build_sample(POLL_COUNTERS, 3, nullptr);

	start(80);
	add_counter(counters, "mlx5_0/1", "req_cqe_error", "error", 1000001);
	set_cell(counters, "error-rate", (struct value){ TYPE_REAL, .real = 1 });
	apply_samples((struct sample *[POLLERS]){ [POLL_COUNTERS] = counters }, 3);
	check_shows("mlx5_0/1 +ACTIVE [^\n]* 1(\\.0*)?!");
}

static void devices_of_one_name_show_their_indexes(void)
{
	struct sample *ports = build_sample(POLL_PORTS, 3, nullptr);

	start(100);
	set_cell(ports, "link", value_from_text("mlx5_10/1"));
	apply_samples((struct sample *[POLLERS]){ [POLL_PORTS] = ports,
						  [POLL_OWNERS] = MOVE(state.samples[POLL_OWNERS],
								       nullptr) },
		      3);
	check_shows("mlx5_10/1 \\(10\\) +ACTIVE .*\n +mlx5_10/1 \\(11\\) +ACTIVE ");
	check_shows("pt_main_thread .* mlx5_10 \\(10\\) ");
	check_shows("mlx5_0/1 +ACTIVE ");
}

static void enter_on_a_port_shows_the_counters_that_move_with_errors_first(void)
{
	start(80);
	handle_key(&display, '\t');
	handle_key(&display, '\n');
	check_shows("^Counters that moved on mlx5_0/1 *\n.*\n"
		    "> out_of_buffer +error! +3.0 +\\+3 +1006 .*\n"
		    "  port_rcv_data +- +25G +\\+25000000000 .*\n *\n");
	handle_key(&display, KEY_BACKSPACE);
	check_shows("^Owners");
	check_shows("^> mlx5_0/1");
}

static void a_port_that_times_out_is_blank_with_its_age(void)
{
	start(80);
	check_shows("mlx5_3/1 +ACTIVE +400G +100G +- +25% ");
	poll_at(14, "^mlx5_3");
	check_shows("mlx5_3/1 +- +12 s!( +-)+ *$");
	check_shows("mlx5_0/1 +ACTIVE +- +400G +200G ");
	poll_at(15, nullptr);
	check_shows("mlx5_3/1 +ACTIVE +400G +100G ");
}

static void a_listing_that_is_overdue_is_blank_with_its_age(void)
{
	start(80);
	apply_samples((struct sample *[POLLERS]){}, 6);
	check_shows("mlx5_0/1 +ACTIVE +400G +200G ");
	apply_samples((struct sample *[POLLERS]){}, 9);
	check_shows("mlx5_0/1 +- +7 s!( +-)+ *$");
	check_shows("^Owners, stale for 7 s!");
	check_shows("3141592 +pt_main_thread [^0-9]*mlx5_10( +-)+ +pod:");
}

int main(void)
{
	FILE *nowhere = fopen("/dev/null", "r+");
	SCREEN *terminal = newterm("vt100", nowhere, nowhere);

	CHECK(terminal);
	RUN(a_narrow_screen_shows_the_job_and_names_the_hidden_columns);
	RUN(pauses_and_cnps_of_both_directions_are_each_counted_once);
	RUN(flushes_are_not_in_the_error_rate);
	RUN(devices_of_one_name_show_their_indexes);
	RUN(spare_ports_come_last_in_any_order);
	RUN(ports_of_one_name_keep_their_own_rates);
	RUN(a_renamed_device_keeps_its_owners_baselines);
	RUN(a_port_that_was_active_after_the_sample_of_spares_is_no_spare);
	RUN(enter_on_a_port_shows_the_counters_that_move_with_errors_first);
	RUN(a_port_that_times_out_is_blank_with_its_age);
	RUN(a_listing_that_is_overdue_is_blank_with_its_age);
	state_close(&state);
	endwin();
	delscreen(terminal);
	fclose(nowhere);
}
#else
int main(void)
{
	puts("ok top's screen # skip built without ncursesw");
}
#endif
