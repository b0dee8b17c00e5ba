// SPDX-License-Identifier: MIT
#include "analysis/paths/candidates.h"

void localizer_free(struct localizer *localizer)
{
	map_free(&localizer->rails);
	map_free(&localizer->candidates);
	map_free(&localizer->failures);
	arena_free(&localizer->arena);
}

static void *add_entry(struct localizer *localizer, struct map *map, const void *key,
		       size_t key_length, size_t size)
{
	void *value = map_add(map, key, key_length, size, nullptr);

	localizer->arena.failed |= !value;
	return value;
}

/* A pointer that is equal for the ends that are the same at @level, or nullptr if unknown. */
static const void *get_end_id(struct localizer *localizer, enum candidate_level level,
			      const struct path_end *end)
{
	if (level == LEVEL_RAIL || level == LEVEL_RAIL_PAIR)
		return end->rail ? add_entry(localizer, &localizer->rails, end->rail,
					     strlen(end->rail), 1) :
				   nullptr;
	if (level == LEVEL_HOST || (level == LEVEL_END_PAIR && !end->port))
		return end->host;
	return end->port;
}

static struct path_end reduce_end(enum candidate_level level, struct path_end end)
{
	if (level == LEVEL_RAIL || level == LEVEL_RAIL_PAIR)
		return (struct path_end){ .rail = end.rail };
	return level == LEVEL_HOST ? (struct path_end){ .host = end.host } : end;
}

/* Finds the candidates of @level that contain each end. Only a failure creates them. */
static void find_candidates(struct localizer *localizer, const struct path_observation *observation,
			    enum candidate_level level, struct path_candidate *found[2])
{
	const struct path_end *ends[] = { &observation->source, &observation->destination };
	const void *ids[] = { get_end_id(localizer, level, ends[0]),
			      get_end_id(localizer, level, ends[1]) };
	bool pair = level >= LEVEL_RAIL_PAIR;

	if (level == LEVEL_RAIL_PAIR && (!ids[0] || !ids[1] || ids[0] == ids[1]))
		return;
	for (int side = 0; side < 2; side++) {
		uintptr_t id = (uintptr_t)ids[side], peer_id = pair ? (uintptr_t)ids[!side] : 0;
		uintptr_t key[] = { level, id < peer_id ? id : peer_id,
				    id < peer_id ? peer_id : id };
		struct path_candidate *candidate;

		if (!pair && !id)
			continue;
		candidate = found[side] = map_find(&localizer->candidates, key, sizeof(key));
		if (candidate || !observation->failed)
			continue;
		candidate = found[side] = add_entry(localizer, &localizer->candidates, key,
						    sizeof(key), sizeof(*candidate));
		if (!candidate)
			return;
		*candidate =
			(struct path_candidate){ level, ids[side], reduce_end(level, *ends[side]) };
		if (pair)
			candidate->peer = reduce_end(level, *ends[!side]);
		*localizer->tail = candidate;
		localizer->tail = &candidate->next;
	}
}

enum path_direction candidate_get_direction(struct localizer *localizer,
					    const struct path_candidate *candidate,
					    const struct path_observation *observation)
{
	bool sends = get_end_id(localizer, candidate->level, &observation->source) == candidate->id;
	bool receives =
		get_end_id(localizer, candidate->level, &observation->destination) == candidate->id;

	return (sends ? PATH_OUTBOUND : 0) | (receives ? PATH_INBOUND : 0);
}

struct path_failure *localizer_find_failure(struct localizer *localizer,
					    const struct path_observation *observation)
{
	uintptr_t key[] = {
		(uintptr_t)get_end_id(localizer, LEVEL_END_PAIR, &observation->source),
		(uintptr_t)get_end_id(localizer, LEVEL_END_PAIR, &observation->destination),
		observation->directed,
	};

	return add_entry(localizer, &localizer->failures, key, sizeof(key),
			 sizeof(struct path_failure));
}

void localizer_add_failure(struct localizer *localizer, const struct path_observation *observation)
{
	struct path_failure *failure = localizer_find_failure(localizer, observation);
	bool first = failure && !failure->observation_count++;

	if (!failure)
		return;
	if (first)
		failure->observation = observation;
	for (int level = 0; first && level < LEVEL_COUNT; level++)
		find_candidates(localizer, observation, level, failure->candidates[level]);
	FOR_EACH_CANDIDATE(candidate, failure) {
		struct failure_link *link =
			first ? arena_alloc(&localizer->arena, sizeof(*link)) : nullptr;

		candidate->failure_count++;
		if (link) {
			*link = (struct failure_link){ failure, candidate->failures };
			candidate->failures = link;
		}
	}
}

/* Traffic that stays inside a port or a host does not show that it reaches any other. */
void localizer_add_working(struct localizer *localizer, const struct path_observation *observation)
{
	struct path_failure path = {};
	const struct path_end *source = &observation->source;
	bool one_host = source->host && source->host == observation->destination.host;

	if (one_host && (!source->port || source->port == observation->destination.port))
		return;
	for (int level = 0; level < LEVEL_COUNT; level++)
		find_candidates(localizer, observation, level, path.candidates[level]);
	FOR_EACH_CANDIDATE(candidate, &path) {
		enum path_direction direction =
			candidate_get_direction(localizer, candidate, observation);

		if (candidate->level == LEVEL_HOST && one_host)
			continue;
		candidate->working_count++;
		if (candidate->level == LEVEL_RAIL && direction != PATH_BIDIRECTIONAL)
			candidate->works_across_rails = true;
		else
			candidate->cleared |=
				observation->directed ? direction : PATH_BIDIRECTIONAL;
	}
}

bool candidate_is_cleared(struct localizer *localizer, const struct path_candidate *candidate,
			  const struct path_failure *failure)
{
	enum path_direction direction =
		candidate_get_direction(localizer, candidate, failure->observation);

	if (candidate->works_across_rails && direction != PATH_BIDIRECTIONAL)
		return true;
	return !((failure->observation->directed ? direction : PATH_BIDIRECTIONAL) &
		 ~candidate->cleared);
}
