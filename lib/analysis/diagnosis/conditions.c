// SPDX-License-Identifier: MIT
/* Matches the states and events of hosts with the symptoms that they can cause. */
#include "analysis/diagnosis/internal.h"
#include "base/cleanup.h"
#include "base/clock.h"

/* How long before a timed symptom its event may lie. Retries and watchdogs delay the symptom. */
static constexpr uint64_t EVENT_LEAD_MAX = 15 * 60 * SECOND;

/* The same for a symptom without a time, counted from the capture. */
static constexpr uint64_t EVENT_AGE_MAX = 60 * 60 * SECOND;

/* How long after the symptom it may lie, since clocks differ and an event can be logged late. */
static constexpr uint64_t EVENT_LAG_MAX = 5 * SECOND;

enum match : uint8_t {
	MATCH_NONE,
	MATCH_HOST,  /* One of the two does not name a port or a process that the other names. */
	MATCH_EXACT, /* Both name the same device, port or process. */
};

static enum match match_suspects(struct suspect condition, struct suspect end)
{
	if (condition.host != end.host ||
	    (condition.device && end.device && condition.device != end.device) ||
	    (condition.port && end.port && condition.port != end.port) ||
	    (condition.pid && end.pid && condition.pid != end.pid))
		return MATCH_NONE;
	if (condition.pid)
		return end.pid ? MATCH_EXACT : MATCH_HOST;
	return condition.device && end.device ? MATCH_EXACT : MATCH_HOST;
}

static enum match match_end(const struct finding *condition, struct suspect end,
			    struct suspect other_end)
{
	if (condition->peer.host && other_end.host && !match_suspects(condition->peer, other_end))
		return MATCH_NONE;
	return match_suspects(condition->suspect, end);
}

/* An event cannot explain packets that are lost after it has ended. */
static bool can_precede(const struct condition *event, const struct symptom *symptom)
{
	const struct topology_host *host = event->item.finding.suspect.host;
	uint64_t time = symptom->item.time ?: host->time;

	if (!symptom->past && symptom->kind != SYMPTOM_CONSEQUENCE)
		return false;
	if (!event->item.time || !time)
		return true;
	return event->item.time <= time + EVENT_LAG_MAX &&
	       event->item.time + (symptom->item.time ? EVENT_LEAD_MAX : EVENT_AGE_MAX) >= time;
}

static bool can_cause(const struct condition *condition, const struct symptom *symptom)
{
	return condition->explains & symptom->kind &&
	       (!condition->past || can_precede(condition, symptom));
}

static enum match match_symptom(const struct condition *condition, const struct symptom *symptom)
{
	const struct finding *state = &condition->item.finding, *failure = &symptom->item.finding;
	enum match local, remote;

	if (!can_cause(condition, symptom))
		return MATCH_NONE;
	local = match_end(state, failure->suspect, failure->peer);
	remote = symptom->kind & SYMPTOMS_OF_PATH ?
			 match_end(state, failure->peer, failure->suspect) :
			 MATCH_NONE;
	return local > remote ? local : remote;
}

/* A proof needs the state and the failure at the same time, and at the same port or process. */
static enum confidence get_confidence(const struct condition *condition,
				      const struct symptom *symptom, enum match match)
{
	bool provable = match == MATCH_EXACT && !symptom->past && !condition->past &&
			!condition->inconclusive && symptom->confidence >= CONFIDENCE_LIKELY;

	return confidence_limit(condition->confidence,
				provable ? CONFIDENCE_PROVED : CONFIDENCE_LIKELY);
}

static void assign_cause(struct diagnosis *diagnosis, struct condition *condition,
			 struct symptom *symptom, enum confidence confidence)
{
	if (!condition->cause) {
		condition->cause = diagnosis_add_cause(diagnosis, condition->item.finding,
						       confidence, BASIS_CONDITION);
		if (!condition->cause)
			return;
		cause_add_item(condition->cause, &condition->item);
	}
	cause_raise_confidence(condition->cause, confidence);
	cause_add_symptom(condition->cause, symptom);
	/* A mere possibility leaves the symptom to the later steps. */
	if (confidence < CONFIDENCE_LIKELY) {
		symptom->cause = nullptr;
		symptom->has_possible_cause = true;
	}
}

/* The conditions of one host, in the order in which they were added. */
struct condition_list {
	struct condition *first, *last;
};

static void index_conditions(struct diagnosis *diagnosis, struct map *by_host)
{
	FOR_EACH_CONDITION(condition, diagnosis) {
		uintptr_t key = (uintptr_t)condition->item.finding.suspect.host;
		struct condition_list *list =
			diagnosis_add_entry(diagnosis, by_host, &key, sizeof(key), sizeof(*list));

		if (!list)
			return;
		*(list->last ? &list->last->next_of_host : &list->first) = condition;
		list->last = condition;
	}
}

/* After these, no capture has the address to which the peers send. */
static bool removes_address(enum finding_code code)
{
	return code == FINDING_GID_NO_ADDRESS || code == FINDING_GID_NO_NETDEV ||
	       code == FINDING_ADDRESS_REMOVED || code == FINDING_GID_CHANGED ||
	       code == FINDING_DEVICE_MISSING;
}

/* The first such condition of each rail, by the name of the port. */
static void index_removals(struct diagnosis *diagnosis, struct map *by_rail)
{
	FOR_EACH_CONDITION(condition, diagnosis) {
		const struct topology_port *port = condition->item.finding.suspect.port;
		struct condition **first =
			port && removes_address(condition->item.finding.code) ?
				diagnosis_add_entry(diagnosis, by_rail, port->link,
						    strlen(port->link),
						    sizeof(struct condition *)) :
				nullptr;

		if (first && (!*first || (*first)->confidence < condition->confidence))
			*first = condition;
	}
}

/* A peer whose address no capture has may be the port of that rail which has lost its address. */
static void explain_by_removal(struct diagnosis *diagnosis, const struct map *by_rail,
			       struct symptom *symptom)
{
	const struct finding *failure = &symptom->item.finding;
	const char *rail = failure->suspect.port ? failure->suspect.port->link : nullptr;
	struct condition **removal = rail ? map_find(by_rail, rail, strlen(rail)) : nullptr;

	if (!symptom->cause && removal && failure->peer.port && !failure->peer.port->link &&
	    can_cause(*removal, symptom))
		assign_cause(diagnosis, *removal, symptom,
			     get_confidence(*removal, symptom, MATCH_HOST));
}

static void explain_symptom(struct diagnosis *diagnosis, const struct map *by_host,
			    struct symptom *symptom)
{
	const uintptr_t hosts[] = { (uintptr_t)symptom->item.finding.suspect.host,
				    (uintptr_t)symptom->item.finding.peer.host };
	enum confidence best_confidence = CONFIDENCE_NONE;
	enum match best_match = MATCH_NONE;
	struct condition *best = nullptr;

	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		const struct condition_list *list = map_find(by_host, &hosts[i], sizeof(*hosts));

		for (auto condition = list ? list->first : nullptr; condition;
		     condition = condition->next_of_host) {
			enum match match = match_symptom(condition, symptom);
			enum confidence confidence = get_confidence(condition, symptom, match);

			if (!match ||
			    (COMPARE(confidence, best_confidence) ?:
				     COMPARE(match, best_match)	  ?:
				     best ? COMPARE(condition->confidence, best->confidence) :
					    1) <= 0)
				continue;
			best = condition;
			best_match = match;
			best_confidence = confidence;
		}
	}
	if (best)
		assign_cause(diagnosis, best, symptom, best_confidence);
}

/* The peer's address resolves to no port if several have it, so it names a placeholder. */
static void explain_by_duplicates(struct diagnosis *diagnosis)
{
	CLEANUP(map_free) struct map by_address = {};

	FOR_EACH_CONDITION(condition, diagnosis) {
		const struct finding *finding = &condition->item.finding;
		const char *address = finding->code == FINDING_ADDRESS_DUPLICATED ?
					      value_get_entry(&finding->evidence, "value")->text :
					      nullptr;
		struct condition **first =
			address ? diagnosis_add_entry(diagnosis, &by_address, address,
						      strlen(address), sizeof(struct condition *)) :
				  nullptr;

		if (first && (!*first || (condition->cause && !(*first)->cause)))
			*first = condition;
	}
	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		const struct topology_host *peer = symptom->item.finding.peer.host;
		struct condition **duplicate =
			!symptom->cause && peer && peer->peer_only && peer->name ?
				map_find(&by_address, peer->name, strlen(peer->name)) :
				nullptr;

		if (duplicate && can_cause(*duplicate, symptom))
			assign_cause(diagnosis, *duplicate, symptom,
				     get_confidence(*duplicate, symptom, MATCH_HOST));
	}
}

void explain_by_conditions(struct diagnosis *diagnosis)
{
	CLEANUP(map_free) struct map by_host = {}, by_rail = {};

	index_conditions(diagnosis, &by_host);
	/* The consequences come last, since a cause stores only its first items of evidence. */
	for (int consequences = 0; consequences < 2; consequences++)
		FOR_EACH_SYMPTOM(symptom, diagnosis)
			if ((symptom->kind == SYMPTOM_CONSEQUENCE) == consequences)
				explain_symptom(diagnosis, &by_host, symptom);
	explain_by_duplicates(diagnosis);
	index_removals(diagnosis, &by_rail);
	FOR_EACH_SYMPTOM(symptom, diagnosis)
		explain_by_removal(diagnosis, &by_rail, symptom);
}

/* Whether the symptom does not name the host at which its cause may be. */
static bool has_unknown_end(const struct symptom *symptom)
{
	const struct finding *finding = &symptom->item.finding;

	return !finding->suspect.host || (symptom->kind & SYMPTOMS_OF_PATH && !finding->peer.host);
}

void explain_by_remote_conditions(struct diagnosis *diagnosis)
{
	enum symptom_kind tried_kinds = 0;

	/* The first symptom of each kind selects the cause, and the others then follow it. */
	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		struct condition *best = nullptr;

		if (symptom->cause || !has_unknown_end(symptom) || tried_kinds & symptom->kind)
			continue;
		tried_kinds |= symptom->kind;
		FOR_EACH_CONDITION(condition, diagnosis)
			if (can_cause(condition, symptom) &&
			    (!best || condition->confidence > best->confidence))
				best = condition;
		if (best)
			assign_cause(diagnosis, best, symptom,
				     symptom->confidence < CONFIDENCE_LIKELY ?
					     CONFIDENCE_POSSIBLE :
					     confidence_limit(best->confidence, CONFIDENCE_LIKELY));
	}
}

static enum confidence get_unrelated_confidence(const struct diagnosis *diagnosis,
						const struct condition *condition, bool explained)
{
	struct suspect suspect = condition->item.finding.suspect;
	enum usage usage = diagnosis_get_usage(diagnosis, suspect);
	bool is_fault = condition->confidence == CONFIDENCE_PROVED;

	/* Without a job, the question is whether one could run. */
	if (!diagnosis->used.count && !diagnosis->symptoms)
		return suspect.pid ? CONFIDENCE_NONE : condition->alone;
	if (!usage || (explained && !is_fault))
		return is_fault ? confidence_limit(condition->alone, CONFIDENCE_POSSIBLE) :
				  CONFIDENCE_NONE;
	/* Traffic refutes an outage, but not what slows it down. */
	if (usage == USAGE_WORKING && !(condition->explains & SYMPTOM_LOSS))
		return confidence_limit(condition->alone, CONFIDENCE_POSSIBLE);
	return condition->alone;
}

static struct cause **find_cause_slot(struct diagnosis *diagnosis, struct map *by_suspect,
				      struct suspect suspect)
{
	uintptr_t key[] = { (uintptr_t)suspect.host, (uintptr_t)suspect.device,
			    (uintptr_t)suspect.port, suspect.device ? 0 : suspect.pid };

	return diagnosis_add_entry(diagnosis, by_suspect, key, sizeof(key), sizeof(struct cause *));
}

void add_unrelated_conditions(struct diagnosis *diagnosis)
{
	CLEANUP(map_free) struct map by_suspect = {};
	bool explained = false;

	for (size_t i = 0; i < diagnosis_count_causes(diagnosis); i++) {
		struct cause *cause = diagnosis_get_cause(diagnosis, i);
		struct cause **slot =
			find_cause_slot(diagnosis, &by_suspect, cause->finding.suspect);

		if (cause->confidence < CONFIDENCE_LIKELY || !slot)
			continue;
		explained = true;
		*slot = *slot ?: cause;
	}
	FOR_EACH_CONDITION(condition, diagnosis) {
		enum confidence confidence =
			get_unrelated_confidence(diagnosis, condition, explained);
		struct cause **slot =
			find_cause_slot(diagnosis, &by_suspect, condition->item.finding.suspect);

		if (condition->cause && condition->cause->confidence < confidence)
			condition->cause->confidence = confidence;
		if (condition->cause || !confidence || !slot)
			continue;
		if (!*slot || (*slot)->confidence < confidence)
			*slot = diagnosis_add_cause(diagnosis, condition->item.finding, confidence,
						    BASIS_UNRELATED);
		if (*slot)
			cause_add_item(*slot, &condition->item);
	}
}
