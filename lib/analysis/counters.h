/* SPDX-License-Identifier: MIT */
/* What a counter's value proves: how many errors, and whether it still counts. */
#ifndef ANALYSIS_COUNTERS_H
#define ANALYSIS_COUNTERS_H

#include "drivers/counters.h"

/* The previous sample of a counter that includes flushes. Zeroed is none. */
struct error_count {
	uint64_t raw, flushes, errors;
};

/*
 * Returns @raw without the flushed work requests that it includes, which are harmless, and stores
 * the sample in @count. The two counters are not read atomically, so their difference can dip. The
 * result decreases only if one of them was reset, since Prometheus reads any decrease as a reset.
 */
uint64_t error_count_update(struct error_count *count, uint64_t raw, uint64_t flushes);

/* @raw in the kind's unit, or UINT64_MAX if that overflows. */
uint64_t counter_scale(const struct counter_kind *kind, uint64_t raw);

/* Whether the counter is stuck at its maximum. */
bool counter_is_saturated(const struct counter_kind *kind, uint64_t raw);

/* Whether it is saturated, and that hides errors or traffic. */
bool counter_needs_reset(const struct counter_kind *kind, uint64_t raw);

#endif
