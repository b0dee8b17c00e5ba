/* SPDX-License-Identifier: MIT */
/* The rules of 'probe --bandwidth': which pairs are measured in which round, and what is slow. */
#ifndef ANALYSIS_PROBE_RATES_H
#define ANALYSIS_PROBE_RATES_H

#include "analysis/probe/run.h"

constexpr unsigned int PROBE_ROUNDS_MAX = 6;

struct probe_pair {
	struct probe_port *ends[2];
	unsigned int round; /* No port is in two pairs of one round. */
};

/*
 * These append a struct probe_pair to @pairs for each pair of peers to measure, and return the
 * number of rounds or -ENOMEM. The first gives the neighbours in each rail's ring, or on a single
 * host its adjacent ports. The second gives each slow pair again, and each of its ends with a good
 * partner.
 */
[[nodiscard]] int probe_schedule_pairs(const struct probe_run *run, struct buf *pairs);
[[nodiscard]] int probe_schedule_retests(const struct probe_run *run, struct buf *pairs);

/*
 * Sets .reference_rate of each measured path to its rail's median. One slow port would be the
 * median of fewer than four, so there it is the maximum, of all rails if a rail has only one pair.
 */
[[nodiscard]] int probe_set_reference_rates(struct probe_run *run);

bool probe_path_is_slow(const struct probe_path *path);

#endif
