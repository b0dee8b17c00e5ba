// SPDX-License-Identifier: MIT
/* Which device of the earlier side is which of the later one. */
#include "host/netns.h"
#include "views/diff/internal.h"

typedef bool match_fn(const struct device *old, const struct device *new);

static bool has_same_name(const struct device *old, const struct device *new)
{
	return !strcmp(old->name, new->name);
}

static uint64_t get_guid(const struct device *device)
{
	uint64_t guid = 0;

	attrs_get_number(&device->attrs, NLDEV_NODE_GUID, &guid);
	return guid;
}

/* Indexes restart when ib_core is reloaded, so the name or the GUID has to agree too. */
static bool match_by_index(const struct device *old, const struct device *new)
{
	return old->index == new->index &&
	       (has_same_name(old, new) || get_guid(old) == get_guid(new));
}

/* A side that was read without --netns or --all-netns does not name its namespace. */
static bool match_by_netns(const struct device *old, const struct device *new)
{
	return has_same_name(old, new) &&
	       !strcmp(old->read_from ? old->read_from->name : NETNS_OF_HOST,
		       new->read_from ? new->read_from->name : NETNS_OF_HOST);
}

static bool match_by_guid(const struct device *old, const struct device *new)
{
	return has_same_name(old, new) && get_guid(old) && get_guid(old) == get_guid(new);
}

static bool match_by_unique_name(const struct device *old, const struct device *new)
{
	return has_same_name(old, new) && !old->indexed_name && !new->indexed_name;
}

/* Moves each unpaired later device to the first unpaired earlier one that it matches. */
static void apply_rule(struct paired_devices *pairs, size_t old_count, size_t count,
		       match_fn *matches)
{
	for (size_t i = 0; i < old_count; i++) {
		for (size_t j = old_count; !pairs[i].sides[NEW] && j < count; j++) {
			if (!pairs[j].sides[NEW] ||
			    !matches(pairs[i].sides[OLD], pairs[j].sides[NEW]))
				continue;
			pairs[i].sides[NEW] = pairs[j].sides[NEW];
			pairs[j].sides[NEW] = nullptr;
		}
	}
}

/*
 * An index survives a rename and a move. The rules by name pair a device that was deleted and
 * created again, which has a new index, and the devices of different boots or hosts.
 */
void pair_devices(const struct device_list lists[SIDES], bool same_boot, struct buf *pairs)
{
	static match_fn *const name_rules[] = { match_by_netns, match_by_guid,
						match_by_unique_name };

	for (enum side side = OLD; side < SIDES; side++) {
		for (size_t i = 0; i < lists[side].count; i++) {
			struct paired_devices pair = {};

			pair.sides[side] = &lists[side].devices[i];
			buf_add(pairs, &pair, sizeof(pair));
		}
	}
	if (pairs->failed)
		return;

	struct paired_devices *items = BUF_ITEMS(pairs, struct paired_devices);
	size_t count = BUF_COUNT(pairs, struct paired_devices), pair_count = 0;

	if (same_boot)
		apply_rule(items, lists[OLD].count, count, match_by_index);
	for (size_t i = 0; i < ARRAY_SIZE(name_rules); i++)
		apply_rule(items, lists[OLD].count, count, name_rules[i]);
	for (size_t i = 0; i < count; i++)
		if (items[i].sides[OLD] || items[i].sides[NEW])
			items[pair_count++] = items[i];
	pairs->length = pair_count * sizeof(*items);
}
