// SPDX-License-Identifier: MIT
/* The fields of 'probe'. A row's item is its struct probe_row. */
#include "analysis/probe/classify.h"
#include "listing/getters.h"
#include "views/probe/probe.h"

static bool set_number(struct value *value, uint64_t number)
{
	value->number = number;
	return true;
}

static bool set_real(struct value *value, double real)
{
	value->real = real;
	return true;
}

/* Defines a getter from an expression over @item, @path and @value. field->at has required records.
 */
#define GETTER(name, expression)                                                      \
	static bool get_probe_##name(struct row *row, const struct field *field,      \
				     struct value *value)                             \
	{                                                                             \
		const struct probe_row *item = row->item;                             \
		const struct probe_path *path = item ? item->path : nullptr;          \
                                                                                      \
		return item && (!field->at || (path && path->records & field->at)) && \
		       (expression);                                                  \
	}

GETTER(host, item->host &&value_set_text(value, item->host->name))
GETTER(rail, item->rail &&value_set_text(value, item->rail->name))
GETTER(peer_host, value_set_text(value, path->destination->host->topology->name))
GETTER(peer_link, value_set_text(value, path->destination->topology->link))
GETTER(sent, set_number(value, probe_count_sent(path)))
GETTER(received, set_number(value, probe_count_received(path)))
GETTER(size, path->full_size &&set_number(value, path->full_size))
GETTER(largest, path->largest_size &&set_number(value, path->largest_size))
GETTER(flows, set_number(value, path->flow_count))
GETTER(round_trip, path->round_trip &&set_real(value, path->round_trip / 1e3))
GETTER(rate, set_real(value, path->rate / 1e6))
GETTER(reference_rate, set_real(value, path->reference_rate / 1e6))
GETTER(result, set_number(value, item->result))
GETTER(cause, item->cause &&set_number(value, item->cause))

#define FROM(name, records) .get = get_probe_##name, .at = (records)
#define ANY_RECORD (RECORD_SENT | RECORD_RECEIVED | RECORD_RATE)

const struct field probe_fields[] = {
	{ "host", "Host that sent the packets", TEXT, FROM(host, 0) },
	LINK_FIELDS,
	{ "rail", "Rail of the sending port, by its name on the reference host", TEXT,
	  FROM(rail, 0), DETAIL },
	{ "peer-host", "Host that counted them", TEXT, FROM(peer_host, ANY_RECORD), HIGH_PRIORITY },
	{ "peer-link", "Device and port that counted them", TEXT, FROM(peer_link, ANY_RECORD),
	  HIGH_PRIORITY },
	{ "sent", "Packets sent; half of them are small and half full-size", NUMBER,
	  FROM(sent, RECORD_SENT) },
	{ "received", "Packets that arrived", NUMBER, FROM(received, RECORD_RECEIVED) },
	{ "size", "Payload of a full-size packet: the lower active MTU of the two ports", NUMBER,
	  FROM(size, RECORD_SENT), .unit = "bytes", DETAIL },
	{ "largest", "Largest payload that arrived", NUMBER, FROM(largest, RECORD_RECEIVED),
	  .unit = "bytes" },
	{ "flows", "Flows, of 8, from which a packet arrived", NUMBER, FROM(flows, RECORD_RECEIVED),
	  DETAIL },
	{ "round-trip", "Shortest round trip, less the responder's delay", REAL,
	  FROM(round_trip, RECORD_SENT), .unit = "microseconds", LOW_PRIORITY },
	{ "bandwidth", "Rate of RDMA writes, with --bandwidth", REAL, FROM(rate, RECORD_RATE),
	  .unit = "Gb/s" },
	{ "median-bandwidth", "Rate with which that is compared", REAL,
	  FROM(reference_rate, RECORD_RATE), .unit = "Gb/s", DETAIL },
	{ "result", "What the counts prove", ENUM(probe_results), FROM(result, 0), HIGH_PRIORITY },
	{ "cause", "What else is known of a result other than ok", ENUM(probe_causes),
	  FROM(cause, 0) },
	{},
};
