/* SPDX-License-Identifier: MIT */
/* The health of a port's counters. An old count is no present fault, so errors are sampled twice.
 */
#ifndef ANALYSIS_COUNTER_CHECKS_H
#define ANALYSIS_COUNTER_CHECKS_H

#include "analysis/findings/finding.h"
#include "drivers/counters.h"

/* A counter of errors, or any counter that needs a reset. */
struct sampled_counter {
	const char *name;
	enum meaning meaning;
	bool readable, needs_reset;
	bool awaits_sample; /* For the collector: it is to be read again. */
	uint64_t count;	    /* Without flushes. */
	uint64_t increase;  /* Between the two samples. */
};

/* The counters of one port, or those of a device that belong to no port. */
struct counter_set {
	struct suspect suspect;
	const struct sampled_counter *counters;
	size_t count;
	uint64_t interval; /* Between the samples, in nanoseconds, or 0 if there is only one. */
};

void counters_check_saturation(const struct counter_set *set, struct findings *findings);
void counters_check_errors(const struct counter_set *set, struct findings *findings);

#endif
