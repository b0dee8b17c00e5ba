// SPDX-License-Identifier: MIT
#include "base/range_set.h"

#include <errno.h>

#define RANGES(set) BUF_ITEMS(&(set)->ranges, struct range)
#define COUNT(set) BUF_COUNT(&(set)->ranges, struct range)

/* The index of the first range that ends at or after @id. */
static size_t find_range(const struct range_set *set, uint32_t id)
{
	size_t low = 0, high = COUNT(set);

	if (high && RANGES(set)[high - 1].last < id)
		return high;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (RANGES(set)[middle].last < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int range_set_add(struct range_set *set, uint32_t first, uint32_t last)
{
	size_t start = find_range(set, first ? first - 1 : 0), end = start, count = COUNT(set);
	struct range *ranges;

	if (!buf_reserve(&set->ranges, sizeof(*ranges)))
		return -ENOMEM;
	ranges = RANGES(set);
	for (; end < count && ranges[end].first <= (uint64_t)last + 1; end++) {
		if (ranges[end].first < first)
			first = ranges[end].first;
		if (ranges[end].last > last)
			last = ranges[end].last;
	}
	if (end != start + 1)
		memmove(ranges + start + 1, ranges + end, (count - end) * sizeof(*ranges));
	ranges[start] = (struct range){ first, last };
	set->ranges.length = (count + 1 - (end - start)) * sizeof(*ranges);
	return 0;
}

bool range_set_has(const struct range_set *set, uint32_t id)
{
	size_t index = find_range(set, id);

	return index < COUNT(set) && RANGES(set)[index].first <= id;
}

bool range_set_find_gap(const struct range_set *set, uint32_t from, struct range *gap)
{
	size_t index = find_range(set, from);

	if (index < COUNT(set) && RANGES(set)[index].first <= from) {
		if (RANGES(set)[index].last == UINT32_MAX)
			return false;
		from = RANGES(set)[index++].last + 1;
	}
	gap->first = from;
	gap->last = index < COUNT(set) ? RANGES(set)[index].first - 1 : UINT32_MAX;
	return true;
}

void range_set_free(struct range_set *set)
{
	buf_free(&set->ranges);
}
