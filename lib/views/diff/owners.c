// SPDX-License-Identifier: MIT
/* How the resources of each owner differ between two hosts. */
#include "base/cleanup.h"
#include "views/diff/internal.h"

/* An owner of resources on either side, or on both. */
struct diff_owner {
	struct owner owner; /* As on the later side, if it exists there. */
	size_t serial;
};

/* One owner's resources of one kind on one device. */
struct owner_resources {
	const struct diff_owner *identity;
	enum resource_kind kind;
	uint64_t counts[SIDES], bytes[SIDES];
	struct range_set ids[SIDES];
};

struct device_diff {
	struct comparison *comparison;
	enum side side;
	struct map resources;
	struct buf key;
};

/* Pids are reused, so a process is identified by its pid and its start time. */
static struct diff_owner *find_owner(struct device_diff *diff, const struct owner *owner)
{
	struct comparison *comparison = diff->comparison;
	uint64_t start[2] = { 0, owner->process && comparison->other_boot ? diff->side : 0 };
	struct diff_owner *identity;
	bool added;

	if (owner->process)
		process_get_number(owner->process, PROCESS_START_TICK, &start[0]);
	diff->key.length = 0;
	owner_build_key(&diff->key, owner);
	buf_add(&diff->key, start, sizeof(start));
	identity = diff->key.failed ? nullptr :
				      map_add(&comparison->owners, diff->key.data, diff->key.length,
					      sizeof(*identity), &added);
	if (!identity)
		return nullptr;
	if (added) {
		identity->serial = comparison->owners.count;
		identity->owner = *owner;
		identity->owner.module = arena_string(&comparison->arena, owner->module);
	}
	if (diff->side == NEW)
		identity->owner.process = owner->process;
	return comparison->arena.failed ? nullptr : identity;
}

static int count_resource(const struct resource_scan *scan, const struct attrs *resource)
{
	struct device_diff *diff = scan->data;
	enum resource_kind kind = scan->kind;
	struct owner owner = owner_find(scan->host, scan->device, resource);
	const struct diff_owner *identity = find_owner(diff, &owner);
	const size_t key[] = { identity ? identity->serial : 0, kind };
	struct owner_resources *owned =
		map_add(&diff->resources, key, sizeof(key), sizeof(*owned), nullptr);
	uint32_t id = resource_get_id(kind, resource);

	if (!identity || !owned || range_set_add(&owned->ids[diff->side], id, id))
		return diag_no_memory(scan->host->diag);
	owned->identity = identity;
	owned->kind = kind;
	owned->counts[diff->side]++;
	if (kind == KIND_MR)
		owned->bytes[diff->side] =
			add_capped(owned->bytes[diff->side], mr_get_bytes(resource));
	return 0;
}

/* The ids that @set has and @other lacks, as a list of ranges, or absent. */
static struct value subtract_ids(const struct range_set *set, const struct range_set *other,
				 struct arena *arena)
{
	const struct range *ranges = BUF_ITEMS(&set->ranges, struct range);
	struct value list = { .type = TYPE_LIST };
	CLEANUP(buf_free) struct buf items = {};

	for (size_t i = 0; i < BUF_COUNT(&set->ranges, struct range); i++) {
		struct value item = { .type = TYPE_RANGE };

		for (uint64_t from = ranges[i].first;
		     from <= ranges[i].last &&
		     range_set_find_gap(other, (uint32_t)from, &item.range) &&
		     item.range.first <= ranges[i].last;
		     from = item.range.last + 1ULL) {
			if (item.range.last > ranges[i].last)
				item.range.last = ranges[i].last;
			buf_add(&items, &item, sizeof(item));
		}
	}
	list.length = (uint32_t)BUF_COUNT(&items, struct value);
	list.items = list.length ? arena_copy(arena, items.data, items.length) : nullptr;
	arena->failed |= items.failed;
	return list.items ? list : (struct value){};
}

/* Ids mean something only on one device, so a total of several has none. */
static int add_to_total(struct comparison *comparison, const struct owner_resources *owned,
			const struct device *device)
{
	const uintptr_t key[] = { owned->identity->serial, owned->kind,
				  comparison->by_device ? (uintptr_t)device : 0 };
	bool first;
	struct diff_row *total =
		map_add(&comparison->totals, key, sizeof(key), sizeof(*total), &first);

	if (!total)
		return diag_no_memory(comparison->listing->diag);
	total->kind = owned->kind;
	total->owner = &owned->identity->owner;
	total->serial = owned->identity->serial;
	total->device = first ? device : nullptr;
	total->added = total->removed = (struct value){};
	if (first) {
		total->added = subtract_ids(&owned->ids[NEW], &owned->ids[OLD], &comparison->arena);
		total->removed =
			subtract_ids(&owned->ids[OLD], &owned->ids[NEW], &comparison->arena);
	}
	for (enum side side = OLD; side < SIDES; side++) {
		total->numbers[side] =
			value_from_number(total->numbers[side].number + owned->counts[side]);
		if (owned->kind == KIND_MR)
			total->bytes[side] = value_from_number(
				add_capped(total->bytes[side].number, owned->bytes[side]));
	}
	return 0;
}

int compare_resources(struct comparison *comparison, const device_pair devices)
{
	struct device_diff diff = { .comparison = comparison };
	unsigned int failed = 0;
	struct owner_resources *owned;
	int err = 0;

	for (diff.side = OLD; !err && diff.side < SIDES; diff.side++) {
		struct resource_scan scan = { comparison->hosts[diff.side], devices[diff.side],
					      count_resource, &diff, comparison->skipped };

		if (scan.device)
			err = report_side_failure(comparison, diff.side, scan.device,
						  scan_resources(&scan));
		failed |= scan.failed | scan.partial;
	}
	/* A kind that one side could not list must not appear as added or removed. */
	for (size_t cursor = 0; (owned = map_next(&diff.resources, &cursor));) {
		if (!err && !(failed >> owned->kind & 1))
			err = add_to_total(comparison, owned, comparison->shown_device);
		range_set_free(&owned->ids[OLD]);
		range_set_free(&owned->ids[NEW]);
	}
	map_free(&diff.resources);
	buf_free(&diff.key);
	return err;
}

int record_resource_changes(struct comparison *comparison)
{
	bool details = comparison->listing->level >= LEVEL_DETAIL;
	struct diff_row *total;
	int err = 0;

	for (size_t cursor = 0; !err && (total = map_next(&comparison->totals, &cursor));)
		if (total->numbers[OLD].number != total->numbers[NEW].number ||
		    total->bytes[OLD].number != total->bytes[NEW].number ||
		    (details && total->added.type))
			err = record_change(comparison, total);
	return err;
}
