// SPDX-License-Identifier: MIT
#include "analysis/paths/localize.h"

#include "analysis/paths/candidates.h"
#include "base/cleanup.h"

/* A candidate that also works must be the common end of this many failed paths. */
static constexpr size_t PARTIAL_PATHS_MIN = 3;

static bool can_explain(struct localizer *localizer, const struct path_candidate *candidate,
			const struct path_failure *failure, enum cover_pass pass)
{
	if (candidate->level == LEVEL_END_PAIR)
		return pass == PASS_PATHS;
	return pass == PASS_PARTIAL ||
	       (pass == PASS_UNCLEARED && !candidate_is_cleared(localizer, candidate, failure));
}

/* Whether the failure's pair of ends is new since the localizer's visit_mark was advanced. */
static bool visit_path(const struct localizer *localizer, const struct path_failure *failure)
{
	struct path_candidate *path = failure->candidates[LEVEL_END_PAIR][0];

	return MOVE(path->visit_mark, localizer->visit_mark) != localizer->visit_mark;
}

/* A host or a rail that also works must fail at least as often, or a few bad ports would blame it.
 */
static bool is_common_end(struct localizer *localizer, const struct path_candidate *candidate)
{
	size_t path_count = 0;

	localizer->visit_mark++;
	FOR_EACH_LINK(link, candidate)
		path_count += !link->failure->cover_count && visit_path(localizer, link->failure);
	return path_count >= PARTIAL_PATHS_MIN &&
	       (candidate->level == LEVEL_PORT ||
		candidate->failure_count >= candidate->working_count);
}

static void choose_candidate(struct localizer *localizer, struct path_candidate *chosen,
			     enum cover_pass pass)
{
	chosen->chosen_in = pass;
	*localizer->chosen_tail = chosen;
	localizer->chosen_tail = &chosen->next_chosen;
	FOR_EACH_LINK(link, chosen) {
		struct path_failure *failure = link->failure;

		if (!can_explain(localizer, chosen, failure, pass) ||
		    (failure->cover_count && pass != PASS_UNCLEARED) || failure->cover_count++)
			continue;
		FOR_EACH_CANDIDATE(candidate, failure)
			candidate->uncovered_count -=
				candidate->uncovered_count &&
				can_explain(localizer, candidate, failure, pass);
	}
}

static size_t get_priority(const struct path_candidate *candidate)
{
	return candidate->uncovered_count * LEVEL_COUNT + LEVEL_COUNT - 1 - candidate->level;
}

/* A bucket queue. Priorities only fall, so a candidate moves down when it is found to be stale. */
static void cover_failures(struct localizer *localizer, enum cover_pass pass)
{
	size_t bucket_count = (localizer->failures.count + 1) * LEVEL_COUNT;
	struct path_candidate **buckets =
		arena_alloc(&localizer->arena, bucket_count * sizeof(void *));

	for (struct path_candidate *next = localizer->first; buckets && next; next = next->next) {
		next->uncovered_count = 0;
		FOR_EACH_LINK(link, next)
			next->uncovered_count += !next->chosen_in && !link->failure->cover_count &&
						 can_explain(localizer, next, link->failure, pass);
		next->next_in_bucket = MOVE(buckets[get_priority(next)], next);
	}
	for (size_t priority = bucket_count - 1; buckets && priority >= LEVEL_COUNT;) {
		struct path_candidate *top = buckets[priority];

		if (!top) {
			priority--;
			continue;
		}
		buckets[priority] = top->next_in_bucket;
		if (get_priority(top) < priority)
			top->next_in_bucket = MOVE(buckets[get_priority(top)], top);
		else if (pass != PASS_PARTIAL || is_common_end(localizer, top))
			choose_candidate(localizer, top, pass);
	}
}

/* An early greedy choice is redundant if the later ones together explain all that it does. */
static void drop_redundant(struct localizer *localizer)
{
	for (struct path_candidate **next = &localizer->first_chosen; *next;) {
		struct path_candidate *chosen = *next;
		bool required = false;

		FOR_EACH_LINK(link, chosen)
			required |= link->failure->cover_count == 1 &&
				    !candidate_is_cleared(localizer, chosen, link->failure);
		if (required) {
			next = &chosen->next_chosen;
			continue;
		}
		FOR_EACH_LINK(link, chosen)
			link->failure->cover_count -=
				!candidate_is_cleared(localizer, chosen, link->failure);
		chosen->chosen_in = PASS_NONE;
		*next = MOVE(chosen->next_chosen, nullptr);
	}
}

/* A port that is lossy both ways may have a working path in only one direction. */
static void absorb_opposite_failures(struct localizer *localizer)
{
	for (auto chosen = localizer->first_chosen; chosen; chosen = chosen->next_chosen) {
		if (chosen->level > LEVEL_HOST || !is_common_end(localizer, chosen))
			continue;
		FOR_EACH_LINK(link, chosen) {
			if (link->failure->cover_count)
				continue;
			link->failure->cover_count++;
			link->failure->absorbed_by = chosen;
		}
	}
}

/* Heavy loss at a host or a rail leaves some of its ports with no working path by chance. */
static void drop_contained_ports(struct localizer *localizer)
{
	for (struct path_candidate **next = &localizer->first_chosen; *next;) {
		struct path_candidate *chosen = *next;
		const struct path_failure *failure = chosen->failures->failure;
		int side = failure->candidates[LEVEL_PORT][1] == chosen;
		bool contained = false;

		for (int level = LEVEL_HOST; chosen->level == LEVEL_PORT && level <= LEVEL_RAIL;
		     level++)
			contained |= failure->candidates[level][side] &&
				     failure->candidates[level][side]->chosen_in == PASS_PARTIAL;
		if (contained)
			*next = MOVE(chosen->next_chosen, nullptr);
		else
			next = &chosen->next_chosen;
	}
}

static bool is_exclusive(struct localizer *localizer, const struct path_candidate *chosen,
			 const struct path_failure *failure)
{
	return failure->cover_count == 1 && !candidate_is_cleared(localizer, chosen, failure);
}

/* Whether @other explains each failure that only @chosen explains. */
static bool can_replace(struct localizer *localizer, const struct path_candidate *chosen,
			const struct path_candidate *other)
{
	if (!other || other == chosen)
		return false;
	FOR_EACH_LINK(link, chosen) {
		struct path_candidate *const *ends = link->failure->candidates[other->level];

		if (is_exclusive(localizer, chosen, link->failure) &&
		    ((ends[0] != other && ends[1] != other) ||
		     (other->level != LEVEL_END_PAIR &&
		      candidate_is_cleared(localizer, other, link->failure))))
			return false;
	}
	return true;
}

/* Makes @suspect a path if the remote end fits as well as @chosen, or names a rail that does. */
static void detect_tie(struct localizer *localizer, const struct path_candidate *chosen,
		       struct path_suspect *suspect)
{
	const struct path_failure *failure = nullptr;
	const struct path_end *local_end, *remote_end;
	const struct path_candidate *remote;
	bool one_path;
	int side;

	FOR_EACH_LINK(link, chosen)
		if (is_exclusive(localizer, chosen, link->failure))
			failure = link->failure;
	if (!failure)
		return;
	side = !(candidate_get_direction(localizer, chosen, failure->observation) & PATH_OUTBOUND);
	local_end = side ? &failure->observation->destination : &failure->observation->source;
	remote_end = side ? &failure->observation->source : &failure->observation->destination;
	one_path = can_replace(localizer, chosen, failure->candidates[LEVEL_END_PAIR][0]);
	if (one_path && (chosen->level != LEVEL_PORT || !remote_end->port)) {
		*suspect = (struct path_suspect){ PATH_SUSPECT_PATH, *local_end, *remote_end,
						  .tied = true };
		return;
	}
	for (int level = LEVEL_PORT; level <= LEVEL_RAIL; level++) {
		remote = failure->candidates[level][!side];
		if (!can_replace(localizer, chosen, remote) ||
		    (level == LEVEL_HOST && remote->end.host == chosen->end.host))
			continue;
		suspect->tied = true;
		if (level == LEVEL_RAIL && chosen->level < LEVEL_RAIL) {
			suspect->alternative_rail = remote->end.rail;
		} else {
			suspect->kind = PATH_SUSPECT_PATH;
			suspect->peer = one_path ? *remote_end : remote->end;
		}
		return;
	}
}

/* Gives @chosen the failures that no earlier suspect explains. */
static void attribute_failures(struct localizer *localizer, const struct path_candidate *chosen,
			       struct path_suspect *suspect, uint32_t suspect_index)
{
	localizer->visit_mark++;
	FOR_EACH_LINK(link, chosen) {
		struct path_failure *failure = link->failure;
		const struct path_observation *observation = failure->observation;
		enum path_direction direction =
			candidate_get_direction(localizer, chosen, observation);
		const struct path_candidate *remote;

		if (failure->attributed ||
		    (failure->absorbed_by != chosen &&
		     !can_explain(localizer, chosen, failure, chosen->chosen_in)))
			continue;
		if (direction == PATH_BIDIRECTIONAL && suspect->end.port)
			direction = observation->source.port == suspect->end.port ? PATH_OUTBOUND :
										    PATH_INBOUND;
		remote = failure->candidates[LEVEL_PORT][direction != PATH_INBOUND];
		failure->attributed = true;
		failure->suspect_index = suspect_index;
		suspect->failure_count += failure->observation_count;
		suspect->direction |= observation->directed ? direction : PATH_DIRECTION_UNKNOWN;
		if (visit_path(localizer, failure)) {
			suspect->path_count++;
			suspect->cleared_peer_count +=
				remote && candidate_is_cleared(localizer, remote, failure);
		}
	}
}

static void add_suspect(struct localizer *localizer, const struct path_candidate *chosen,
			struct buf *suspects)
{
	static const enum path_suspect_kind kinds[LEVEL_COUNT] = {
		PATH_SUSPECT_PORT, PATH_SUSPECT_HOST, PATH_SUSPECT_RAIL,
		PATH_SUSPECT_PATH, PATH_SUSPECT_PATH,
	};
	struct path_suspect suspect = { kinds[chosen->level], chosen->end, chosen->peer };

	if (chosen->chosen_in == PASS_UNCLEARED)
		detect_tie(localizer, chosen, &suspect);
	suspect.partial = chosen->chosen_in != PASS_UNCLEARED;
	suspect.working_count = chosen->working_count;
	attribute_failures(localizer, chosen, &suspect, BUF_COUNT(suspects, struct path_suspect));
	if (suspect.kind == PATH_SUSPECT_PATH && suspect.direction == PATH_INBOUND) {
		suspect.peer = MOVE(suspect.end, suspect.peer);
		suspect.direction = PATH_OUTBOUND;
	}
	buf_add(suspects, &suspect, sizeof(suspect));
}

int paths_localize(struct path_observation *observations, size_t observation_count,
		   struct buf *suspects)
{
	CLEANUP(localizer_free) struct localizer localizer = {};

	localizer.tail = &localizer.first;
	for (size_t i = 0; i < observation_count; i++)
		if (observations[i].failed)
			localizer_add_failure(&localizer, &observations[i]);
	for (size_t i = 0; localizer.first && i < observation_count; i++)
		if (!observations[i].failed)
			localizer_add_working(&localizer, &observations[i]);
	if (localizer.arena.failed)
		return -ENOMEM;
	for (int pass = PASS_UNCLEARED; pass <= PASS_PATHS; pass++) {
		localizer.chosen_tail = &localizer.first_chosen;
		while (*localizer.chosen_tail)
			localizer.chosen_tail = &(*localizer.chosen_tail)->next_chosen;
		cover_failures(&localizer, pass);
		if (pass == PASS_UNCLEARED) {
			drop_redundant(&localizer);
			absorb_opposite_failures(&localizer);
		} else if (pass == PASS_PARTIAL) {
			drop_contained_ports(&localizer);
		}
	}
	for (struct path_candidate *chosen = localizer.first_chosen; chosen;
	     chosen = chosen->next_chosen)
		add_suspect(&localizer, chosen, suspects);
	for (size_t i = 0; !localizer.arena.failed && i < observation_count; i++) {
		const struct path_failure *failure =
			observations[i].failed ?
				localizer_find_failure(&localizer, &observations[i]) :
				nullptr;

		if (failure)
			observations[i].suspect_index = failure->suspect_index;
	}
	return localizer.arena.failed || suspects->failed ? -ENOMEM : 0;
}
