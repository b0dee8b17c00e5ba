/* SPDX-License-Identifier: MIT */
/* Reads the probe results of many captures, and selects one run. */
#ifndef VIEWS_PROBE_SURVEY_H
#define VIEWS_PROBE_SURVEY_H

#include "analysis/probe/classify.h"

/* Zeroed is empty. */
struct probe_survey {
	struct map runs; /* Of struct probe_run, by id. */

	/* After probe_survey_conclude(). */
	struct probe_run *run;			/* nullptr if no capture has results. */
	struct buf rows;			/* Of struct probe_row. */
	uint32_t reported_count, ignored_count; /* The hosts with results of @run, and of others. */
};

/* Adds the results of the open @host, if it has any. @entry is optional, and must outlast it. */
[[nodiscard]] int probe_survey_add_host(struct probe_survey *survey, struct host *host,
					struct topology_host *entry);

/* Adds the results of a run that has just ended. */
[[nodiscard]] int probe_survey_add_text(struct probe_survey *survey, const char *text,
					struct diag *diag);

/* Classifies the latest run, and warns of the others. */
[[nodiscard]] int probe_survey_conclude(struct probe_survey *survey, struct diag *diag);
void probe_survey_free(struct probe_survey *survey);

#endif
