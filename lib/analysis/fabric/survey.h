/* SPDX-License-Identifier: MIT */
/* Joins the paths of many hosts: which of them share a cable, and where a LID was plugged in. */
#ifndef ANALYSIS_FABRIC_SURVEY_H
#define ANALYSIS_FABRIC_SURVEY_H

#include "analysis/fabric/cable.h"

/* One cable, whichever paths cross it and in whichever direction. */
struct surveyed_cable {
	const struct topology_port *host_port; /* If a capture has the adapter at one end. */
	size_t failure_count;
	bool works; /* It is on a working path. */
};

struct cable_tally {
	size_t cable_count, verdict_counts[CABLE_OK + 1];
};

/* Zeroed is empty. It borrows the paths. */
struct fabric_survey {
	struct map cables;  /* Of struct surveyed_cable *, by each end's GUID and port. */
	struct map holders; /* Of struct lid_holder, by struct holder_key. */
	struct cable_tally all,
		tiers[2]; /* Of current cables. The index is cable_joins_switches(). */
	bool failed;	  /* Memory ran out. */
};

static inline bool cable_joins_switches(const struct cable *cable)
{
	return cable->local.type == NODE_SWITCH && cable->remote.type == NODE_SWITCH;
}

/* @earlier_paths only show how the fabric was cabled. */
void survey_add_paths(struct fabric_survey *survey, struct fabric_path *paths,
		      struct fabric_path *earlier_paths);
void survey_free(struct fabric_survey *survey);

/* Counts @path against each of its cables. */
void survey_count_failure(struct fabric_survey *survey, const struct fabric_path *path);

/* These give nullptr or 0 for a cable that is unknown. A cable that works has no failures. */
const struct surveyed_cable *survey_find_cable(const struct fabric_survey *survey,
					       const struct cable *cable);
const struct topology_port *survey_find_host_port(const struct fabric_survey *survey,
						  const struct cable *cable);
size_t survey_get_failure_count(const struct fabric_survey *survey, const struct cable *cable);

/*
 * Whether the verdict of @cable is that of half of all cables, or of three quarters of its tier, as
 * where each adapter has two lanes and each cable between switches has four.
 */
bool survey_is_typical(const struct fabric_survey *survey, const struct cable *cable);

/* The cable of the adapter that had the destination LID of @path, or nullptr if that is uncertain.
 */
const struct cable *survey_find_earlier_cable(const struct fabric_survey *survey,
					      const struct fabric_path *path);

#endif
