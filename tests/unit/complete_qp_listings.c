/* QPs are listed completely however the kernel keys them, and whatever the driver can query. */
#include "model_listing.h"

#define ROUNDS 100

enum keying {
	WITH_PORT,
	BARE,
	SECOND_GSI,
	BARE_SECOND_GSI,
	DRIVERS_TWIN,
	KEYINGS
};

static void add_gsi(uint32_t key, uint32_t port)
{
	if (model_row(key))
		model_remove(model_find(key));
	model_add((struct model_row){ key, port, 60, .gsi = true });
}

static void add_management_qps(enum keying keying)
{
	uint32_t ordinary = 2 + random_below(workload.next_key + 10);

	if (keying == BARE || keying == BARE_SECOND_GSI) {
		add_gsi(0, 1);
		add_gsi(1, 1);
	} else {
		add_gsi(make_port_key(1, 0), 1);
		add_gsi_qps();
	}
	/* mlx4 with RoCE v2. */
	for (uint32_t port = 1; keying == SECOND_GSI && port <= 2; port++)
		add_gsi(make_port_key(port, workload.next_key + 1000000 + port), port);
	/* mlx5 has a QP 1 of its own, which not every kernel leaves untracked, and its UMR QP can
	 * show the type SMI. */
	if (keying == DRIVERS_TWIN)
		add_gsi(1, 1);
	if (keying == DRIVERS_TWIN || keying == BARE_SECOND_GSI)
		add_gsi(ordinary, 1);
}

static void static_qps_are_all_listed_in_at_most_two_dumps_with_any_keying(void)
{
	for (enum keying keying = 0; keying < KEYINGS; keying++) {
		for (size_t count = 0; count < 700; count++) {
			fill_table(&qp_table, count, (struct workload){ .portless = 20 });
			add_management_qps(keying);
			check_complete();
			CHECK_INT(out.rows, model.count);
			CHECK(model.dumps <= 2 && (count > 250 || model.fills == model.count));
		}
	}
}

static void survivors_of_churn_are_listed_with_any_keying(void)
{
	unsigned int incomplete_count = 0;

	for (int round = 0; round < ROUNDS * KEYINGS; round++) {
		fill_table(&qp_table, random_below(1500),
			   (struct workload){ .spread = draw_percent(50) ? 0 : 300,
					      .portless = draw_percent(50) ? 30 : 0,
					      .activity = random_below(101),
					      .burst = draw_percent(30) ? 10 : 0,
					      .changes = 1 + random_below(20) });
		add_management_qps(round % KEYINGS);
		model.on_step = churn_table;
		list_or_fail();
		CHECK_INT(count_lost_rows(), 0);
		incomplete_count += out.diag.missing > 0;
	}
	CHECK(incomplete_count <= ROUNDS * KEYINGS / 50);
}

static void destroy_one_after_the_first_datagram(void)
{
	if (!model.fills)
		return;
	destroy_row(0);
	model.on_step = nullptr;
}

static void a_destroy_cannot_hide_a_last_gsi_qp_with_an_ordinary_number(void)
{
	for (size_t count = 300; count < 400; count++) {
		fill_table(&qp_table, count, (struct workload){});
		add_gsi_qps();
		add_gsi(make_port_key(2, 5000), 2);
		model.on_step = destroy_one_after_the_first_datagram;
		check_complete();
	}
}

static void destroy_two_before_the_last_row(void)
{
	if (model.fills < model.count - 1)
		return;
	destroy_row(0);
	destroy_row(0);
	model.on_step = nullptr;
}

/* There the kernel's smaller buffer uses more memory than the 8 KiB that it was offered. */
static void exhaustion_with_64_kib_pages_never_loses_a_gsi_qp_silently(void)
{
	for (size_t count = 251; count < 700; count++) {
		fill_table(&qp_table, count, (struct workload){ .padding = 4 });
		add_gsi_qps();
		model_row(MODEL_GSI(2))->padding = 400;
		model.page = MODEL_LARGE_PAGE;
		model.short_of_memory = 100;
		model.on_step = destroy_two_before_the_last_row;
		list_or_fail();
		CHECK_INT(count_lost_rows(), 0);
	}
}

static void a_gsi_qp_is_found_by_number_with_any_keying(void)
{
	static const size_t ones[KEYINGS] = { 2, 1, 2, 1, 3 };

	for (enum keying keying = 0; keying < KEYINGS; keying++) {
		fill_table(&qp_table, 10, (struct workload){});
		add_management_qps(keying);
		add_gsi(make_port_key(2, 77), 2);
		CHECK(!list_by_id(1) && out.rows == ones[keying] && !model.dumps);
		CHECK(!list_by_id(77) && out.rows == 1 && !model.dumps);
		CHECK(!list_by_id(5) && out.rows == 1 && model.gets <= 2);
	}
}

static void an_unexpected_order_costs_no_row(void)
{
	static const size_t counts[] = { 2, 100, 5000 };

	for (size_t i = 0; i < ARRAY_SIZE(counts) * 2; i++) {
		size_t count = counts[i / 2];

		fill_table(&qp_table, count, (struct workload){});
		for (size_t at = 0; at < count; at++)
			model.rows[at].lqpn =
				100000 + (i % 2 ? count - at : (at + 1) * 7919 % count);
		list_or_fail();
		CHECK_INT(out.rows, count);
		CHECK_STR(out.diagnostics, "");
	}
}

/* Every other QP is the driver's, so some lie between datagrams, where gets find them. */
static void a_plain_listing_has_driver_qps_just_if_a_plain_dump_has(void)
{
	for (size_t i = 0; i < 4; i++) {
		fill_table(&qp_table, 2000, (struct workload){ .spread = i / 2 });
		model.hides_driver_qps = i % 2;
		for (size_t at = 0; at < model.count; at += 2)
			model.rows[at].driver_qp = true;
		model.rows[0].port = 0;
		list_or_fail();
		CHECK_INT(out.rows, model.hides_driver_qps ? 1000 : 2000);
		begin_listing();
		CHECK(!finish_listing((struct table_read){ .driver_qps = true }) &&
		      out.rows == 2000);
		CHECK(!list_by_id(model.rows[2].key) && out.rows == 1);
		CHECK(!list_by_id(model.rows[0].key) &&
		      range_set_has(&out.seen, model.rows[0].key));
	}
}

static void a_qp_that_cannot_be_queried_is_named_and_hides_no_other(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		size_t count = 1 + random_below(1500);
		struct model_row *bad;
		char expected[128];

		fill_table(&qp_table, count,
			   (struct workload){ .next_key = 200, .spread = round % 3 * 10 });
		add_gsi_qps();
		bad = &model.rows[random_below(count)];
		bad->status = -EINVAL;
		list_or_fail();
		CHECK_INT(out.rows, model.count - 1);
		snprintf(
			expected, sizeof(expected),
			"model0: QP %u is missing: the driver's Query QP fails: Invalid argument\n",
			bad->key);
		CHECK_STR(out.diagnostics, expected);
		/* Only the discarded datagram is queried twice. */
		CHECK(model.dumps == 1 && model.fills < model.count + 360);
		CHECK(!list_by_id(bad->key) && !out.rows);
		CHECK_STR(out.diagnostics, expected);
	}
}

static void an_rss_qp_hides_no_qp_that_has_a_port(void)
{
	for (uint32_t is_distant = 0; is_distant < 2; is_distant++) {
		fill_table(&qp_table, 1000,
			   (struct workload){ .next_key = 200 + is_distant * 5000000 });
		add_gsi_qps();
		model_add((struct model_row){ 0, .status = -ENOSYS });
		model.rows[500].port = 0;
		list_or_fail();
		CHECK_INT(out.rows, 1001);
		CHECK_INT(out.diag.missing, 1);
		CHECK(strstr(out.diagnostics,
			     is_distant ? "QPs 0,5000701 are missing" : "QPs 0,701 are missing"));
		CHECK(strstr(out.diagnostics, "RSS"));
		CHECK(model.fills <= model.count + 2 * is_distant);
	}
}

static void qps_without_a_port_are_listed_up_to_where_rdma_stops(void)
{
	fill_table(&qp_table, 300, (struct workload){});
	model.rows[10].port = 0;
	model.rows[290].status = -EINVAL;
	list_or_fail();
	CHECK_INT(out.rows, 299);
	CHECK_INT(out.diag.missing, 1);
}

static void qps_that_are_out_of_reach_are_counted(void)
{
	fill_table(&qp_table, 10, (struct workload){});
	model_add((struct model_row){ 9000000, 1, .status = -EINVAL });
	list_or_fail();
	CHECK_INT(out.rows, 10);
	CHECK(strstr(out.diagnostics, "1 of its 11 QPs could not be found"));
}

static void the_search_stops_early_if_the_driver_can_query_no_qp(void)
{
	fill_table(&qp_table, 5000, (struct workload){});
	for (size_t at = 0; at < model.count; at++)
		model.rows[at].status = -ENODEV;
	CHECK(list_table() == -ENODEV && strstr(out.diag.error, "can query none"));
	CHECK(model.fills <= 128);

	model.rows[0].status = -ETIMEDOUT;
	CHECK(list_table() == -ETIMEDOUT && !model.gets);
}

static void clear_errors_after_the_first_dump(void)
{
	if (model.gets)
		model.rows[5].status = 0;
}

static void a_transient_failure_leaves_the_listing_complete(void)
{
	fill_table(&qp_table, 1000, (struct workload){ .next_key = 1000 });
	model.rows[5].status = -EINVAL;
	model.on_step = clear_errors_after_the_first_dump;
	check_complete();
	CHECK_INT(out.rows, 1000);
}

static void a_consumer_can_stop_the_search_after_a_failed_dump(void)
{
	fill_table(&qp_table, 100, (struct workload){});
	model.rows[50].status = -EINVAL;
	begin_listing();
	out.stop_after = 10;
	out.stop_with = -EINVAL;
	CHECK_INT(finish_listing((struct table_read){}), -EINVAL);
	CHECK(out.rows == 10 && !out.diag.missing);
}

int main(void)
{
	RUN(static_qps_are_all_listed_in_at_most_two_dumps_with_any_keying);
	RUN(survivors_of_churn_are_listed_with_any_keying);
	RUN(a_destroy_cannot_hide_a_last_gsi_qp_with_an_ordinary_number);
	RUN(exhaustion_with_64_kib_pages_never_loses_a_gsi_qp_silently);
	RUN(a_gsi_qp_is_found_by_number_with_any_keying);
	RUN(an_unexpected_order_costs_no_row);
	RUN(a_plain_listing_has_driver_qps_just_if_a_plain_dump_has);
	RUN(a_qp_that_cannot_be_queried_is_named_and_hides_no_other);
	RUN(an_rss_qp_hides_no_qp_that_has_a_port);
	RUN(qps_without_a_port_are_listed_up_to_where_rdma_stops);
	RUN(qps_that_are_out_of_reach_are_counted);
	RUN(the_search_stops_early_if_the_driver_can_query_no_qp);
	RUN(a_transient_failure_leaves_the_listing_complete);
	RUN(a_consumer_can_stop_the_search_after_a_failed_dump);
}
