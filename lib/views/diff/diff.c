// SPDX-License-Identifier: MIT
/* What changed between a capture and another, or the host. */
#include <stdlib.h>

#include "views/diff/internal.h"

static constexpr double NANOSECONDS_PER_MINUTE = 60e9;

static const struct name kinds[] = {
	RESOURCE_KIND_NAMES,
	{ KIND_PORT, "port" },
	{ KIND_GID, "gid" },
	{ KIND_PKEY, "pkey" },
	{ KIND_COUNTER, "counter" },
	{ KIND_DEVICE, "device" },
	{},
};

static const struct field fields[] = {
	PROCESS_FIELDS(OWNER_IN_ITEM, LEVEL_ALWAYS, LEVEL_EXTRA),
	{ "pid", "The same as 'process'", NUMBER, OF_PROCESS(number, OWNER_IN_ITEM, ID), EXTRA },
	{ "started", "When the process started", TYPE_TIME,
	  OF_PROCESS(number, OWNER_IN_ITEM, START_TIME), EXTRA },
	{ "dev", "RDMA device; absent from the sum of several", TYPE_DEVICE, .get = get_device_name,
	  .json = "ifindex,ifname" },
	DEVICE_ID_FIELDS,
	LINK_SCOPE_FIELD,
	{ "port", "Port of the RDMA device", NUMBER, .get = get_port },
	{ "kind", "What changed", ENUM(kinds), HIGH_PRIORITY },
	{ "item", "Which state, setting, GID, partition or counter of the port", TEXT,
	  HIGH_PRIORITY },
	{ "before", "Earlier count, or index of a GID or P_Key", NUMBER, LOW_PRIORITY },
	{ "after", "Later count, or index of a GID or P_Key", NUMBER },
	{ "change", "Rise of the count", SIGNED, HIGH_PRIORITY },
	{ "per-minute", "Rise of the count per minute", REAL },
	{ "mr-bytes", "Later total length of the MRs", SIZE, LOW_PRIORITY },
	{ "mr-bytes-change", "Rise of the total length of the MRs", SIGNED, .style = STYLE_SIZE,
	  .unit = "bytes" },
	{ "mr-bytes-per-minute", "Rise of the total length of the MRs per minute", REAL,
	  .style = STYLE_SIZE, .unit = "bytes", EXTRA },
	{ "was", "Earlier state or setting, or membership of a partition", TEXT, HIGH_PRIORITY },
	{ "now", "Later state or setting, or membership of a partition", TEXT, HIGH_PRIORITY },
	{ "added", "Ids of the resources that are new", LIST_OF(TYPE_RANGE), DETAIL },
	{ "removed", "Ids of the resources that are gone", LIST_OF(TYPE_RANGE), DETAIL },
	{ "old", "Path of the earlier capture", TEXT, EXTRA },
	{},
};

int record_change(struct comparison *comparison, const struct diff_row *change)
{
	buf_add(&comparison->changes, change, sizeof(*change));
	if (comparison->changes.failed || comparison->arena.failed)
		return diag_no_memory(comparison->listing->diag);
	return 0;
}

/* A removed device's resources get no rows. Those of an added device count as growth. */
static int compare_device(struct comparison *comparison, const device_pair devices)
{
	struct diff_row change = { .kind = KIND_DEVICE, .device = comparison->shown_device };
	bool paired = devices[OLD] && devices[NEW];
	int err = devices[NEW] ? compare_resources(comparison, devices) : 0;

	if (!err && paired)
		err = compare_ports(comparison, devices);
	if (err || (paired && !strcmp(devices[OLD]->name, devices[NEW]->name)))
		return err;
	if (paired)
		change.item = value_from_text("name");
	for (enum side side = OLD; side < SIDES; side++)
		change.words[side] = value_from_text(paired	   ? devices[side]->name :
						     devices[side] ? "present" :
								     "missing");
	return record_change(comparison, &change);
}

static int64_t compute_increase(const struct value values[SIDES])
{
	uint64_t before = values[OLD].number, after = values[NEW].number;
	uint64_t size = after > before ? after - before : before - after;

	return (size > INT64_MAX ? INT64_MAX : (int64_t)size) * (after > before ? 1 : -1);
}

/* Owners come first, the fastest growing at the top. Ports follow, kind by kind. */
static int compare_growth(const void *first, const void *second)
{
	const struct diff_row *a = first, *b = second;
	int order = COMPARE(!a->owner, !b->owner);

	if (!order && a->owner) {
		order = COMPARE(compute_increase(b->numbers), compute_increase(a->numbers));
		order = order ?: COMPARE(compute_increase(b->bytes), compute_increase(a->bytes));
		order = order ?: owner_compare(a->owner, b->owner);
	}
	order = order ?: COMPARE(a->kind, b->kind);
	order = order ?: COMPARE(a->serial, b->serial);
	if (order || !a->device || !b->device)
		return order;
	return strverscmp(a->device->name, b->device->name) ?:
		       COMPARE(a->device->index, b->device->index);
}

static void put_increase(struct row *row, const char *name, const char *rate_name,
			 const struct value values[SIDES], double minutes)
{
	double rate = minutes > 0 ? (double)compute_increase(values) / minutes : 0;

	/* More digits would only be noise. */
	if (rate * rate >= 1 && rate * rate < 1e30)
		rate = (double)(int64_t)(rate * 100 + (rate > 0 ? 0.5 : -0.5)) / 100;
	row_put(row, name,
		(struct value){ .type = TYPE_SIGNED, .integer = compute_increase(values) });
	if (minutes > 0)
		row_put(row, rate_name, (struct value){ .type = TYPE_REAL, .real = rate });
}

static int emit_change(struct comparison *comparison, const struct diff_row *change, double minutes)
{
	struct row *row = &comparison->listing->row;

	row->item = change->owner;
	row->device = change->device;
	row->has_port = change->port.type;
	row->port = (uint32_t)change->port.number;
	row_put(row, "kind", value_from_number(change->kind));
	row_put(row, "item", change->item);
	row_put(row, "before", change->numbers[OLD]);
	row_put(row, "after", change->numbers[NEW]);
	if (change->owner || change->kind == KIND_COUNTER)
		put_increase(row, "change", "per-minute", change->numbers, minutes);
	row_put(row, "mr-bytes", change->bytes[NEW]);
	if (change->kind == KIND_MR)
		put_increase(row, "mr-bytes-change", "mr-bytes-per-minute", change->bytes, minutes);
	row_put(row, "was", change->words[OLD]);
	row_put(row, "now", change->words[NEW]);
	row_put(row, "added", change->added);
	row_put(row, "removed", change->removed);
	row_put(row, "old", value_from_text(comparison->hosts[OLD]->capture_path));
	return listing_emit(comparison->listing);
}

static int compare_hosts(struct comparison *comparison)
{
	const uint64_t *times = comparison->times;
	struct diff_row *changes;
	size_t count;
	int err =
		compare_devices(comparison, compare_device) ?: record_resource_changes(comparison);

	changes = BUF_ITEMS(&comparison->changes, struct diff_row);
	count = BUF_COUNT(&comparison->changes, struct diff_row);
	if (count)
		qsort(changes, count, sizeof(*changes), compare_growth);
	for (size_t i = 0; !err && i < count; i++)
		err = emit_change(comparison, &changes[i],
				  times[NEW] > times[OLD] ? (double)(times[NEW] - times[OLD]) /
								    NANOSECONDS_PER_MINUTE :
							    0);
	return err;
}

static int list_changes(struct listing *listing)
{
	return comparison_run(listing, compare_hosts);
}

const struct object diff_object = {
	.name = "diff",
	.help = "What grew or changed since a capture",
	.fields = fields,
	.list = list_changes,
	DIFF_OBJECT,
};
