// SPDX-License-Identifier: MIT
/* The drivers' tables of counters, against themselves and each other. */
#include <string.h>

#include "check.h"
#include "drivers/counters.h"

static void each_plain_name(void (*check)(const struct driver *, const struct counter_kind *))
{
	const struct driver *driver;
	size_t names = 0;

	for (size_t i = 0; (driver = driver_at(i)); i++) {
		for (const struct counter_kind *row = driver->counters; row && row->pattern;
		     row++) {
			if (strpbrk(row->pattern, "*?["))
				continue;
			check(driver, row);
			names++;
		}
	}
	CHECK(names > 100);
}

static void check_reached(const struct driver *driver, const struct counter_kind *row)
{
	if (driver_find_counter_kind(driver, row->pattern) != row)
		FAIL("%s: another row hides %s", driver->name, row->pattern);
}

static void no_row_hides_another(void)
{
	each_plain_name(check_reached);
}

static void check_agreed(const struct driver *driver, const struct counter_kind *row)
{
	const struct counter_kind *found =
		driver_find_counter_kind(driver_find(nullptr), row->pattern);

	/* A negative priority marks a name for which another driver's row takes precedence. */
	if (row->priority < 0)
		return;
	if (found->meaning != row->meaning || found->unit != row->unit ||
	    found->traffic != row->traffic)
		FAIL("%s: another table's %s takes %s", driver->name, found->pattern, row->pattern);
}

static void a_counter_means_the_same_when_its_driver_is_unknown(void)
{
	each_plain_name(check_agreed);
}

static void test_unidentified_driver_gets_mlx5_kinds_for_shared_names(void)
{
	static const char *const names[] = { "local_ack_timeout_err", "implied_nak_seq_err",
					     "rp_cnp_handled", "req_cqe_error", "resp_cqe_error" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		CHECK(driver_find_counter_kind(driver_find(nullptr), names[i]) ==
		      driver_find_counter_kind(driver_find("mlx5"), names[i]));
}

/* Names from the source of Linux 7.3 that no built capture contains. */
static void test_linux_7_3_counter_meanings(void)
{
	static const struct {
		const char *driver, *counter;
		enum meaning expected;
	} cases[] = {
		{ "irdma", "RetransSegs", MEANS_RETRANSMIT },
		{ "irdma", "InOptErrors", MEANS_ERROR },
		{ "irdma", "InProtoErrors", MEANS_ERROR },
		{ "irdma", "InSegs", MEANS_NOTHING },
		{ "irdma", "RNR sent", MEANS_NO_RECEIVE_BUFFER },
		{ "irdma", "RNR received", MEANS_PEER_NOT_READY },
		{ "irdma", "ord limit count", MEANS_NOTHING },
		{ "irdma", "Nak Sequence Error Implied", MEANS_OUT_OF_SEQUENCE },
		{ "irdma", "RTO", MEANS_TIMEOUT },
		{ "irdma", "Rcvd Out of order packets", MEANS_OUT_OF_SEQUENCE },
		{ "irdma", "CRC errors", MEANS_CORRUPT_PACKET },
		{ "mana", "sent_cnps", MEANS_CNP_SENT },
		{ "mana", "received_cnp_count", MEANS_CNP_RECEIVED },
		{ "mana", "received_ecns", MEANS_ECN_MARKED },
		{ "mana", "qp_recovered_events", MEANS_CONGESTION },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		enum meaning actual =
			driver_find_counter_kind(driver_find(cases[i].driver), cases[i].counter)
				->meaning;

		if (actual != cases[i].expected)
			FAIL("%s: %s has meaning %d, expected %d", cases[i].driver,
			     cases[i].counter, actual, cases[i].expected);
	}
}

static const char *find_best_pattern(const struct counter_kind *table, const char *name)
{
	return driver_find_counter_kind(&(struct driver){ .counters = table }, name)->pattern;
}

static void the_most_specific_pattern_wins_in_any_order(void)
{
	struct counter_kind rows[] = {
		{ "*_err" },   { "*_seq_err" }, { "*rx_seq_err" }, { "rx_seq_err" },
		{ "[rt]x_*" }, { "ab*" },	{ "*yz" },	   { 0 },
	};

	for (int round = 0; round < 200; round++) {
		size_t a = random_below(ARRAY_SIZE(rows) - 1),
		       b = random_below(ARRAY_SIZE(rows) - 1);
		struct counter_kind moved = rows[a];

		rows[a] = rows[b];
		rows[b] = moved;
		CHECK_STR(find_best_pattern(rows, "rx_seq_err"), "rx_seq_err");
		CHECK_STR(find_best_pattern(rows, "vport_rx_seq_err"), "*rx_seq_err");
		CHECK_STR(find_best_pattern(rows, "tx_seq_err"), "*_seq_err");
		CHECK_STR(find_best_pattern(rows, "tx_err"), "*_err");
		CHECK_STR(find_best_pattern(rows, "TX_bytes"), "[rt]x_*");
		CHECK_STR(find_best_pattern(rows, "abyz"), "*yz");
	}
}

static void a_guess_prefers_a_flush_to_an_error_and_an_error_to_a_unit(void)
{
	const struct driver *unknown = driver_find(nullptr);

	CHECK_INT(driver_find_counter_kind(unknown, "new_flush_errors")->meaning, MEANS_FLUSH);
	CHECK_INT(driver_find_counter_kind(unknown, "new_packets_err")->meaning, MEANS_ERROR);
	CHECK_INT(driver_find_counter_kind(unknown, "new_packets_dropped")->meaning, MEANS_DISCARD);
	CHECK_INT(driver_find_counter_kind(unknown, "new_packets_bytes")->unit, UNIT_BYTES);
}

int main(void)
{
	RUN(the_most_specific_pattern_wins_in_any_order);
	RUN(a_guess_prefers_a_flush_to_an_error_and_an_error_to_a_unit);
	RUN(test_unidentified_driver_gets_mlx5_kinds_for_shared_names);
	RUN(test_linux_7_3_counter_meanings);
	RUN(no_row_hides_another);
	RUN(a_counter_means_the_same_when_its_driver_is_unknown);
}
