// SPDX-License-Identifier: MIT
#include "base/cache.h"

#include <errno.h>
#include <stdlib.h>

#include "base/exhaustion.h"

struct cache {
	struct cache *next;
	const struct cache_kind *kind;
	max_align_t state[];
};

void *cache_get(struct caches *caches, const struct cache_kind *kind)
{
	struct cache *cache;

	for (cache = caches->first; cache; cache = cache->next)
		if (cache->kind == kind)
			return cache->state;
	cache = calloc(1, sizeof(*cache) + kind->size);
	if (!cache) {
		exhaustion_record(-ENOMEM);
		return nullptr;
	}
	cache->next = caches->first;
	cache->kind = kind;
	caches->first = cache;
	return cache->state;
}

void caches_clear(struct caches *caches)
{
	while (caches->first) {
		struct cache *cache = caches->first;

		caches->first = cache->next;
		if (cache->kind->release)
			cache->kind->release(cache->state);
		free(cache);
	}
}
