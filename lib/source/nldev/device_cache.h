/* SPDX-License-Identifier: MIT */
/* The devices that the current snapshot has read. devices.c fills the cache. */
#ifndef SOURCE_NLDEV_DEVICE_CACHE_H
#define SOURCE_NLDEV_DEVICE_CACHE_H

#include "base/arena.h"
#include "source/nldev/devices.h"

struct device_cache {
	struct host *host;
	struct arena messages;
	struct buf devices; /* struct device items, which point into .messages. */
	bool loaded;
};

/* Returns nullptr if there is no memory. */
struct device_cache *snapshot_get_device_cache(struct host *host);

#endif
