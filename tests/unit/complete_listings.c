/* Every row that lives through a listing appears once, or is reported as missing. Runs against the
 * model. */
#include "model_listing.h"
#include "source/nldev/socket.h"

#define ROUNDS 300

static const struct table *const tables[] = { &qp_table, &cm_id_table, &mr_table, &srq_table,
					      &counter_table };

static void fill_random_table(void)
{
	static const uint32_t spreads[] = { 0, 0, 3, 300, 3000 };
	const struct table *table = tables[random_below(ARRAY_SIZE(tables))];

	fill_table(table, random_below(draw_percent(50) ? 500 : 3000),
		   (struct workload){ .next_key = draw_percent(50) ? 0 : random_below(100000),
				      .spread = spreads[random_below(ARRAY_SIZE(spreads))],
				      .padding = draw_percent(80) ? 60 : 700,
				      .portless = table != &counter_table && draw_percent(50) ?
							  random_below(101) :
							  0,
				      .large = draw_percent(30) ? 2 : 0,
				      .dying = draw_percent(30) ? 20 : 0,
				      .activity = random_below(101),
				      .burst = draw_percent(30) ? 10 : 0,
				      .changes = 1 + random_below(20) });
	if (table == &qp_table && draw_percent(70))
		add_gsi_qps();
	model.page = draw_percent(70) ? MODEL_SMALL_PAGE : MODEL_LARGE_PAGE;
	model.on_step = churn_table;
}

static void survivors_of_churn_appear_once_and_nearly_always_without_a_diagnostic(void)
{
	unsigned int incomplete_count = 0;

	for (int round = 0; round < ROUNDS; round++) {
		fill_random_table();
		list_or_fail();
		CHECK_INT(count_lost_rows(), 0);
		CHECK(model.max_sockets <= 3);
		incomplete_count += out.diag.missing > 0;
	}
	CHECK(incomplete_count <= ROUNDS / 50);
}

static void a_kernel_short_of_memory_never_loses_a_row_silently(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		fill_random_table();
		model.short_of_memory = draw_percent(50) ? 100 : 30;
		model.failed_datagrams = draw_percent(50) ? 0 : 5;
		model.interrupted = 20;
		model.capacity = 1 + random_below(MODEL_QUEUE);
		list_or_fail();
		CHECK_INT(count_lost_rows(), 0);
	}
}

static int record_plain_dump(const void *bytes, size_t length, void *data)
{
	struct attrs attrs;

	CHECK_INT(attrs_parse_message(&attrs, bytes, 0, &out.diag), 0);
	return nest_each(attrs_get(&attrs, mr_table.nest), mr_table.entry, record_row, nullptr,
			 &out.diag);
}

static void a_plain_dump_of_the_model_loses_rows(void)
{
	struct table_read read = { &mr_table, &device };
	union request request;

	fill_table(&mr_table, 5000, (struct workload){ .activity = 100, .changes = 10 });
	model.on_step = churn_table;
	begin_listing();
	CHECK_INT(nldev_exchange(out.host, table_build_request(&request, &read, NLM_F_DUMP),
				 &(struct sink){ record_plain_dump }),
		  0);
	host_free(out.host);
	CHECK(count_lost_rows() > 0);
}

static size_t burst_after;

static void burst_once(void)
{
	if (model.fills < burst_after)
		return;
	for (size_t n = burst_after; n; n--)
		destroy_row(0);
	model.on_step = nullptr;
}

static void a_burst_of_destroys_cannot_hide_the_tail(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables) * 2; i++) {
		fill_table(tables[i / 2], 1000,
			   (struct workload){ .spread = 1000, .portless = 50 });
		model.short_of_memory = i % 2 * 100;
		burst_after = 600;
		model.on_step = burst_once;
		check_complete();
	}
}

static void a_burst_cannot_hide_a_large_row_behind_a_short_datagram(void)
{
	static const struct {
		const struct table *table;
		uint32_t rows, padding, short_of_memory;
	} cases[] = { { &qp_table, 320, 3600 },
		      { &qp_table, 10, 3600, 100 },
		      { &srq_table, 150, 20000 },
		      { &counter_table, 150, 20000 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		fill_table(cases[i].table, cases[i].rows + 1, (struct workload){});
		model.rows[cases[i].rows].padding = cases[i].padding;
		model.rows[cases[i].rows].port = 0;
		model.short_of_memory = cases[i].short_of_memory;
		model.qps = 1000;
		burst_after = cases[i].rows;
		model.on_step = burst_once;
		check_complete();
		CHECK(!model.on_step);
	}
}

static void add_a_low_qp_and_later_destroy_it(void)
{
	if (model.dumps == 1 && !model.fills)
		model_add((struct model_row){ 2, 1, 60 });
	else if (model_row(2))
		destroy_row(0);
}

static void a_new_qp_with_a_low_number_is_not_counted_for_a_hidden_one(void)
{
	for (size_t count = 300; count < 400; count++) {
		fill_table(&qp_table, count, (struct workload){ .next_key = 10 });
		model.on_step = add_a_low_qp_and_later_destroy_it;
		check_complete();
	}
}

static void a_static_dense_table_costs_one_pass(void)
{
	for (size_t count = 0; count < 1100; count++) {
		fill_table(count % 2 ? &mr_table : &cm_id_table, count,
			   (struct workload){ .next_key = 5000 });
		check_complete();
		CHECK_INT(model.dumps, 1);
		CHECK_INT(model.gets, 0);
	}
}

/* Each QP that is sent costs a firmware command. Rows have 84 bytes on mlx5. */
static void static_dense_qps_cost_one_pass_at_every_size(void)
{
	for (int gsi = 0; gsi < 2; gsi++) {
		for (size_t count = 0; count < 20000; count += count < 1500 ? 1 : 997) {
			fill_table(&qp_table, count, (struct workload){ .padding = 52 });
			if (gsi)
				add_gsi_qps();
			check_complete();
			if (model.dumps != 1 || model.fills != model.count)
				FAIL("%zu QPs: %lu dumps, %lu rows", count, model.dumps,
				     model.fills);
		}
	}
}

static void dense_qps_whose_rows_differ_in_size_cost_one_pass(void)
{
	for (size_t count = 0; count < 3000; count += 7) {
		fill_table(&qp_table, count, (struct workload){ .portless = 50 });
		for (size_t i = 0; i < model.count; i++)
			model.rows[i].padding = draw_percent(50) ? 28 : 52;
		add_gsi_qps();
		check_complete();
		CHECK_INT(model.dumps, 1);
	}
}

static void a_static_sparse_table_costs_at_most_two_dumps(void)
{
	for (uint32_t spread = 1; spread < 20000; spread *= 3) {
		fill_table(&mr_table, 45000, (struct workload){ .spread = spread });
		check_complete();
		CHECK(model.dumps <= 2);
		CHECK(spread < 3 || model.gets < model.count / 2);
	}
}

static void a_large_dense_table_is_read_by_gets(void)
{
	fill_table(&mr_table, 60000, (struct workload){ .next_key = 1000000 });
	model.capacity = 20;
	begin_listing();
	out.nests = true;
	CHECK_INT(finish_listing((struct table_read){}), 0);
	CHECK_INT(out.rows, 60000);
	CHECK_INT(model.dumps, 1);
	CHECK(model.gets > 59000);
}

static void a_large_table_with_outlying_ids_is_complete_under_churn(void)
{
	for (int round = 0; round < 10; round++) {
		fill_table(&mr_table, 50000,
			   (struct workload){ .activity = round, .changes = 4, .dying = 20 });
		workload.next_key += 1000000;
		create_row();
		model.on_step = churn_table;
		check_complete();
	}
}

static void an_oversized_srq_is_named_and_hides_no_other(void)
{
	for (int round = 0; round < 40; round++) {
		size_t count = 1 + random_below(600);
		uint32_t key;
		char expected[128];

		fill_table(&srq_table, count,
			   (struct workload){ .spread = draw_percent(50) ? 0 : 100 });
		model.qps = 3000;
		key = model.rows[round < 2 ? round * (count - 1) : random_below(count)].key;
		model_row(key)->padding = 36000;
		list_or_fail();
		CHECK_INT(out.rows, count - 1);
		snprintf(
			expected, sizeof(expected),
			"model0: SRQ %u is missing: its list of QPs is too large for a netlink message\n",
			key);
		CHECK_STR(out.diagnostics, expected);
	}
}

static void unreachable_ids_after_an_oversized_row_are_reported(void)
{
	for (int counters = 0; counters < 2; counters++) {
		fill_table(counters ? &counter_table : &srq_table, 3, (struct workload){});
		model.qps = 3000;
		model.rows[1].padding = 36000;
		model_add((struct model_row){ 100000000, counters });
		list_or_fail();
		CHECK_INT(out.rows, 2);
		CHECK_INT(count_lost_rows(), 0);
		CHECK(strstr(out.diagnostics, "does not advance"));
	}
}

static void one_id_is_a_get_and_a_dump_only_where_a_get_cannot_do(void)
{
	fill_table(&qp_table, 1000, (struct workload){});
	add_gsi_qps();
	model_row(900)->port = 0;
	CHECK(!list_by_id(500) && out.rows == 1 && range_set_has(&out.seen, 500) && !model.dumps);
	CHECK(!list_by_id(5000) && !out.rows && !model.dumps);
	CHECK(!list_by_id(1) && out.rows == 2 && range_set_has(&out.seen, MODEL_GSI(2)) &&
	      !model.dumps);
	CHECK(!list_by_id(900) && range_set_has(&out.seen, 900) && model.dumps == 1);

	fill_table(&srq_table, 5, (struct workload){});
	model.qps = 3000;
	model_row(3)->padding = 10000;
	model_row(4)->padding = 36000;
	CHECK(!list_by_id(3) && range_set_has(&out.seen, 3) && !out.diag.missing);
	CHECK(!list_by_id(5) && out.rows == 1 && !out.diag.missing);
	CHECK(!list_by_id(4) && is_named(4) && out.diag.missing == 1);
}

static void a_consumer_that_stops_ends_the_listing_with_its_own_result(void)
{
	static const int results[] = { 1, -ENOBUFS, -ENOENT, -EAGAIN };

	for (size_t i = 0; i < ARRAY_SIZE(results) * 2; i++) {
		fill_table(&mr_table, 60000, (struct workload){});
		begin_listing();
		out.stop_after = i % 2 ? 10 : 5000;
		out.stop_with = results[i / 2];
		CHECK_INT(finish_listing((struct table_read){}), results[i / 2]);
		CHECK_INT(out.rows, out.stop_after);
		CHECK_STR(out.diagnostics, "");
	}
}

static void failures_that_never_end_are_reported(void)
{
	fill_table(&mr_table, 10, (struct workload){});
	model.status = 5;
	CHECK(list_table() == -EPROTO && strstr(out.diag.error, "does not advance"));
	CHECK(list_by_id(3) == -EPROTO && strstr(out.diag.error, "status 5"));
	model.status = -EIO;
	CHECK_INT(list_table(), -EIO);
	model.status = 0;
	model.interrupted = 100;
	CHECK_INT(list_table(), -EINTR);
	model.interrupted = 0;
	model.failed_datagrams = 100;
	CHECK(!list_table() && strstr(out.diagnostics, "MRs may be missing") && !count_lost_rows());
}

static void list_devices(void)
{
	struct device_list devices;

	begin_listing();
	CHECK_INT(host_read_devices(out.host, &devices), 0);
	for (size_t i = 0; i < devices.count; i++)
		record_key(devices.devices[i].index);
	host_free(out.host);
}

static void devices_that_stay_are_listed_while_others_come_and_go(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		fill_table(nullptr, random_below(40),
			   (struct workload){ .spread = 50, .activity = 1, .changes = 2 });
		model.on_step = churn_table;
		model.failed_datagrams = round % 2;
		list_devices();
		CHECK_STR(out.diagnostics, "");
		CHECK_INT(count_lost_rows(), 0);
	}
}

static void replace_the_first_device(void)
{
	destroy_row(0);
	model_add((struct model_row){ model.rows[model.count - 1].key + 1 });
}

static void a_device_list_that_changes_in_every_dump_is_reported(void)
{
	fill_table(nullptr, 20, (struct workload){});
	model.on_step = replace_the_first_device;
	list_devices();
	CHECK(strstr(out.diagnostics, "devices may be missing"));
}

static void a_deleted_or_renamed_device_is_detected(void)
{
	fill_table(&mr_table, 0, (struct workload){});
	begin_listing();
	CHECK(!device_report_if_changed(out.host, &device) && !out.diag.missing);
	model.name = "other";
	CHECK(device_report_if_changed(out.host, &device) &&
	      strstr(out.diagnostics, "renamed to other"));
	model.deleted = true;
	CHECK(device_report_if_changed(out.host, &device) &&
	      strstr(out.diagnostics, "was deleted"));
	CHECK_INT(out.diag.missing, 2);
	host_free(out.host);
}

int main(void)
{
	RUN(survivors_of_churn_appear_once_and_nearly_always_without_a_diagnostic);
	RUN(a_kernel_short_of_memory_never_loses_a_row_silently);
	RUN(a_plain_dump_of_the_model_loses_rows);
	RUN(a_burst_of_destroys_cannot_hide_the_tail);
	RUN(a_burst_cannot_hide_a_large_row_behind_a_short_datagram);
	RUN(static_dense_qps_cost_one_pass_at_every_size);
	RUN(dense_qps_whose_rows_differ_in_size_cost_one_pass);
	RUN(a_new_qp_with_a_low_number_is_not_counted_for_a_hidden_one);
	RUN(a_static_dense_table_costs_one_pass);
	RUN(a_large_dense_table_is_read_by_gets);
	RUN(a_static_sparse_table_costs_at_most_two_dumps);
	RUN(a_large_table_with_outlying_ids_is_complete_under_churn);
	RUN(an_oversized_srq_is_named_and_hides_no_other);
	RUN(unreachable_ids_after_an_oversized_row_are_reported);
	RUN(one_id_is_a_get_and_a_dump_only_where_a_get_cannot_do);
	RUN(a_consumer_that_stops_ends_the_listing_with_its_own_result);
	RUN(failures_that_never_end_are_reported);
	RUN(devices_that_stay_are_listed_while_others_come_and_go);
	RUN(a_device_list_that_changes_in_every_dump_is_reported);
	RUN(a_deleted_or_renamed_device_is_detected);
}
