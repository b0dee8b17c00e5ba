/* SPDX-License-Identifier: MIT */
/* The listing of probe results. lib/probe/ sends the packets. */
#ifndef VIEWS_PROBE_PROBE_H
#define VIEWS_PROBE_PROBE_H

#include "analysis/probe/result.h"
#include "listing/object.h"

extern const struct object probe_object;
extern const struct field probe_fields[];

/* A parameter of probe_object: the text of a run that has just ended, to list instead of captures.
 */
#define PROBE_RESULTS "results"

/* The hosts that have the same cells. */
struct probe_matrix_row {
	const char *hosts; /* Folded, as in gpu[01-16]. */
	size_t host_count;
	const enum probe_result
		*cells; /* By rail. PROBE_ISOLATED if the hosts have no port there. */
};

/* Hosts by rails. A cell has a fault only if that port, host or rail is a suspect. */
struct probe_matrix {
	const char *const *rails;
	const struct probe_matrix_row *rows;
	const char *const *faults; /* A sentence for each suspect. */
	size_t rail_count, row_count, fault_count;
	size_t host_count, result_counts[PROBE_ABSENT + 1]; /* The latter counts paths. */
};

/* The optional query_set_results() of probe_object. */
struct probe_listener {
	bool *fault; /* Set if a failed row passes the filters, even if a row limit hides it. */
	int (*print_matrix)(const struct probe_matrix *matrix, void *data); /* Replaces the rows. */
	void *data;
};

#endif
