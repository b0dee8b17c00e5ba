// SPDX-License-Identifier: MIT
/* The "res" listing: how many resources of each kind a device has. */
#include "source/nldev/summary.h"
#include "objects/resource/resource.h"

bool get_summary_count(struct row *row, const struct field *field, struct value *value)
{
	return summary_get_count(row->attrs, field->name, &value->number);
}

static bool get_maximum(struct row *row, const struct field *field, struct value *value)
{
	struct summary_entry entry;

	if (!summary_find_entry(row->attrs, field->path, &entry))
		return false;
	value->number = entry.maximum;
	return entry.maximum;
}

static bool get_counts(struct row *row, const struct field *field, struct value *value)
{
	struct map_item *items = alloc_for_nest(row, NLDEV_RES_SUMMARY, 2 * sizeof(*items));
	const struct nlattr *cursor = nullptr;
	struct summary_entry entry;

	value->entries = items;
	while (items && summary_next_entry(row->attrs, &cursor, &entry)) {
		items[value->length++] =
			(struct map_item){ entry.kind, value_from_number(entry.count) };
		if (!entry.maximum)
			continue;

		const char *key = arena_printf(&row->arena, "%s-max", entry.kind);

		if (!key)
			return false;
		items[value->length++] = (struct map_item){
			key, { TYPE_NUMBER, STYLE_MAXIMUM, .number = entry.maximum }
		};
	}
	return value->length;
}

#define COUNT NUMBER, .get = get_summary_count, .flags = FIELD_IN_MAP
/* clang-format off */
#define MAXIMUM(kind) \
	{ kind "-max", "The device's maximum of " kind ", if the kernel reports it", NUMBER, \
	  .get = get_maximum, .path = (kind), EXTRA }
/* clang-format on */

/* The map has whatever the kernel reports. The other fields are valid names on every kernel. */
static const struct field fields[] = {
	NUMBERED_DEVICE_FIELDS,
	{ "pd", "Protection domains", COUNT },
	{ "cq", "Completion queues", COUNT },
	{ "qp", "Queue pairs; with -dd, the driver's own too", COUNT },
	{ "cm_id", "Connection manager ids", COUNT },
	{ "mr", "Memory regions", COUNT },
	{ "ctx", "User contexts", COUNT },
	{ "srq", "Shared receive queues", COUNT },
	{ "comp_cntr", "Completion counters", COUNT, EXTRA },
	MAXIMUM("pd"),
	MAXIMUM("cq"),
	MAXIMUM("qp"),
	MAXIMUM("mr"),
	MAXIMUM("srq"),
	MAXIMUM("comp_cntr"),
	{ "counts", "Each kind that the kernel counts, and its maximum as KIND-max",
	  MAP_OF(TYPE_NUMBER), .get = get_counts, .flags = FIELD_SPREAD, .keys = "" },
	{},
};

static int list_device(struct listing *listing)
{
	return host_read_summary(listing->host, listing->row.device, !listing->hides_driver_qps,
				 listing_emit_attrs, listing);
}

const struct object summary_object = {
	.name = "res",
	.help = "How many resources each device has",
	.fields = fields,
	.list_device = list_device,
	.as_text = true,
	.details_read_more = true,
	.captured = CAPTURED_ALWAYS,
};
