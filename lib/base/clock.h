/* SPDX-License-Identifier: MIT */
/* Time, which is in nanoseconds everywhere. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <errno.h>
#include <stdint.h>
#include <time.h>

#define SECOND UINT64_C(1000000000)
#define MILLISECOND UINT64_C(1000000)

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* Nanoseconds on a clock that is never set, for lengths of time. */
static inline uint64_t clock_get_monotonic(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* Returns at once if clock_get_monotonic() is past @time. */
static inline void clock_sleep_until(uint64_t time)
{
	struct timespec until = { (time_t)(time / SECOND), (long)(time % SECOND) };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR)
		continue;
}

/* As clock_get_monotonic() to within a few milliseconds, and cheap enough to read for each row. */
static inline uint64_t clock_get_coarse(void)
{
	return clock_read(CLOCK_MONOTONIC_COARSE);
}

/* The clock on which the kernel records the start of a process. */
static inline uint64_t clock_get_boottime(void)
{
	return clock_read(CLOCK_BOOTTIME);
}

#endif
