/* SPDX-License-Identifier: MIT */
/*
 * Computes the next items of a sequence on the other CPUs, while one consumer receives them in
 * order. It is only an optimization: for an item that comes back as nullptr, the consumer does the
 * work itself, so errors are reported by the same code with and without threads.
 */
#ifndef BASE_PREFETCH_H
#define BASE_PREFETCH_H

#include <stddef.h>

struct prefetch_job {
	size_t count;
	/* Runs on any thread, and may use up to four descriptors. Returns nullptr on any failure.
	 */
	void *(*load)(size_t index, const void *data);
	void (*release)(void *item); /* For an item that is never received. */
	const void *data;
};

/* Returns nullptr if threads would not help or cannot start. The functions below accept that. */
struct prefetch *prefetch_start(struct prefetch_job job);

/* Returns the next item, which the caller then owns, or nullptr. Call it at most @count times. */
void *prefetch_get_next(struct prefetch *prefetch);

/* Waits for the loads in progress, and ends the threads. */
void prefetch_stop(struct prefetch *prefetch);

#endif
