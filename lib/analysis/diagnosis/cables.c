// SPDX-License-Identifier: MIT
#include "analysis/diagnosis/cables.h"

#include "analysis/diagnosis/internal.h"
#include "analysis/fabric/survey.h"
#include "base/cleanup.h"

static constexpr enum symptom_kind SYMPTOMS_OF_CABLE =
	SYMPTOM_NO_DELIVERY | SYMPTOM_LOSS | SYMPTOM_CONSEQUENCE;

/* What is known about one failing path. */
struct path_state {
	const struct symptom *stall; /* A lack of delivery that no state of a host explains. */
	struct cause *cause;	     /* It replaces the causes of the path's symptoms. */
};

struct cable_search {
	struct diagnosis *diagnosis;
	struct fabric_survey survey;
	struct map first_paths; /* Of struct fabric_path *, by the source port. */
	struct map states;	/* Of struct path_state, by the path. */
	struct map causes;	/* Of struct cause *, by the code and the cable. */
	struct findings findings;
};

static void *add_entry(struct cable_search *search, struct map *map, const void *pointer,
		       size_t size)
{
	uintptr_t key = (uintptr_t)pointer;

	return diagnosis_add_entry(search->diagnosis, map, &key, sizeof(key), size);
}

/* Only a failing path has one. */
static struct path_state *get_state(struct cable_search *search, const struct fabric_path *path)
{
	if (path->role != PATH_FAILING)
		return nullptr;
	return add_entry(search, &search->states, path, sizeof(struct path_state));
}

static struct fabric_path *find_first_path(const struct cable_search *search,
					   const struct topology_port *source)
{
	uintptr_t key = (uintptr_t)source;
	struct fabric_path **first = map_find(&search->first_paths, &key, sizeof(key));

	return first ? *first : nullptr;
}

/* The first failing path, from @path on, that starts at @source and may lead to @peer. */
static struct fabric_path *find_failing_path(struct fabric_path *path,
					     const struct topology_port *source,
					     const struct topology_port *peer)
{
	for (; path && path->source == source; path = path->next)
		if (path->role == PATH_FAILING &&
		    (!peer || !peer->lid ||
		     (uint32_t)path->lid >> peer->lmc == peer->lid >> peer->lmc))
			return path;
	return nullptr;
}

/* The first failing path, from @path on, that @symptom may be about. */
static struct fabric_path *match_path(const struct symptom *symptom, struct fabric_path *path)
{
	return find_failing_path(path, symptom->item.finding.suspect.port,
				 symptom->item.finding.peer.port);
}

static struct fabric_path *match_first_path(struct cable_search *search,
					    const struct symptom *symptom)
{
	struct fabric_path *first = find_first_path(search, symptom->item.finding.suspect.port);

	return symptom->kind & SYMPTOMS_OF_CABLE ? match_path(symptom, first) : nullptr;
}

/* A connection also stalls if the path of its acknowledgements, which may differ, has a fault. */
static struct cause *find_return_cause(struct cable_search *search, const struct symptom *symptom)
{
	const struct topology_port *peer = symptom->item.finding.peer.port;
	const struct fabric_path *path = find_failing_path(find_first_path(search, peer), peer,
							   symptom->item.finding.suspect.port);
	const struct path_state *state = path ? get_state(search, path) : nullptr;

	return state ? state->cause : nullptr;
}

/* Whether the cause only says where packets are lost, and not why. */
static bool is_replaceable(const struct cause *cause)
{
	return !cause || cause->basis == BASIS_PATHS || cause->basis == BASIS_SYMPTOM ||
	       cause->confidence < CONFIDENCE_LIKELY;
}

/* Only the paths that no fault explains count against their cables. */
static void find_stalls(struct cable_search *search)
{
	FOR_EACH_SYMPTOM(symptom, search->diagnosis) {
		if (symptom->kind == SYMPTOM_CONSEQUENCE || !is_replaceable(symptom->cause))
			continue;
		for (auto path = match_first_path(search, symptom); path;
		     path = match_path(symptom, path->next)) {
			struct path_state *state = get_state(search, path);

			if (!state || MOVE(state->stall, symptom))
				continue;
			state->cause = state->cause ?: find_return_cause(search, symptom);
			if (!state->cause)
				survey_count_failure(&search->survey, path);
		}
	}
}

/* Gives nullptr if memory ran out. The finding lasts until the next one is made. */
static const struct finding *make_finding(struct cable_search *search, enum finding_code code,
					  const struct fabric_path *path, const struct cable *cable)
{
	search->findings.items.length = 0;
	cable_add_finding(&search->findings, code, path, cable,
			  survey_get_failure_count(&search->survey, cable));
	return findings_count(&search->findings) ? findings_get(&search->findings, 0) : nullptr;
}

/* A cable between switches has no host, and any other has the port that it is plugged into. */
static struct cause *add_cause(struct cable_search *search, enum finding_code code,
			       const struct fabric_path *path, const struct cable *cable,
			       enum confidence confidence)
{
	const uintptr_t key[] = { code,
				  code == FINDING_FABRIC_NO_ROUTE ?
					  path->lid :
					  (uintptr_t)survey_find_cable(&search->survey, cable) };
	struct cause **cause = diagnosis_add_entry(search->diagnosis, &search->causes, key,
						   sizeof(key), sizeof(struct cause *));
	const struct topology_port *port = survey_find_host_port(&search->survey, cable);
	const struct finding *finding = make_finding(search, code, path, cable);

	if (!cause || !finding)
		return nullptr;
	if (!*cause)
		*cause = diagnosis_add_cause(
			search->diagnosis,
			(struct finding){ code, port ? suspect_from_port(port) : (struct suspect){},
					  finding->evidence, .severity = finding->severity },
			confidence, BASIS_CONDITION);
	if (*cause) {
		cause_raise_confidence(*cause, confidence);
		/* Half of the evidence is left for the symptoms. */
		if ((*cause)->evidence_count < CAUSE_EVIDENCE_MAX / 2)
			diagnosis_add_evidence(search->diagnosis, *cause,
					       (struct evidence_item){ *finding });
	}
	return *cause;
}

/* The cause is a fault that the walk itself saw. A port's own state is left to its host's rules. */
static struct cause *explain_by_fault(struct cable_search *search, const struct fabric_path *path)
{
	FOR_EACH_CABLE(cable, path) {
		enum cable_verdict verdict = cable_classify(cable);
		const struct cable *earlier;

		switch (verdict) {
		case CABLE_NO_ROUTE:
			earlier = survey_find_earlier_cable(&search->survey, path);
			return add_cause(search,
					 earlier ? FINDING_CABLE_VANISHED : FINDING_FABRIC_NO_ROUTE,
					 path, earlier ?: cable, CONFIDENCE_LIKELY);
		case CABLE_DOWN:
		case CABLE_INACTIVE:
		case CABLE_LOOP:
		case CABLE_MISROUTED:
			if (cable->hop == 1 && verdict != CABLE_MISROUTED)
				return nullptr;
			return add_cause(search, cable_get_code(verdict), path, cable,
					 CONFIDENCE_PROVED);
		default:
			break;
		}
	}
	FOR_EACH_CABLE(cable, path)
		if (cable_classify(cable) == CABLE_ERRORS)
			return add_cause(search, FINDING_CABLE_ERRORS, path, cable,
					 CONFIDENCE_LIKELY);
	return nullptr;
}

static void add_evidence_once(struct cable_search *search, struct cause *cause,
			      enum finding_code code, const struct fabric_path *path,
			      const struct cable *cable)
{
	const uintptr_t key[] = { code, (uintptr_t)survey_find_cable(&search->survey, cable),
				  (uintptr_t)cause };
	bool *added = diagnosis_add_entry(search->diagnosis, &search->causes, key, sizeof(key),
					  sizeof(bool));
	const struct finding *finding = make_finding(search, code, path, cable);

	if (cause && finding && added && !MOVE(*added, true))
		diagnosis_add_evidence(search->diagnosis, cause,
				       (struct evidence_item){ *finding });
}

/*
 * The cause is the one cable between switches that most failing paths share and no working one has.
 * If several fit, or it is a host's own, the host may as well be at fault, and they are evidence.
 */
static struct cause *explain_by_sharing(struct cable_search *search, const struct fabric_path *path,
					const struct symptom *stall)
{
	const struct cable *suspect = nullptr;
	size_t max_count = 0, tie_count = 0;

	if (path->last_cable && path->last_cable->walk_verdict == CABLE_NO_REPLY) {
		add_evidence_once(search, stall->cause, FINDING_FABRIC_NO_REPLY, path,
				  path->last_cable);
		return nullptr;
	}
	FOR_EACH_CABLE(cable, path) {
		size_t count = survey_get_failure_count(&search->survey, cable);

		tie_count = count > max_count ? 1 : tie_count + (count == max_count);
		if (count > max_count) {
			max_count = count;
			suspect = cable;
		}
	}
	if (suspect && tie_count == 1 && cable_joins_switches(suspect))
		return add_cause(search, FINDING_CABLE_SHARED, path, suspect,
				 confidence_limit(stall->confidence, max_count > 1 ?
									     CONFIDENCE_LIKELY :
									     CONFIDENCE_POSSIBLE));
	FOR_EACH_CABLE(cable, path)
		if (max_count && survey_get_failure_count(&search->survey, cable) == max_count)
			add_evidence_once(search, stall->cause, FINDING_CABLE_SHARED, path, cable);
	return nullptr;
}

static void move_symptom(struct symptom *symptom, struct cause *cause)
{
	struct cause *previous = symptom->cause;

	if (cause->confidence < CONFIDENCE_LIKELY || !is_replaceable(previous))
		return;
	cause_add_symptom(cause, symptom);
	if (!previous)
		return;
	previous->symptom_count -= previous->symptom_count && symptom->kind != SYMPTOM_CONSEQUENCE;
	/* The same port, with its cable named. */
	if (previous->finding.suspect.port &&
	    previous->finding.suspect.port == cause->finding.suspect.port)
		cause_raise_confidence(cause, previous->confidence);
	if (!previous->symptom_count)
		previous->confidence = CONFIDENCE_NONE;
}

static void replace_causes(struct cable_search *search)
{
	struct diagnosis *diagnosis = search->diagnosis;
	struct cause **causes;
	size_t count = 0;

	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		struct path_state *state = nullptr;

		for (auto path = match_first_path(search, symptom);
		     path && !(state && state->cause); path = match_path(symptom, path->next))
			state = get_state(search, path);
		if (state && state->cause)
			move_symptom(symptom, state->cause);
	}
	causes = BUF_ITEMS(&diagnosis->causes, struct cause *);
	for (size_t i = 0; i < diagnosis_count_causes(diagnosis); i++)
		if (causes[i]->confidence)
			causes[count++] = causes[i];
	diagnosis->causes.length = count * sizeof(struct cause *);
}

/* Such a cable slows a job without any symptom. If most cables are alike, that is the design. */
static void add_degraded_cables(struct cable_search *search, const struct fabric_path *path)
{
	if (path->role == PATH_NEIGHBOUR &&
	    !diagnosis_get_usage(search->diagnosis, suspect_from_port(path->source)))
		return;
	FOR_EACH_CABLE(cable, path) {
		enum cable_verdict verdict = cable_classify(cable);

		if (verdict == CABLE_ERRORS ||
		    ((verdict == CABLE_NARROW || verdict == CABLE_SLOW) &&
		     !survey_is_typical(&search->survey, cable)))
			add_cause(search, cable_get_code(verdict), path, cable,
				  verdict == CABLE_NARROW ? CONFIDENCE_LIKELY :
							    CONFIDENCE_POSSIBLE);
	}
}

void diagnosis_explain_by_cables(struct diagnosis *diagnosis, struct fabric_path *paths,
				 struct fabric_path *earlier_paths)
{
	struct cable_search search = { diagnosis };

	survey_add_paths(&search.survey, paths, earlier_paths);
	FOR_EACH_FABRIC_PATH(path, paths) {
		struct fabric_path **first =
			add_entry(&search, &search.first_paths, path->source, sizeof(void *));
		struct path_state *state = get_state(&search, path);

		if (first && !*first)
			*first = path;
		if (state)
			state->cause = explain_by_fault(&search, path);
	}
	find_stalls(&search);
	FOR_EACH_FABRIC_PATH(path, paths) {
		struct path_state *state = get_state(&search, path);

		if (state && !state->cause && state->stall)
			state->cause = explain_by_sharing(&search, path, state->stall);
		if (!state || !state->cause)
			add_degraded_cables(&search, path);
	}
	replace_causes(&search);
	diagnosis->arena.failed |= search.survey.failed || findings_has_failed(&search.findings);
	survey_free(&search.survey);
	map_free(&search.first_paths);
	map_free(&search.states);
	map_free(&search.causes);
	findings_free(&search.findings);
}
