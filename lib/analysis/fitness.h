/* SPDX-License-Identifier: MIT */
/* Which problems make a host unfit for any job. Only those are faults. */
#ifndef ANALYSIS_FITNESS_H
#define ANALYSIS_FITNESS_H

#include "analysis/findings/finding.h"

/* Which ports the findings of a check matter for. */
enum finding_relevance : uint8_t {
	RELEVANT_IN_USE, /* All but spares, and those that manage NVLink. */
	RELEVANT_ALWAYS, /* All, but as a fault only for an essential one. */
	RELEVANT_RAILS,
	RELEVANT_HOST, /* The port's role changes nothing. */
};

/* Whether finding_apply_roles() may change @finding, and so needs TOPOLOGY_ROLE. */
bool finding_depends_on_roles(const struct finding *finding, enum finding_relevance relevance);

/* Lowers a fault to a warning, or replaces a problem that is irrelevant with a skipped finding. */
void finding_apply_roles(struct findings *findings, struct finding *finding,
			 enum finding_relevance relevance);

/* For a finding about a job or a shell that was not named: any user could cause it. */
void finding_limit_to_warning(struct finding *finding);

#endif
