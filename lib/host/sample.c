// SPDX-License-Identifier: MIT
#include "host/sample.h"

#include "base/clock.h"
#include "base/number.h"
#include "host/text_fact.h"

static int produce_sample_time(struct host *host, const void *argument, const struct sink *sink)
{
	struct buf text = {};

	buf_add_decimal(&text, clock_get_monotonic());
	return text_fact_send(host, sink, &text, 0);
}

const struct fact_type sample_time_fact = {
	.key = "sample-time",
	.lines = "<number>",
	.produce = produce_sample_time,
};

int host_read_sample_time(struct host *host, struct fact_sample sample, uint64_t *time)
{
	const struct fact fact = { &sample_time_fact, .sample = sample };
	CLEANUP(buf_free) struct buf text = {};

	if (host_is_replay(host) ? !host_has_fact(host, &fact) :
				   host->store && !host->records_second_samples)
		return diag_fail_as(host->diag, NO_SECOND_SAMPLE, ERROR_NOT_CAPTURED,
				    "the capture has no second sample; make it with --query");

	int err = host_read_fact(host, &fact, &text);
	if (!err && number_parse(text.data, INT64_MAX, time))
		return diag_fail(host->diag, -EBADMSG, "the fact '%s' is not a number",
				 sample_time_fact.key);
	return err;
}
