/* SPDX-License-Identifier: MIT */
/* The input of localize.c's set cover: each failed path, and the candidates that contain it. */
#ifndef ANALYSIS_PATHS_CANDIDATES_H
#define ANALYSIS_PATHS_CANDIDATES_H

#include "analysis/paths/localize.h"

/* Of candidates that explain equally many failures, the lowest level is chosen. */
enum candidate_level : uint8_t {
	LEVEL_PORT,
	LEVEL_HOST,
	LEVEL_RAIL,
	LEVEL_RAIL_PAIR,
	LEVEL_END_PAIR,
	LEVEL_COUNT
};

enum cover_pass : uint8_t {
	PASS_NONE,
	PASS_UNCLEARED, /* Candidates that no working path clears. */
	PASS_PARTIAL,	/* Common ends of the remaining failures. */
	PASS_PATHS,	/* The remaining paths themselves. */
};

struct path_candidate {
	enum candidate_level level;
	const void *id; /* Of @end. */
	struct path_end end, peer;
	enum path_direction cleared;
	bool works_across_rails;
	size_t failure_count, working_count; /* In observations. */
	struct failure_link *failures;
	struct path_candidate *next, *next_in_bucket, *next_chosen;
	size_t uncovered_count; /* The failures that it explains and no chosen candidate does. */
	enum cover_pass chosen_in;
	size_t visit_mark;
};

/* The failed observations that have the same ends and direction. */
struct path_failure {
	const struct path_observation *observation;
	size_t observation_count;
	struct path_candidate
		*candidates[LEVEL_COUNT][2]; /* For the source and for the destination. */
	unsigned int cover_count;
	const struct path_candidate *absorbed_by; /* Although its direction is cleared. */
	bool attributed;
	uint32_t suspect_index;
};

struct failure_link {
	struct path_failure *failure;
	struct failure_link *next;
};

struct localizer {
	struct map rails, candidates, failures;
	struct path_candidate *first,
		**tail; /* In the order of the input, so results are stable. */
	struct path_candidate *first_chosen, **chosen_tail;
	size_t visit_mark;
	struct arena arena; /* Its .failed covers the maps too. */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
/* Each candidate of a failure once. The body cannot use break. */
#define FOR_EACH_CANDIDATE(name, failure)                                                       \
	for (int slot_ = 0; slot_ < 2 * LEVEL_COUNT; slot_++)                                   \
		for (struct path_candidate *name = (failure)->candidates[slot_ / 2][slot_ % 2]; \
		     name && !(slot_ % 2 && name == (failure)->candidates[slot_ / 2][0]);       \
		     name = nullptr)
#define FOR_EACH_LINK(link, candidate) \
	for (const struct failure_link *link = (candidate)->failures; link; link = link->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Add every failed observation before the first working one. */
void localizer_add_failure(struct localizer *localizer, const struct path_observation *observation);
void localizer_add_working(struct localizer *localizer, const struct path_observation *observation);
void localizer_free(struct localizer *localizer);

/* The failure that includes @observation, or nullptr without memory. */
struct path_failure *localizer_find_failure(struct localizer *localizer,
					    const struct path_observation *observation);

/* The directions in which the packets from the observation's source cross @candidate's end. */
enum path_direction candidate_get_direction(struct localizer *localizer,
					    const struct path_candidate *candidate,
					    const struct path_observation *observation);

/* Whether working paths show that @candidate is not the cause of @failure. */
bool candidate_is_cleared(struct localizer *localizer, const struct path_candidate *candidate,
			  const struct path_failure *failure);

#endif
