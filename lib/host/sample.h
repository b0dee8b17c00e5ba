/* SPDX-License-Identifier: MIT */
/*
 * Sampling twice. A fact's .sample selects which sample is read, and each has its own key in a
 * capture. A live host reads a second sample no earlier than .not_before; a replay never waits.
 */
#ifndef HOST_SAMPLE_H
#define HOST_SAMPLE_H

#include "host/fact.h"

/* The second sample, @interval after the first, which ended at the monotonic @first_time. */
static inline struct fact_sample sample_after(uint64_t first_time, uint64_t interval)
{
	return (struct fact_sample){ .second = true, .not_before = first_time + interval };
}

/*
 * Reads the monotonic time of a sample of the RDMA counters: call it after the first sample and
 * before the second, for which it waits. It returns NO_SECOND_SAMPLE, for either sample and without
 * waiting, if the capture that is replayed or recorded samples the counters only once.
 */
[[nodiscard]] int host_read_sample_time(struct host *host, struct fact_sample sample,
					uint64_t *time);

extern const struct fact_type sample_time_fact;

struct sample_scope {
	struct host *host;
	struct fact_sample outer;
};

static inline struct sample_scope sample_scope_begin(struct host *host, struct fact_sample sample)
{
	return (struct sample_scope){ host, MOVE(host->sample, sample) };
}

static inline void sample_scope_end(const struct sample_scope *scope)
{
	scope->host->sample = scope->outer;
}

/* Until the end of the block, facts whose type has .counter are read as @sample. */
#define SAMPLE_SCOPE(host, sample) SCOPE_GUARD(sample_scope_end, sample_scope_begin(host, sample))

#endif
