// SPDX-License-Identifier: MIT
#include "source/nldev/sample_time.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/number.h"
#include "drivers/counters.h"
#include "host/files.h"
#include "host/text_fact.h"
#include "source/fact_types.h"
#include "source/sysfs/driver.h"

#define TIME_LINES "<real|steady|rnr|rnr-sent|resends|packets> <number>"

static const char *const counter_words[DEVICE_COUNTERS] = {
	[COUNTER_RNR_RECEIVED] = "rnr",
	[COUNTER_RNR_SENT] = "rnr-sent",
	[COUNTER_RESENDS] = "resends",
	[COUNTER_PACKETS] = "packets",
};

struct counter_reader {
	struct host *host;
	const struct device *device;
	struct buf names; /* Of the files in hw_counters. */
};

/* Adds the counter of each port to *@total, which is unchanged on failure. @name may be nullptr. */
static bool add_counter(const struct counter_reader *reader, const char *directory,
			const char *name, uint64_t *total)
{
	const struct device *device = reader->device;
	uint64_t count, sum = 0;

	for (uint32_t port = device->first_port; port <= device->last_port; port++) {
		if (!name ||
		    host_read_number(reader->host, &count, SYSFS_DEVICES "/%s/ports/%u/%s/%s",
				     device_get_unique_name(device), port, directory, name))
			return false;
		sum += count;
	}
	*total += sum;
	return true;
}

/* Adds the driver's first counter that has @meaning and @traffic. */
static bool add_driver_counter(const struct counter_reader *reader, enum meaning meaning,
			       enum traffic traffic, uint64_t *total)
{
	const struct driver *driver = device_get_driver_table(reader->host, reader->device);
	const char *name = nullptr;

	while ((name = name_list_next(&reader->names, name))) {
		const struct counter_kind *kind = driver_find_counter_kind(driver, name);

		if (kind->meaning == meaning && kind->traffic == traffic)
			break;
	}
	return add_counter(reader, "hw_counters", name, total);
}

static bool add_packets(const struct counter_reader *reader, enum traffic traffic,
			const char *standard_name, uint64_t *total)
{
	return add_driver_counter(reader, MEANS_NOTHING, traffic, total) ||
	       add_counter(reader, "counters", standard_name, total);
}

static bool read_counter(const struct counter_reader *reader, enum device_counter counter,
			 uint64_t *total)
{
	*total = 0;
	switch (counter) {
	case COUNTER_RNR_RECEIVED:
		return add_driver_counter(reader, MEANS_PEER_NOT_READY, TRAFFIC_NONE, total);
	case COUNTER_RNR_SENT:
		return add_driver_counter(reader, MEANS_NO_RECEIVE_BUFFER, TRAFFIC_NONE, total);
	case COUNTER_RESENDS:
		return add_driver_counter(reader, MEANS_RETRANSMIT, TRAFFIC_NONE, total) ||
		       add_driver_counter(reader, MEANS_TIMEOUT, TRAFFIC_NONE, total);
	default:
		return add_packets(reader, TRAFFIC_XMIT_PACKETS, "port_xmit_packets", total) &&
		       add_packets(reader, TRAFFIC_RCV_PACKETS, "port_rcv_packets", total);
	}
}

static void add_counter_lines(struct host *host, const struct device *device, struct buf *text)
{
	struct counter_reader reader = { host, device };
	uint64_t total;

	if (host_read_directory(host, &reader.names, SYSFS_DEVICES "/%s/ports/%u/hw_counters",
				device_get_unique_name(device), device->first_port))
		reader.names.length = 0;
	for (enum device_counter counter = 0; counter < DEVICE_COUNTERS; counter++)
		if (read_counter(&reader, counter, &total))
			buf_printf(text, "%s %" PRIu64 "\n", counter_words[counter], total);
	buf_free(&reader.names);
}

static int produce_time(struct host *host, const void *argument, const struct sink *sink)
{
	const struct sample_time_read *read = argument;
	struct buf text = {};

	if (read->with_counters)
		add_counter_lines(host, read->device, &text);
	buf_printf(&text, "real %" PRIu64 "\nsteady %" PRIu64 "\n", clock_read(CLOCK_REALTIME),
		   clock_get_monotonic());
	return text_fact_send(host, sink, &text, 0);
}

const struct fact_type qp_sample_time_fact = {
	.key = "look-time <number>",
	.lines = TIME_LINES,
	.expected = true,
	.first_suffix = "first",
	.second_suffix = "second",
	.produce = produce_time,
};

const struct fact_type qp_query_time_fact = {
	.key = "look-time <number> queried",
	.lines = TIME_LINES,
	.expected = true,
	.produce = produce_time,
};

/* The caller supplies the producer, since it selects the QPs. */
const struct fact_type send_queues_fact = {
	.key = "send-queues <number>",
	.lines = "qp <number> <number> <number> <number> <number>",
	.first_suffix = "first",
	.second_suffix = "second",
};

int device_read_sample_time(struct host *host, struct sample_time_read read,
			    struct sample_time *time)
{
	struct fact *fact =
		FACT(*(read.moment == MOMENT_QUERIED ? &qp_query_time_fact : &qp_sample_time_fact),
		     &read, read.device->index);
	struct arena arena = {};
	char *text, *word, *value;

	*time = (struct sample_time){};
	fact->sample = (struct fact_sample){ read.moment == MOMENT_SECOND, read.not_before };
	int err = host_read_text_fact(host, fact, &arena, &text);
	while (!err && text_fact_next(&text, &word, &value)) {
		if (!strcmp(word, "real"))
			number_parse(value, INT64_MAX, &time->real);
		else if (!strcmp(word, "steady"))
			number_parse(value, INT64_MAX, &time->monotonic);
		for (size_t i = 0; i < DEVICE_COUNTERS; i++)
			if (!strcmp(word, counter_words[i]))
				time->has_count[i] =
					!number_parse(value, UINT64_MAX, &time->counts[i]);
	}
	arena_free(&arena);
	return err || (time->real && time->monotonic) ? err : host_fail_errno(host, -ENODATA);
}
