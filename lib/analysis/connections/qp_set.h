/* SPDX-License-Identifier: MIT */
/* A job has thousands of equivalent QPs, so one finding covers those of an owner on a port. */
#ifndef ANALYSIS_CONNECTIONS_QP_SET_H
#define ANALYSIS_CONNECTIONS_QP_SET_H

#include "analysis/findings/finding.h"

struct qp_set {
	struct suspect suspect, peer;
	const char *owner; /* The name of the process or of the kernel user. */
	uint64_t count, first_lqpn;
	bool has_first_lqpn; /* Query QP cannot tell the numbers of QPs with equal attributes. */
};

/* Adds a finding with @evidence and the values that the template QP_GROUP needs. */
void qp_set_add_finding(const struct qp_set *qps, struct findings *findings, enum finding_code code,
			struct value evidence);

#endif
