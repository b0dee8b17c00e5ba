/* SPDX-License-Identifier: MIT */
/* The "diagnose" listing: the causes of a failure, by rank. */
#ifndef VIEWS_DIAGNOSE_DIAGNOSE_H
#define VIEWS_DIAGNOSE_DIAGNOSE_H

#include "base/cleanup.h"
#include "listing/object.h"

struct host;
struct diagnose_logs;

extern const struct object diagnose_object;

/* The optional query_set_results() of diagnose_object. */
struct diagnose_request {
	struct diagnose_logs *logs; /* Optional input. */
	bool fault, inconclusive;   /* Output, whatever the filters. */
};

/*
 * Makes the captures at @paths the hosts of @host, which must be new, and reads every other file as
 * a log. Free *@ret_logs even if this fails.
 */
[[nodiscard]] int diagnose_read_paths(struct host *host, const char *const *paths, size_t count,
				      struct diagnose_logs **ret_logs);
void diagnose_logs_free(struct diagnose_logs *logs);
DEFINE_POINTER_CLEANUP(struct diagnose_logs *, diagnose_logs_free)

#endif
