// SPDX-License-Identifier: MIT
/* Finds the ports, hosts and rails that the failed paths share, and the settings that misfit. */
#include "analysis/diagnosis/internal.h"
#include "analysis/paths/localize.h"
#include "base/cleanup.h"

static struct path_end get_path_end(struct suspect suspect)
{
	return suspect.port ? path_end_from_port(suspect.port) : (struct path_end){ suspect.host };
}

static bool is_failed_path(const struct symptom *symptom)
{
	return !symptom->cause && symptom->kind & (SYMPTOM_NO_DELIVERY | SYMPTOM_LOSS) &&
	       symptom->item.finding.suspect.host && symptom->item.finding.peer.host;
}

static struct path_observation observe_failure(const struct symptom *symptom)
{
	struct path_end local = get_path_end(symptom->item.finding.suspect);
	struct path_end remote = get_path_end(symptom->item.finding.peer);
	bool inbound = symptom->direction == LOSS_INBOUND;

	return (struct path_observation){ inbound ? remote : local, inbound ? local : remote,
					  .failed = true, .directed = symptom->direction };
}

struct rail_ports {
	size_t used_count, failed_count;
};

static struct rail_ports *get_rail_ports(struct diagnosis *diagnosis, struct map *rails,
					 const char *rail)
{
	return diagnosis_add_entry(diagnosis, rails, rail, strlen(rail), sizeof(struct rail_ports));
}

/*
 * Nothing clears a rail once a job hangs, so it would be the smallest answer for any two bad ports
 * on it. It stays a candidate only if the failures involve a quarter of its ports in use.
 */
static void rule_out_rails(struct diagnosis *diagnosis, struct path_observation *failures,
			   size_t count)
{
	CLEANUP(map_free) struct map rails = {}, failed_ports = {};
	struct rail_ports *ports;

	FOR_EACH_HOST(host, diagnosis->topology)
		FOR_EACH_PORT(port, host)
			if (diagnosis_get_usage(diagnosis, suspect_from_port(port)) &&
			    (ports = get_rail_ports(diagnosis, &rails, port->link)))
				ports->used_count++;
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < 2 * count; i++) {
			struct path_end *end =
				i % 2 ? &failures[i / 2].source : &failures[i / 2].destination;
			bool *counted = diagnosis_add_entry(diagnosis, &failed_ports,
							    &(uintptr_t){ (uintptr_t)end->port },
							    sizeof(uintptr_t), sizeof(*counted));

			ports = end->rail && counted ?
					get_rail_ports(diagnosis, &rails, end->rail) :
					nullptr;
			if (ports && !pass)
				ports->failed_count += !MOVE(*counted, true);
			else if (ports && ports->failed_count * 4 < ports->used_count)
				end->rail = nullptr;
		}
	}
}

/* A warning names a setting that may be harmless, except that priorities do cause loss. */
static bool is_decisive(const struct finding *misfit, const struct symptom *symptom)
{
	if (misfit->code == FINDING_ENDS_PFC_DIFFERS)
		return symptom->kind == SYMPTOM_LOSS;
	if (symptom->kind == SYMPTOM_PROTOCOL)
		return misfit->code == FINDING_ENDS_MTUS_DIFFER;
	if (misfit->code == FINDING_ENDS_MTUS_DIFFER)
		return symptom->kind == SYMPTOM_NO_DELIVERY &&
		       symptom->item.finding.code != FINDING_NEIGHBOUR_FAILED;
	return symptom->kind != SYMPTOM_LOSS && misfit->severity == SEVERITY_FAULT;
}

/*
 * Fills @misfits, and gives the first that explains @symptom, or nullptr. If @preferred is the
 * symptom's peer, it is the suspect of a misfit that both ends have.
 */
static const struct finding *find_misfit(const struct symptom *symptom,
					 const struct topology_port *preferred,
					 struct findings *misfits)
{
	const struct finding *finding = &symptom->item.finding;
	struct fit_end ends[2] = {};
	bool reversed = preferred == finding->peer.port;

	misfits->items.length = 0;
	if (!finding->suspect.port || !finding->peer.port)
		return nullptr;
	if (symptom->ends)
		memcpy(ends, symptom->ends, sizeof(ends));
	ends[0].port = finding->suspect.port;
	ends[1].port = finding->peer.port;
	path_check_fit(&ends[reversed], &ends[!reversed], misfits);
	for (size_t i = 0; i < findings_count(misfits); i++)
		if (is_decisive(findings_get(misfits, i), symptom))
			return findings_get(misfits, i);
	return nullptr;
}

static const struct topology_port *get_common_port(const struct path_suspect *suspect)
{
	return suspect->kind == PATH_SUSPECT_PORT ? suspect->end.port : nullptr;
}

/* The symptoms of one path_suspect. */
struct suspect_symptoms {
	struct cause *cause;
	const struct symptom *first;
	struct suspect example; /* A port of the rail, or of the first of two rails. */
	enum confidence confidence;
	size_t stall_count; /* Uncertain stalls confirm each other. */
	bool lossy, present;
	bool fits; /* Some path has no misfit, or another than .misfit. */
	enum finding_code misfit;
	const struct finding *failed_neighbour;
	bool has_alternative;	/* A setting or a condition may explain some path instead. */
	bool has_cleared_class; /* Some path fails in a traffic class that works elsewhere. */
	const struct symptom *class_example; /* One with CLASS_SUSPECT. */
};

static void record_symptom(const struct diagnosis *diagnosis, struct suspect_symptoms *group,
			   const struct path_suspect *suspect, const struct symptom *symptom,
			   struct findings *misfits)
{
	enum class_verdict classes = evaluate_classes(diagnosis, symptom, suspect->end.host);
	const struct finding *finding = &symptom->item.finding, *misfit;
	const struct suspect *ends[] = { &finding->peer, &finding->suspect };

	misfit = find_misfit(symptom, get_common_port(suspect), misfits);
	if (!group->first)
		*group = (struct suspect_symptoms){ .first = symptom,
						    .lossy = true,
						    .misfit = misfit ? misfit->code : 0 };
	group->fits |= !misfit || misfit->code != group->misfit;
	group->has_alternative |=
		findings_count(misfits) || symptom->has_possible_cause || classes >= CLASS_UNTESTED;
	/* All probes of a run have one class, but a stuck QP's may be one that is blocked. */
	group->has_alternative |= symptom->confidence == CONFIDENCE_PROVED && symptom->ends &&
				  classes == CLASS_UNKNOWN;
	group->has_cleared_class |= classes == CLASS_CLEARED;
	if (classes == CLASS_SUSPECT && !group->class_example)
		group->class_example = symptom;
	if (finding->code == FINDING_NEIGHBOUR_FAILED)
		group->failed_neighbour = finding;
	group->lossy &= symptom->kind == SYMPTOM_LOSS;
	group->present |= !symptom->past;
	group->stall_count +=
		symptom->kind == SYMPTOM_NO_DELIVERY && !symptom->past && !symptom->circumstantial;
	if (group->confidence < symptom->confidence)
		group->confidence = symptom->confidence;
	for (size_t i = 0; suspect->end.rail && i < ARRAY_SIZE(ends); i++)
		if (ends[i]->port && !strcmp(ends[i]->port->link ?: "", suspect->end.rail))
			group->example = (struct suspect){ .device = ends[i]->device,
							   .port = ends[i]->port };
}

static struct suspect get_suspect(struct path_end end)
{
	return end.port ? suspect_from_port(end.port) : suspect_from_host(end.host);
}

static struct cause *add_path_cause(struct diagnosis *diagnosis, const struct path_suspect *suspect,
				    const struct suspect_symptoms *group,
				    enum confidence confidence)
{
	static const enum finding_code codes[][2] = {
		[PATH_SUSPECT_PORT] = { FINDING_PORT_UNREACHABLE, FINDING_PORT_LOSSY },
		[PATH_SUSPECT_HOST] = { FINDING_HOST_UNREACHABLE, FINDING_HOST_LOSSY },
		[PATH_SUSPECT_RAIL] = { FINDING_RAIL_UNREACHABLE, FINDING_RAIL_LOSSY },
		[PATH_SUSPECT_PATH] = { FINDING_PATH_UNREACHABLE, FINDING_PATH_LOSSY },
	};
	struct finding finding = {
		codes[suspect->kind][group->lossy],
		suspect->end.host ? get_suspect(suspect->end) : group->example,
		EVIDENCE({ "direction", value_from_number(suspect->direction) },
			 { "paths", value_from_number(suspect->path_count) },
			 { "cleared", value_if(suspect->cleared_peer_count,
					       value_from_number(suspect->cleared_peer_count)) },
			 { "tied", value_from_bool(suspect->tied) },
			 { "peer-rail",
			   value_if(!suspect->peer.host, value_from_text(suspect->peer.rail)) },
			 { "alternative-rail", value_from_text(suspect->alternative_rail) }),
		get_suspect(suspect->peer),
	};

	/* Without a direction, the end that saw the failure comes first. */
	if (!suspect->direction && finding.peer.host &&
	    finding.peer.host == group->first->item.finding.suspect.host)
		finding.peer = MOVE(finding.suspect, finding.peer);
	return diagnosis_add_cause(diagnosis, finding, confidence, BASIS_PATHS);
}

static struct cause *add_misfit_cause(struct diagnosis *diagnosis, const struct finding *misfit,
				      enum confidence confidence)
{
	struct cause *cause = diagnosis_add_cause(diagnosis, *misfit, confidence, BASIS_CONDITION);

	if (cause)
		diagnosis_add_evidence(diagnosis, cause, (struct evidence_item){ *misfit });
	return cause;
}

/* One port does not get an answer to ARP, for an address that no capture has. */
static bool is_unassigned_address(const struct path_suspect *suspect,
				  const struct suspect_symptoms *group)
{
	return group->failed_neighbour && suspect->path_count == 1 &&
	       group->failed_neighbour->peer.host->peer_only;
}

/* A log has a timeout between two ports that both work, and the remote host has logged nothing. */
static bool may_have_exited(const struct diagnosis *diagnosis, const struct path_suspect *suspect,
			    const struct suspect_symptoms *group)
{
	const struct finding *finding = &group->first->item.finding;

	return suspect->path_count == 1 && !group->present && group->first->item.file &&
	       !group->failed_neighbour &&
	       diagnosis_get_usage(diagnosis, finding->peer) == USAGE_WORKING &&
	       !has_logged_error(diagnosis, finding->peer.host) && suspect->partial;
}

/* The misfit of the traffic classes, if the suspect's packets are lost and only it uses its own. */
static const struct finding *find_class_misfit(const struct path_suspect *suspect,
					       const struct suspect_symptoms *group,
					       struct findings *misfits)
{
	const struct finding *failure;

	if (!group->class_example || group->has_cleared_class ||
	    suspect->direction & PATH_INBOUND || suspect->kind == PATH_SUSPECT_PATH)
		return nullptr;
	failure = &group->class_example->item.finding;
	find_misfit(group->class_example,
		    failure->peer.host == suspect->end.host ? failure->peer.port : nullptr,
		    misfits);
	for (size_t i = 0; i < findings_count(misfits); i++)
		if (findings_get(misfits, i)->code == FINDING_ENDS_CLASSES_DIFFER)
			return findings_get(misfits, i);
	return nullptr;
}

/* A setting is the cause only if every failed path of the suspect has that misfit. */
static struct cause *add_suspect_cause(struct diagnosis *diagnosis,
				       const struct path_suspect *suspect,
				       const struct suspect_symptoms *group,
				       struct findings *misfits)
{
	const struct finding *misfit = find_misfit(group->first, get_common_port(suspect), misfits);
	enum confidence confidence = confidence_limit(group->confidence, CONFIDENCE_LIKELY);
	bool is_common_end =
		suspect->kind != PATH_SUSPECT_PATH && !suspect->tied && suspect->path_count >= 2;
	struct cause *cause;

	if (misfit && !group->fits)
		return add_misfit_cause(diagnosis, misfit,
					group->stall_count ? CONFIDENCE_LIKELY : confidence);
	misfit = find_class_misfit(suspect, group, misfits);
	if (misfit)
		return add_misfit_cause(diagnosis, misfit, confidence);
	/* It failed in a log, and works at present. */
	if (suspect->partial && !group->present)
		confidence = CONFIDENCE_POSSIBLE;
	else if (is_common_end && !suspect->partial && suspect->cleared_peer_count >= 2 &&
		 group->confidence == CONFIDENCE_PROVED && !group->has_alternative)
		confidence = CONFIDENCE_PROVED;
	else if (is_common_end && group->stall_count >= 2)
		confidence = CONFIDENCE_LIKELY;
	if (is_unassigned_address(suspect, group))
		return diagnosis_add_cause(diagnosis, *group->failed_neighbour, confidence,
					   BASIS_PATHS);
	if (may_have_exited(diagnosis, suspect, group))
		return diagnosis_add_cause(
			diagnosis,
			(struct finding){ FINDING_PEER_GONE,
					  suspect_from_host(group->first->item.finding.peer.host),
					  EVIDENCE({ "inferred", value_from_bool(true) }) },
			CONFIDENCE_POSSIBLE, BASIS_PATHS);
	cause = add_path_cause(diagnosis, suspect, group, confidence);
	for (size_t i = 0; cause && i < findings_count(misfits); i++)
		diagnosis_add_evidence(diagnosis, cause,
				       (struct evidence_item){ *findings_get(misfits, i) });
	return cause;
}

/* The failed @observations are in the order of the symptoms. */
static void add_path_causes(struct diagnosis *diagnosis,
			    const struct path_observation *observations,
			    const struct path_suspect *suspects, size_t suspect_count)
{
	CLEANUP(findings_free) struct findings misfits = {};
	struct suspect_symptoms *groups =
		arena_alloc(&diagnosis->arena, suspect_count * sizeof(*groups));
	const struct path_observation *next = observations;

	if (!groups)
		return;
	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		if (!is_failed_path(symptom))
			continue;
		record_symptom(diagnosis, &groups[next->suspect_index],
			       &suspects[next->suspect_index], symptom, &misfits);
		next++;
	}
	for (size_t i = 0; i < suspect_count; i++) {
		if (groups[i].first)
			groups[i].cause =
				add_suspect_cause(diagnosis, &suspects[i], &groups[i], &misfits);
		if (groups[i].cause)
			groups[i].cause->from_paths = true;
	}
	next = observations;
	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		struct cause *cause =
			is_failed_path(symptom) ? groups[next++->suspect_index].cause : nullptr;

		if (cause)
			cause_add_symptom(cause, symptom);
	}
	diagnosis->arena.failed |= findings_has_failed(&misfits);
}

void explain_by_paths(struct diagnosis *diagnosis)
{
	CLEANUP(buf_free) struct buf observations = {}, suspects = {};
	struct path_observation observation;

	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		if (!is_failed_path(symptom))
			continue;
		observation = observe_failure(symptom);
		buf_add(&observations, &observation, sizeof(observation));
	}
	if (!observations.length) {
		diagnosis->arena.failed |= observations.failed;
		return;
	}
	rule_out_rails(diagnosis, BUF_ITEMS(&observations, struct path_observation),
		       BUF_COUNT(&observations, struct path_observation));
	for (size_t i = 0; i < BUF_COUNT(&diagnosis->working_paths, struct port_pair); i++) {
		const struct port_pair *pair =
			&BUF_ITEMS(&diagnosis->working_paths, struct port_pair)[i];

		observation = (struct path_observation){ path_end_from_port(pair->source),
							 path_end_from_port(pair->destination),
							 .directed = true };
		buf_add(&observations, &observation, sizeof(observation));
	}
	if (observations.failed ||
	    paths_localize(BUF_ITEMS(&observations, struct path_observation),
			   BUF_COUNT(&observations, struct path_observation), &suspects))
		diagnosis->arena.failed = true;
	else
		add_path_causes(diagnosis, BUF_ITEMS(&observations, struct path_observation),
				BUF_ITEMS(&suspects, struct path_suspect),
				BUF_COUNT(&suspects, struct path_suspect));
}

void explain_by_misfits(struct diagnosis *diagnosis)
{
	CLEANUP(findings_free) struct findings misfits = {};
	CLEANUP(map_free) struct map causes = {};

	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		bool applies = !symptom->cause && !is_failed_path(symptom) &&
			       symptom->kind & (SYMPTOM_PROTOCOL | SYMPTOM_SETUP);
		const struct finding *misfit =
			applies ? find_misfit(symptom, nullptr, &misfits) : nullptr;
		struct cause **cause;

		if (!misfit)
			continue;
		cause = diagnosis_add_entry(
			diagnosis, &causes,
			(uintptr_t[]){ misfit->code, (uintptr_t)misfit->suspect.port },
			sizeof(uintptr_t[2]), sizeof(struct cause *));
		if (cause && !*cause)
			*cause = add_misfit_cause(diagnosis, misfit, CONFIDENCE_LIKELY);
		if (cause && *cause)
			cause_add_symptom(*cause, symptom);
	}
	diagnosis->arena.failed |= findings_has_failed(&misfits);
}
