// SPDX-License-Identifier: MIT
/* The drivers' counters: of ports, of groups of QPs, and of MRs. */
#include "objects/resource/resource.h"
#include "source/nldev/statistics.h"

static bool get_counters(struct row *row, const struct field *field, struct value *value)
{
	const struct nlattr *cursor = nullptr;
	struct hw_counter counter;
	struct map_item *entries = alloc_for_nest(row, NLDEV_STAT_HWCOUNTERS, sizeof(*entries));

	value->entries = entries;
	while (entries && hw_counter_next(row->attrs, &cursor, &counter))
		entries[value->length++] =
			(struct map_item){ counter.name, value_from_number(counter.value) };
	return value->length;
}

/* clang-format off */
#define COUNTERS_FIELD \
	{ "counters", "The driver's counters, each of them a field of its own name", \
	  MAP_OF(TYPE_NUMBER), .get = get_counters, .flags = FIELD_SPREAD, .keys = "", \
	  .before = "\n    ", .between = "\n    ", .after = "" }
/* clang-format on */

static const struct field port_fields[] = {
	LINK_FIELDS_AS("ifname,port"),
	COUNTERS_FIELD,
	{},
};

static int list_port(struct listing *listing)
{
	return query_port_counters(listing->host, listing->row.device, listing->row.port,
				   listing_emit_attrs, listing);
}

static int list_ports(struct listing *listing)
{
	return listing_each_capable_port(listing, list_port);
}

const struct object stat_object = {
	.name = "stat",
	.help = "The driver's counters of each port",
	.fields = port_fields,
	.list = list_ports,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};

static const struct field qp_fields[] = {
	LINK_FIELDS,
	{ "cntn", "Id of the set of counters", NUMBER, ATTR(STAT_COUNTER_ID) },
	{ "qp-type", "Type of its QPs, if they are grouped by type", ENUM(qp_types),
	  ATTR(RES_TYPE) },
	OWNER_FIELDS,
	COUNTERS_FIELD,
	{ "lqpn", "Numbers of the QPs that it counts", LIST_OF(TYPE_NUMBER), .get = get_qp_list,
	  .before = "\n    LQPN: <", .between = ",", .after = ">" },
	{},
};

const struct object stat_qp_object = {
	.name = "stat-qp",
	.help = "Counter sets, with the QPs that are bound to each",
	.fields = qp_fields,
	.list_device = list_device_resources,
	.table = &counter_table,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};

static const struct field mr_fields[] = {
	DEVICE_FIELDS(),
	{ "mrn", "Id of the MR", NUMBER, ATTR(RES_MRN) },
	COUNTERS_FIELD,
	{},
};

const struct object stat_mr_object = {
	.name = "stat-mr",
	.help = "Counters of memory regions, such as page faults",
	.fields = mr_fields,
	.list_device = list_device_resources,
	.table = &mr_counter_table,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};
