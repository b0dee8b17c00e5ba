// SPDX-License-Identifier: MIT
#include "source/uverbs/watch.h"

#include "base/map.h"

static constexpr uint64_t SAMPLE_INTERVAL = 10 * MILLISECOND;
/* Time alone proves nothing if the whole machine was paused, so a watch also needs samples. */
static constexpr unsigned int SAMPLES_MIN = 4;
/* The kernel lists handles with interrupts disabled, so a guard idles this many times as long. */
static constexpr uint64_t GUARD_IDLE_FACTOR = 4;

static const struct cache_kind watches_kind = MAP_CACHE;

/* FNV-1a over 32-bit words. The order counts, since a new object may reuse a handle. */
static uint64_t add_to_digest(uint64_t digest, uint32_t word)
{
	return (digest ^ word) * UINT64_C(0x100000001b3);
}

static int digest_handles(struct borrowed_fd *borrowed, uint16_t object, uint64_t *digest,
			  uint32_t *count)
{
	[[gnu::uninitialized]] uint32_t handles[QP_HANDLES_MAX];
	int err = borrowed_list_handles(borrowed, object, handles, count);

	*digest = add_to_digest(*digest, *count);
	for (uint32_t i = 0; !err && i < *count; i++)
		*digest = add_to_digest(*digest, handles[i]);
	return err;
}

static int summarize_handles(struct borrowed_fd *borrowed, struct handle_summary *summary)
{
	uint32_t qp_count;

	*summary = (struct handle_summary){ .digest = UINT64_C(0xcbf29ce484222325) };

	int err = digest_handles(borrowed, UVERBS_OBJECT_QP, &summary->digest, &qp_count);
	if (err || !borrowed->devx)
		return err;
	return digest_handles(borrowed, borrowed->devx->object, &summary->digest,
			      &summary->devx_count);
}

static ssize_t run_summary(const struct blocking_call *call, struct borrowed_fd *borrowed)
{
	return summarize_handles(borrowed, call->out) ?: (ssize_t)sizeof(struct handle_summary);
}

int file_read_handles(struct host *host, const struct device *device,
		      const struct borrowed_fd *file, struct handle_summary *handles)
{
	struct borrowed_fd borrowed = *file;
	ssize_t result = borrowed_call(host, device, run_summary,
				       (struct blocking_call){ .in = &borrowed,
							       .in_size = sizeof(borrowed),
							       .out = handles,
							       .out_size = sizeof(*handles) });

	return result < 0 ? (int)result : 0;
}

int watch_start(struct host *host, const struct device *device, const struct borrowed_fd *file,
		struct file_watch **watch)
{
	const uint32_t key[] = { device->index, file->pid, file->descriptor };
	struct map *watches = snapshot_get_cache(host, &watches_kind);
	struct file_watch *entry =
		watches ? map_add(watches, key, sizeof(key), sizeof(*entry), nullptr) : nullptr;

	if (!entry)
		return host_fail_no_memory(host);
	if (!entry->device || (entry->err && entry->err != OWNER_UNSTABLE)) {
		*entry = (struct file_watch){ *file, device };
		entry->err = file_read_handles(host, device, file, &entry->handles);
		entry->since = clock_get_monotonic();
		if (entry->err)
			return entry->err;
	}
	*watch = entry;
	return 0;
}

static void sample_watch(struct host *host, struct file_watch *watch)
{
	struct handle_summary handles;

	watch->sample_count++;
	watch->err = file_read_handles(host, watch->device, &watch->file, &handles);
	if (!watch->err && handles.digest != watch->handles.digest)
		watch->err = OWNER_UNSTABLE;
}

int watch_wait_until(struct host *host, struct file_watch *watch, uint64_t deadline)
{
	const struct map *watches = snapshot_get_cache(host, &watches_kind);
	struct file_watch *other;

	while (!watch->err &&
	       (clock_get_monotonic() < deadline || watch->sample_count < SAMPLES_MIN)) {
		clock_sleep_until(clock_get_monotonic() + SAMPLE_INTERVAL);
		for (size_t cursor = 0; (other = map_next(watches, &cursor));)
			if (other != watch && !other->err &&
			    other->device->index == watch->device->index)
				sample_watch(host, other);
		/* Last, so that the host's error is this file's. */
		sample_watch(host, watch);
	}
	if (watch->err == OWNER_UNSTABLE)
		return diag_fail(host->diag, OWNER_UNSTABLE, OWNER_UNSTABLE_TEXT);
	return watch->err;
}

int guard_check(struct change_guard *guard, struct borrowed_fd *borrowed)
{
	uint64_t start = clock_get_monotonic();
	struct handle_summary handles;

	if (!guard->enabled || start < guard->next_time)
		return 0;

	int err = summarize_handles(borrowed, &handles);
	uint64_t duration = clock_get_monotonic() - start;

	/* A sample during which we were preempted must not delay the next, and the first may be
	 * one. */
	guard->next_time = start + (GUARD_IDLE_FACTOR + 1) * guard->min_duration;
	if (!guard->min_duration || duration < guard->min_duration)
		guard->min_duration = duration;
	return err ?: handles.digest == guard->digest ? 0 : OWNER_UNSTABLE;
}
