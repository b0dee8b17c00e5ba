// SPDX-License-Identifier: MIT
#include "analysis/majority.h"

#include <stdlib.h>

static const void *get_item(struct population population, size_t index)
{
	return (const char *)population.items + index * population.item_size;
}

/* The number of items that are less than @item, or with @inclusive not greater. */
static size_t count_below(struct population population, const void *item, bool inclusive)
{
	size_t low = 0, high = population.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = population.compare(get_item(population, middle), item);

		if (order < 0 || (inclusive && !order))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t majority_count_equal(struct population population, const void *item)
{
	return count_below(population, item, true) - count_below(population, item, false);
}

struct majority majority_find(struct population population)
{
	struct majority majority = {};

	if (population.count)
		qsort(population.items, population.count, population.item_size, population.compare);
	for (size_t first = 0, end; first < population.count; first = end) {
		const void *item = get_item(population, first);

		end = first + 1;
		while (end < population.count &&
		       !population.compare(item, get_item(population, end)))
			end++;
		if (end - first >= majority.count)
			majority = (struct majority){ item, end - first,
						      .tied = end - first == majority.count };
	}
	return majority;
}
