// SPDX-License-Identifier: MIT
#include "host/backoff.h"

#include "base/clock.h"
#include "base/map.h"

#define PAUSE_MIN (60 * SECOND)
#define PAUSE_MAX (3600 * SECOND)

struct device_backoff {
	uint32_t device;
	struct backoff backoff;
};

struct backoff *backoff_find(struct host *host, uint32_t device, const char *format, ...)
{
	static const struct cache_kind by_name = MAP_CACHE;
	struct map *known = cache_get(&host->persistent, &by_name);
	struct device_backoff *found = nullptr;
	CLEANUP(buf_free) struct buf name = {};
	va_list arguments;

	va_start(arguments, format);
	buf_vprintf(&name, format, arguments);
	va_end(arguments);
	if (known && !name.failed)
		found = map_add(known, name.data, name.length, sizeof(*found), nullptr);
	if (found && found->device != device)
		*found = (struct device_backoff){ .device = device };
	return found ? &found->backoff : nullptr;
}

bool backoff_is_paused(const struct backoff *backoff)
{
	return backoff && clock_get_monotonic() < backoff->until;
}

/* A failure long after the last pause has ended starts again with the shortest pause. */
void backoff_fail(struct backoff *backoff, int err)
{
	uint64_t now = clock_get_monotonic();
	bool is_repeated = backoff->pause && now < backoff->until + PAUSE_MAX;

	backoff->err = err;
	backoff->pause = is_repeated ? 2 * backoff->pause : PAUSE_MIN;
	if (backoff->pause > PAUSE_MAX)
		backoff->pause = PAUSE_MAX;
	backoff->until = now + backoff->pause;
}
