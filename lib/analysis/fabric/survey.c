// SPDX-License-Identifier: MIT
#include "analysis/fabric/survey.h"

/* Separate subnets, such as rails, reuse LIDs. The narrowest scope that has a holder decides. */
enum holder_scope : uint8_t {
	HOLDER_OF_SOURCE, /* A path from the same port reached it. */
	HOLDER_OF_RAIL,	  /* A port of the same name is it, or reached it. */
	HOLDER_OF_SM_LID,
	HOLDER_SCOPE_COUNT,
};

struct holder_key {
	uint64_t source_guid;
	uint16_t scope, lid, sm_lid, unused;
	char link[80];
};

struct lid_holder {
	const struct cable *cable;
	uint64_t port_guid;
	bool is_ambiguous;
};

static struct surveyed_cable *find_end(const struct fabric_survey *survey,
				       const struct cable_end *end)
{
	const uint64_t key[] = { end->guid, end->port };
	struct surveyed_cable **cable = map_find(&survey->cables, key, sizeof(key));

	return cable ? *cable : nullptr;
}

static struct surveyed_cable *find_cable(const struct fabric_survey *survey,
					 const struct cable *cable)
{
	return find_end(survey, &cable->local) ?: find_end(survey, &cable->remote);
}

static void add_end(struct fabric_survey *survey, const struct cable_end *end,
		    struct surveyed_cable *cable)
{
	const uint64_t key[] = { end->guid, end->port };
	struct surveyed_cable **slot;

	if (!end->guid || !end->port)
		return;
	slot = map_add(&survey->cables, key, sizeof(key), sizeof(void *), nullptr);
	survey->failed |= !slot;
	if (slot && !*slot)
		*slot = cable;
}

static void count_cable(struct cable_tally *tally, const struct cable *cable)
{
	tally->cable_count++;
	tally->verdict_counts[cable_classify(cable)]++;
}

static void add_cable(struct fabric_survey *survey, const struct fabric_path *path,
		      const struct cable *cable, bool is_current)
{
	struct surveyed_cable *surveyed = find_cable(survey, cable);

	if (!surveyed && is_current) {
		count_cable(&survey->all, cable);
		count_cable(&survey->tiers[cable_joins_switches(cable)], cable);
	}
	surveyed = surveyed ?: arena_alloc(&survey->cables.arena, sizeof(*surveyed));
	survey->failed |= !surveyed;
	if (!surveyed)
		return;
	add_end(survey, &cable->local, surveyed);
	add_end(survey, &cable->remote, surveyed);
	surveyed->works |= is_current && path->role == PATH_WORKING;
	if (cable->hop == 1 && !surveyed->host_port)
		surveyed->host_port = path->source;
}

static struct holder_key build_holder_key(const struct fabric_path *path, enum holder_scope scope,
					  uint16_t lid)
{
	const struct cable_end *source = &path->cables->local;
	struct holder_key key = { .scope = scope, .lid = lid };

	if (scope == HOLDER_OF_SOURCE)
		key.source_guid = source->port_guid;
	else
		key.sm_lid = source->sm_lid;
	if (scope == HOLDER_OF_RAIL)
		memcpy(key.link, path->source->link, strnlen(path->source->link, sizeof(key.link)));
	return key;
}

static void add_holder(struct fabric_survey *survey, const struct fabric_path *path,
		       const struct cable *cable, const struct cable_end *end)
{
	if (end->type != NODE_ADAPTER || !end->lid || !cable->remote.guid)
		return;
	for (enum holder_scope scope = 0; scope < HOLDER_SCOPE_COUNT; scope++) {
		const struct holder_key key = build_holder_key(path, scope, end->lid);
		struct lid_holder *holder =
			map_add(&survey->holders, &key, sizeof(key), sizeof(*holder), nullptr);

		survey->failed |= !holder;
		if (holder && !holder->cable)
			*holder = (struct lid_holder){ cable, end->port_guid };
		if (holder)
			holder->is_ambiguous |= holder->port_guid != end->port_guid;
	}
}

static void add_path_list(struct fabric_survey *survey, struct fabric_path *paths, bool is_current)
{
	FOR_EACH_FABRIC_PATH(path, paths) {
		FOR_EACH_CABLE(cable, path)
			add_cable(survey, path, cable, is_current);
		if (path->cables)
			add_holder(survey, path, path->last_cable,
				   path->lid ? &path->last_cable->remote : &path->cables->local);
	}
}

void survey_add_paths(struct fabric_survey *survey, struct fabric_path *paths,
		      struct fabric_path *earlier_paths)
{
	add_path_list(survey, paths, true);
	add_path_list(survey, earlier_paths, false);
}

void survey_free(struct fabric_survey *survey)
{
	map_free(&survey->cables);
	map_free(&survey->holders);
}

void survey_count_failure(struct fabric_survey *survey, const struct fabric_path *path)
{
	FOR_EACH_CABLE(cable, path) {
		struct surveyed_cable *surveyed = find_cable(survey, cable);

		if (surveyed)
			surveyed->failure_count++;
	}
}

const struct surveyed_cable *survey_find_cable(const struct fabric_survey *survey,
					       const struct cable *cable)
{
	return find_cable(survey, cable);
}

const struct topology_port *survey_find_host_port(const struct fabric_survey *survey,
						  const struct cable *cable)
{
	const struct surveyed_cable *surveyed = find_cable(survey, cable);

	return surveyed ? surveyed->host_port : nullptr;
}

size_t survey_get_failure_count(const struct fabric_survey *survey, const struct cable *cable)
{
	const struct surveyed_cable *surveyed = find_cable(survey, cable);

	return surveyed && !surveyed->works ? surveyed->failure_count : 0;
}

bool survey_is_typical(const struct fabric_survey *survey, const struct cable *cable)
{
	const struct cable_tally *tier = &survey->tiers[cable_joins_switches(cable)];
	enum cable_verdict verdict = cable_classify(cable);
	size_t equal_count = tier->verdict_counts[verdict];

	return 2 * survey->all.verdict_counts[verdict] >= survey->all.cable_count ||
	       (equal_count > 1 && 4 * equal_count >= 3 * tier->cable_count);
}

const struct cable *survey_find_earlier_cable(const struct fabric_survey *survey,
					      const struct fabric_path *path)
{
	uint8_t lmc = path->cables->local.lmc;

	for (enum holder_scope scope = 0; scope < HOLDER_SCOPE_COUNT; scope++) {
		const struct holder_key key =
			build_holder_key(path, scope, (uint16_t)(path->lid >> lmc << lmc));
		const struct lid_holder *holder = map_find(&survey->holders, &key, sizeof(key));

		if (holder)
			return holder->is_ambiguous ? nullptr : holder->cable;
	}
	return nullptr;
}
