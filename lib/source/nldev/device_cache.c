// SPDX-License-Identifier: MIT
#include "source/nldev/device_cache.h"

#include <stdlib.h>

static void release_devices(void *state)
{
	struct device_cache *cache = state;

	arena_free(&cache->messages);
	buf_free(&cache->devices);
}

struct device_cache *snapshot_get_device_cache(struct host *host)
{
	static const struct cache_kind kind = { sizeof(struct device_cache), release_devices };

	return snapshot_get_cache(host, &kind);
}

bool devices_are_listed(struct host *host)
{
	const struct device_cache *cache = snapshot_get_device_cache(host);

	return cache && cache->loaded;
}

static int compare_index(const void *index, const void *device)
{
	return COMPARE(*(const uint32_t *)index, ((const struct device *)device)->index);
}

const struct device *host_find_cached_device(struct host *host, uint32_t index)
{
	const struct device_cache *cache = snapshot_get_device_cache(host);

	if (!cache || !cache->devices.length)
		return nullptr;
	return bsearch(&index, cache->devices.data, BUF_COUNT(&cache->devices, struct device),
		       sizeof(struct device), compare_index);
}
