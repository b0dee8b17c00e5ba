/* Fills and changes the model's table, lists it, and counts which rows were lost. */
#ifndef TESTS_MODEL_LISTING_H
#define TESTS_MODEL_LISTING_H

#include "model_sockets.h"

static const struct device device = { .name = "model0", .first_port = 1, .last_port = 2 };

/* How the table is made and changed. */
static struct workload {
	uint32_t next_key, spread, padding;
	unsigned int portless, large, dying; /* In percent of the rows. */
	unsigned int activity, burst;	     /* In percent of the datagrams. */
	unsigned int changes;
} workload;

static struct outcome {
	struct range_set survivors, destroyed, seen;
	size_t rows, stop_after;
	int stop_with;
	bool nests;
	struct host *host;
	struct diag diag;
	char diagnostics[64 * DIAG_LENGTH];
} out;

static void create_row(void)
{
	struct model_row row = { .key = workload.next_key, .padding = workload.padding };

	workload.next_key += 1 + random_below(workload.spread + 1);
	if (model.table && model.table->per_port && !draw_percent(workload.portless))
		row.port = 1 + random_below(2);
	if (model.table && draw_percent(workload.large))
		row.padding = random_below(model.table->lists_qps ? model.qps * 20 + 1 : 3500);
	if (model.table != &qp_table || row.key < 1 << 24)
		model_add(row);
}

static void destroy_row(size_t at)
{
	if (model.table == &qp_table && (model.rows[at].key >> 24 || model.rows[at].gsi))
		return;
	CHECK_INT(range_set_add(&out.destroyed, model.rows[at].key, model.rows[at].key), 0);
	if (draw_percent(workload.dying))
		model.rows[at].dying = true;
	else
		model_remove(at);
}

static inline void churn_table(void)
{
	if (model.count && draw_percent(workload.burst))
		for (size_t n = random_below(model.count) / 2; n; n--)
			destroy_row(random_below(model.count / 2 + 1));
	for (size_t n = draw_percent(workload.activity) ? 1 + random_below(workload.changes) : 0; n;
	     n--) {
		uint32_t next = workload.next_key;

		if (model.count && draw_percent(50)) {
			destroy_row(random_below(model.count));
		} else if (!model.table || model.table->cyclic || draw_percent(50)) {
			create_row();
		} else {
			workload.next_key = 2 + random_below(next);
			create_row();
			workload.next_key = next;
		}
	}
}

static void fill_table(const struct table *table, size_t count, struct workload plan)
{
	model_reset(table);
	workload = plan;
	workload.next_key += 2;
	workload.padding = plan.padding ? plan.padding : 60;
	model.qps = plan.large ? 1000 : 0;
	while (count--)
		create_row();
}

static inline void add_gsi_qps(void)
{
	for (uint32_t port = 1; port <= 2; port++)
		model_add((struct model_row){ MODEL_GSI(port), port, 60 });
}

static void record_diagnostic(enum diag_severity kind, const struct error_cause *cause,
			      const char *message, void *data)
{
	size_t length = strlen(out.diagnostics);

	CHECK(length + strlen(message) + 1 < sizeof(out.diagnostics));
	snprintf(out.diagnostics + length, sizeof(out.diagnostics) - length, "%s\n", message);
}

static int ignore_row(const struct attrs *row, void *data)
{
	return 0;
}

static int record_key(uint32_t key)
{
	if (range_set_has(&out.seen, key))
		FAIL("row %u came twice", key);
	CHECK_INT(range_set_add(&out.seen, key, key), 0);
	return ++out.rows == out.stop_after ? out.stop_with : 0;
}

static int record_row(const struct attrs *row, void *data)
{
	const char *owner = attrs_get_string(row, NLDEV_RES_KERN_NAME);
	struct range keys;

	CHECK(table_get_keys(model.table, row, &keys));
	if (out.nests && out.rows % 1000 == 0)
		CHECK_INT(host_read_summary(out.host, &device, false, ignore_row, nullptr), 0);
	return record_key(owner && !strcmp(owner, "ib_core") ? keys.last : keys.first);
}

static void begin_listing(void)
{
	range_set_free(&out.survivors);
	range_set_free(&out.destroyed);
	range_set_free(&out.seen);
	out = (struct outcome){ .diag.handler = record_diagnostic };
	out.host = host_new(&out.diag);
	out.host->io_timeout = 0; /* A worker could not be given the model's descriptors. */
	for (size_t i = 0; i < model.count; i++)
		CHECK_INT(range_set_add(&out.survivors, model.rows[i].key, model.rows[i].key), 0);
	model.dumps = model.gets = model.fills = 0;
}

static int finish_listing(struct table_read read)
{
	int err;

	read.table = model.table;
	read.device = &device;
	err = host_read_rows(out.host, &read, record_row, nullptr);
	host_free(out.host);
	return err;
}

static int list_table(void)
{
	begin_listing();
	return finish_listing((struct table_read){});
}

static void list_or_fail(void)
{
	if (list_table())
		FAIL("%s", out.diag.error);
}

static inline int list_by_id(uint32_t id)
{
	begin_listing();
	return finish_listing((struct table_read){ .one = true, .id = id });
}

/* Whether a diagnostic names the key, by itself or in the list of ids. */
static bool is_named(uint32_t key)
{
	const char *list = strstr(out.diagnostics, "their ids: ");
	char words[32], *end;

	snprintf(words, sizeof(words), " %u is missing", key);
	if (strstr(out.diagnostics, words) || strstr(out.diagnostics, "...\n"))
		return true;
	for (list = list ? list + strlen("their ids:") : ""; *list && *list != '\n'; list = end) {
		unsigned long first = strtoul(list + 1, &end, 10), last = first;

		if (*end == '-' && *++end == '\n')
			last = UINT32_MAX;
		else if (end[-1] == '-')
			last = strtoul(end, &end, 10);
		if (key >= first && key <= last)
			return true;
	}
	return false;
}

/* Rows that lived throughout, and were neither listed nor named. */
static size_t count_lost_rows(void)
{
	size_t count = 0;

	for (size_t i = 0; i < model.count; i++) {
		uint32_t key = model.rows[i].key;

		count += range_set_has(&out.survivors, key) &&
			 !range_set_has(&out.destroyed, key) && !range_set_has(&out.seen, key) &&
			 !is_named(key);
	}
	return count;
}

static inline void check_complete(void)
{
	list_or_fail();
	CHECK_STR(out.diagnostics, "");
	CHECK_INT(count_lost_rows(), 0);
}

#endif
