// SPDX-License-Identifier: MIT
/* A kernel that hides driver QPs from a plain dump also leaves them out of a plain count. */
#include "base/cleanup.h"
#include "source/fact_types.h"
#include "source/nldev/restrack/table.h"

/* A QP that is destroyed between two counts appears hidden, so the comparison is repeated. */
static constexpr int COMPARISONS = 3;

static int store_qp_count(const struct attrs *summary, void *count)
{
	summary_get_count(summary, "qp", count);
	return 0;
}

static int count_qps(struct host *host, const struct device *device, uint64_t *plain, uint64_t *all)
{
	int err = host_read_summary(host, device, true, store_qp_count, all);

	return err ? err : host_read_summary(host, device, false, store_qp_count, plain);
}

static int produce_visibility(struct host *host, const void *device, const struct sink *sink)
{
	uint64_t plain = 0, all = 0;

	for (int i = 0; i < COMPARISONS; i++) {
		int err = count_qps(host, device, &plain, &all);

		if (err)
			return err;
		if (all <= plain)
			return sink->write("listed", strlen("listed"), sink->data);
	}
	return sink->write("hidden", strlen("hidden"), sink->data);
}

const struct fact_type driver_qps_fact = {
	.key = "driver-qps <number>",
	.lines = "<hidden|listed>",
	.produce = produce_visibility,
};

bool kernel_hides_driver_qps(struct host *host, const struct device *device)
{
	CLEANUP(buf_free) struct buf response = {};

	return !host_read_fact(host, FACT(driver_qps_fact, device, device->index), &response) &&
	       !strcmp(buf_get_string(&response), "hidden");
}
