// SPDX-License-Identifier: MIT
/* A UD QP has no PSN for what it receives, so the port's count of packets has to show that. */
#include "host/sample.h"
#include "listing/query/for_each_row.h"
#include "views/counters/counter_list.h"
#include "views/diagnose/sources.h"
#include "views/views.h"

struct packet_count {
	bool known;
	uint64_t count;
};

static int add_counter(struct row *row, void *data)
{
	const struct counter *counter = row->item;
	struct packet_count *total = data;
	uint64_t count;

	if (counter->kind->traffic == TRAFFIC_RCV_PACKETS && row_get_number(row, "value", &count))
		*total = (struct packet_count){ true, total->count + count };
	return 0;
}

static int read_packet_count(struct host *host, const struct topology_port *port, bool second,
			     struct packet_count *total)
{
	CLEANUP(buf_free) struct buf link = {};

	SAMPLE_SCOPE(host, (struct fact_sample){ .second = second });
	filter_escape_link(&link, port->device->identity.name, port->number);
	return query_for_each_row(
		host,
		(struct row_request){ &counters_object,
				      .filters = FILTERS("link", buf_get_string(&link)),
				      .errors = ERRORS_IGNORED },
		add_counter, total);
}

/* The rule compares the ports of several hosts, so it needs captures. */
int collect_datagrams(struct diagnose *diagnose)
{
	const struct topology_port *port = diagnosis_find_datagram_port(diagnose->entry);
	struct host *host = diagnose->host_listing->host;
	struct packet_count first = {}, second = {};
	int err;

	if (!port || !host_is_replay(host))
		return 0;
	err = read_packet_count(host, port, false, &first) ?:
		      read_packet_count(host, port, true, &second);
	if (!err && first.known && second.known && second.count >= first.count)
		diagnosis_set_received_count(&diagnose->diagnosis, port,
					     second.count - first.count);
	return err;
}
