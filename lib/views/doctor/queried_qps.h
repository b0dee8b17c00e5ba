/* SPDX-License-Identifier: MIT */
/* Query QP costs two firmware commands for each QP, so the checks of QPs' paths share one pass. */
#ifndef VIEWS_DOCTOR_QUERIED_QPS_H
#define VIEWS_DOCTOR_QUERIED_QPS_H

#include "views/doctor/qp_groups.h"

/*
 * Visits the connected QPs of the checked processes, in groups that have one path. Each check that
 * calls it gets a skipped finding for what could not be queried. Needs doctor_has_query().
 */
int each_queried_group(struct qp_groups *all,
		       int (*visit)(struct qp_groups *all, const struct qp_group *qps));

/* Calls doctor_has_query(), and adds a skipped finding if that is false. */
bool doctor_require_query(struct doctor *doctor);

/* Calls @run. A QP that it cannot query gives a skipped finding, and no status 3. */
[[nodiscard]] int doctor_run_queries(struct doctor *doctor, check_host_fn *run);

#endif
