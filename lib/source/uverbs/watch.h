/* SPDX-License-Identifier: MIT */
/*
 * A query through uverbs locks its QP, and the owner's destroy fails with EBUSY meanwhile. So a
 * file is queried only once its lists of QP and DEVX handles have been stable for STABLE_PERIOD,
 * and the queries end at the first change. Listing handles locks nothing.
 */
#ifndef SOURCE_UVERBS_WATCH_H
#define SOURCE_UVERBS_WATCH_H

#include "base/clock.h"
#include "source/uverbs/borrow.h"

constexpr uint64_t STABLE_PERIOD = 200 * MILLISECOND;

/* The error of a file that is not queried because its objects change. */
constexpr int OWNER_UNSTABLE = -EBUSY;

#define OWNER_UNSTABLE_TEXT \
	"it is creating or destroying objects, and a query could make one of its calls fail"

struct handle_summary {
	uint64_t digest;
	uint32_t devx_count;
};

/* One uverbs file. It lasts for the snapshot. */
struct file_watch {
	struct borrowed_fd file;
	const struct device *device;
	struct handle_summary handles;
	uint64_t since;		   /* The monotonic time of the first sample. */
	unsigned int sample_count; /* After the first. */
	int err;		   /* OWNER_UNSTABLE after a change, or the error of a sample. */
};

/* Lists the handles of @file once. */
[[nodiscard]] int file_read_handles(struct host *host, const struct device *device,
				    const struct borrowed_fd *file, struct handle_summary *handles);

/* Reads the first sample of @file, unless it is watched already. Sets *@watch unless it fails. */
[[nodiscard]] int watch_start(struct host *host, const struct device *device,
			      const struct borrowed_fd *file, struct file_watch **watch);

/*
 * Samples all watched files of the device until the monotonic time @deadline, or until @watch has
 * an error, which it returns. So files whose watches start together share one wait.
 */
[[nodiscard]] int watch_wait_until(struct host *host, struct file_watch *watch, uint64_t deadline);

/* The I/O worker's state of a watch during the queries. Zeroed, it detects no change. */
struct change_guard {
	bool enabled;
	uint64_t digest;
	uint64_t min_duration, next_time; /* Of a sample. */
};

static inline struct change_guard watch_get_guard(const struct file_watch *watch)
{
	return (struct change_guard){ .enabled = true, .digest = watch->handles.digest };
}

/* Call this before each query. Returns OWNER_UNSTABLE if the handles have changed. */
int guard_check(struct change_guard *guard, struct borrowed_fd *borrowed);

#endif
