/* SPDX-License-Identifier: MIT */
/* The host as Prometheus metrics, for 'rdmatool metrics' and for the exporter. */
#ifndef METRICS_METRICS_H
#define METRICS_METRICS_H

#include "cli/options.h"
#include "listing/query/session.h"
#include "model/value.h"

/* Rows for the option tables of both programs. */
/* clang-format off */
#define METRICS_OPTIONS \
	{ "by", 0, "OWNER", "Add the use of each process, job or user", .values = VALUES_OWNERS }, \
	{ "max-owners", 0, "N", "With --by, name N owners (50) and add up the rest as 'other'" }, \
	{ "exclude-device", 0, "A,B", "Never read these devices; * and ? match", \
	  .repeats = true, .values = VALUES_DEVICES }, \
	{ "exclude-collector", 0, "A,B", "Leave out: ports, gids, counters, netdev, resources, qps, mrs, owners", \
	  .repeats = true, .values = VALUES_COLLECTORS }
/* clang-format on */

enum owner_key : uint8_t {
	BY_NOBODY,
	BY_PROCESS,
	BY_JOB,
	BY_USER,
};

extern const struct name owner_keys[];

struct metrics_plan {
	enum owner_key by;
	uint64_t max_owners;
	const char *excluded_devices;	  /* As a filter has them, or NULL. Borrowed. */
	unsigned int excluded_collectors; /* A bit for each. */
	struct qp_dumps *qp_dumps;	  /* Optional: where QPs come from. */
};

/* Checks the options and touches nothing. */
[[nodiscard]] int metrics_plan(struct metrics_plan *plan, struct session *session,
			       const struct options *options);

/*
 * Appends one collection. What cannot be read is a warning and a failed collector in the output;
 * only a capture that cannot be loaded, or a lack of memory or descriptors, is an error.
 */
[[nodiscard]] int metrics_collect(const struct metrics_plan *plan, struct session *session,
				  struct buf *out);

#endif
