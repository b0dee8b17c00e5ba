/* SPDX-License-Identifier: MIT */
/* Every listing that is made from other listings. */
#ifndef VIEWS_VIEWS_H
#define VIEWS_VIEWS_H

#include "objects/objects.h"

/* A kind comes before the kinds that it can contain. */
enum resource_kind {
	KIND_CTX,
	KIND_PD,
	KIND_CQ,
	KIND_QP,
	KIND_MR,
	KIND_SRQ,
	KIND_CM_ID,
	RESOURCE_KINDS
};

/* clang-format off */
#define RESOURCE_KIND_NAMES \
	{ KIND_CTX, "ctx" }, { KIND_PD, "pd" }, { KIND_CQ, "cq" }, { KIND_QP, "qp" }, \
	{ KIND_MR, "mr" }, { KIND_SRQ, "srq" }, { KIND_CM_ID, "cm_id" }
/* clang-format on */

extern const struct object ps_object, tree_object, diff_object, compare_object, monitor_all_object,
	qp_query_object, gid_pick_object, doctor_object, explain_object;

/* A parameter of ps_object: leave a count absent if some resources could not be listed. */
#define WHOLE_COUNTS "whole-counts"

extern const struct object diff_raw_object;

/* Parameters of both diffs: paths of captures. The later side defaults to the query's host. */
#define DIFF_EARLIER "old"
#define DIFF_LATER "new"

/*
 * The optional query_set_results() of compare_object. The differences are counted before filtering.
 */
struct compare_result {
	size_t *hosts, *differences;
};

/* A parameter of gid_pick_object: a peer. The GID must be on the route to it. */
#define GID_PICK_PEER "to"

/*
 * The optional query_set_results() of gid_pick_object: is told why each slot was chosen or
 * rejected.
 */
struct gid_pick_listener {
	void (*callback)(const char *sentence, void *data);
	void *data;
};

/*
 * The optional query_set_results() of qp_query_object: sees every QP of the dump before the
 * queries.
 */
struct qp_dump_listener {
	row_fn *visit;
	void *data;
};

/* A parameter of doctor_object: also run the checks that need Query QP. */
#define DOCTOR_QUERY "query"

/* The optional query_set_results() of doctor_object. */
struct doctor_result {
	bool *fault; /* Set if a fault passes the filters, even if a row limit hides it. */
};

/* An MR for on-demand paging may span the whole address space, so lengths can add up past that. */
static inline uint64_t add_capped(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* The parameter of explain_object, in place of a struct explain_paths: one status to explain. */
#define EXPLAIN_STATUS "bare-status"

#endif
