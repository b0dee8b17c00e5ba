// SPDX-License-Identifier: MIT
/* Prefetching under ThreadSanitizer, whose report of a race fails the program. */
#include "base/prefetch.h"

#include <stdatomic.h>

#include "../unit/check.h"

constexpr size_t ITEM_COUNT = 2000;
constexpr size_t FAILURE_PERIOD = 7;
constexpr size_t WINDOW_MAX = 32;

static atomic_size_t live_count;

static void *load_index(size_t index, const void *data)
{
	size_t *item = index % FAILURE_PERIOD ? malloc(sizeof(*item)) : nullptr;

	if (item) {
		*item = index;
		atomic_fetch_add_explicit(&live_count, 1, memory_order_relaxed);
	}
	return item;
}

static void release_index(void *item)
{
	atomic_fetch_sub_explicit(&live_count, 1, memory_order_relaxed);
	free(item);
}

/* With one CPU there are no threads, and every item is nullptr. */
static void receive_items(size_t count)
{
	struct prefetch *prefetch =
		prefetch_start((struct prefetch_job){ ITEM_COUNT, load_index, release_index });

	for (size_t i = 0; i < count; i++) {
		size_t *item = prefetch_get_next(prefetch);

		CHECK_INT(item != nullptr, prefetch && i % FAILURE_PERIOD);
		if (!item)
			continue;
		CHECK_INT(*item, i);
		release_index(item);
		CHECK(live_count <= WINDOW_MAX);
	}
	prefetch_stop(prefetch);
	CHECK_INT(live_count, 0);
}

static void items_arrive_in_order_within_the_window(void)
{
	receive_items(ITEM_COUNT);
}

static void an_early_stop_releases_the_loaded_items(void)
{
	for (size_t count = 0; count < 3 * WINDOW_MAX; count++)
		receive_items(count);
}

int main(void)
{
	RUN(items_arrive_in_order_within_the_window);
	RUN(an_early_stop_releases_the_loaded_items);
	return 0;
}
