// SPDX-License-Identifier: MIT
/* Runs the steps from causes to consequences, ranks the causes, and decides the outcome. */
#include "analysis/diagnosis/internal.h"
#include "base/cleanup.h"
#include "base/fold.h"

static int compare_causes(const void *first, const void *second)
{
	const struct cause *a = *(struct cause *const *)first, *b = *(struct cause *const *)second;

	return COMPARE(b->confidence, a->confidence)		   ?:
		       COMPARE(a->basis, b->basis)		   ?:
		       COMPARE(b->symptom_count, a->symptom_count) ?:
		       COMPARE(a->sequence, b->sequence);
}

/* nullptr if there is none. */
static struct cause *find_best_cause(const struct diagnosis *diagnosis)
{
	struct cause *best = nullptr;

	for (size_t i = 0; i < diagnosis_count_causes(diagnosis); i++) {
		struct cause *cause = diagnosis_get_cause(diagnosis, i);

		if (!best || compare_causes(&cause, &best) < 0)
			best = cause;
	}
	return best;
}

static bool is_established(const struct cause *cause)
{
	return cause && cause->confidence >= CONFIDENCE_LIKELY;
}

/* Whether @symptom may follow from @cause, although nothing links the two. */
static bool may_follow(const struct symptom *symptom, const struct cause *cause)
{
	const struct topology_port *port = symptom->item.finding.suspect.port;
	const struct topology_port *ends[] = { cause->finding.suspect.port,
					       cause->finding.peer.port };

	if (!(symptom->kind & SYMPTOM_NO_DELIVERY))
		return symptom->kind & SYMPTOMS_OF_PATH || symptom->confidence < CONFIDENCE_LIKELY;
	/* A timeout in a log may be on any rail, but one that a capture shows is on its own. */
	if (symptom->past || !port || !ends[0])
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (ends[i] && (!ends[i]->link || !strcmp(ends[i]->link, port->link)))
			return true;
	return false;
}

/* A timeout that names no peer confirms the paths that other evidence shows to have failed. */
static void confirm_paths(struct diagnosis *diagnosis)
{
	struct cause *best = find_best_cause(diagnosis);

	if (!best || !best->from_paths || !(best->symptom_kinds & SYMPTOM_NO_DELIVERY))
		return;
	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		if (symptom->cause || !(symptom->kind & SYMPTOM_NO_DELIVERY) ||
		    !may_follow(symptom, best))
			continue;
		cause_raise_confidence(best, CONFIDENCE_LIKELY);
		cause_add_symptom(best, symptom);
	}
}

/* A logged error has passed if its process, or the port that it was about, has working traffic. */
static bool has_passed(const struct diagnosis *diagnosis, const struct symptom *symptom)
{
	struct suspect suspect = symptom->item.finding.suspect;

	return symptom->past && diagnosis_get_usage(diagnosis, suspect) == USAGE_WORKING &&
	       (suspect.pid || symptom->circumstantial ||
		symptom->kind & (SYMPTOM_NO_DELIVERY | SYMPTOM_ADAPTER));
}

/* A process that fails by itself becomes unreachable, so its error precedes the paths to it. */
static enum cause_basis choose_basis(const struct symptom *symptom, const struct cause *best)
{
	const struct topology_host *host = symptom->item.finding.suspect.host;

	if (symptom->kind & SYMPTOMS_OF_PATH ||
	    (is_established(best) && host != best->finding.suspect.host &&
	     host != best->finding.peer.host))
		return BASIS_SYMPTOM;
	return BASIS_LOCAL_ERROR;
}

/* Symptoms with one code share a cause, whose suspect is the first of them. */
static void promote_symptom(struct diagnosis *diagnosis, struct map *by_code,
			    struct symptom *symptom, enum cause_basis basis)
{
	struct finding finding = symptom->item.finding;
	enum confidence confidence = confidence_limit(
		symptom->confidence,
		has_passed(diagnosis, symptom) ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY);
	const unsigned int key[] = { symptom->cause_code ?: finding.code, confidence };
	struct cause **cause =
		diagnosis_add_entry(diagnosis, by_code, key, sizeof(key), sizeof(struct cause *));

	finding.code = key[0];
	/* These are the doing of the remote end. */
	if (symptom->kind & (SYMPTOM_NO_RECEIVE | SYMPTOM_REJECTED) && finding.peer.host)
		finding.peer = MOVE(finding.suspect, finding.peer);
	if (cause && !*cause)
		*cause = diagnosis_add_cause(diagnosis, finding, confidence, basis);
	if (cause && *cause)
		cause_add_symptom(*cause, symptom);
}

/*
 * An unexplained symptom of @kinds is a cause itself, unless it may follow from a cause that
 * is established. It is then evidence of that one.
 */
static void promote_symptoms(struct diagnosis *diagnosis, enum symptom_kind kinds)
{
	CLEANUP(map_free) struct map by_code = {};
	struct cause *best = find_best_cause(diagnosis);

	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		if (symptom->cause || !(symptom->kind & kinds))
			continue;
		if (is_established(best) && may_follow(symptom, best))
			cause_add_symptom(best, symptom);
		else
			promote_symptom(diagnosis, &by_code, symptom, choose_basis(symptom, best));
	}
}

/* A setting that might explain a symptom is of no interest once another is known to. */
static void drop_superseded(struct diagnosis *diagnosis)
{
	const struct cause *best = find_best_cause(diagnosis);
	struct cause **causes = BUF_ITEMS(&diagnosis->causes, struct cause *);
	size_t count = 0;

	if (!is_established(best) || best->basis > BASIS_CONDITION)
		return;
	for (size_t i = 0; i < diagnosis_count_causes(diagnosis); i++)
		if (is_established(causes[i]) || causes[i]->basis == BASIS_UNRELATED)
			causes[count++] = causes[i];
	diagnosis->causes.length = count * sizeof(struct cause *);
}

void diagnosis_find_causes(struct diagnosis *diagnosis)
{
	FOR_EACH_SYMPTOM(symptom, diagnosis) {
		diagnosis_mark_usage(diagnosis, symptom->item.finding.suspect, USAGE_USED);
		diagnosis_mark_usage(diagnosis, symptom->item.finding.peer, USAGE_USED);
	}
	explain_by_conditions(diagnosis);
	explain_by_misfits(diagnosis);
	explain_by_paths(diagnosis);
	confirm_paths(diagnosis);
	if (!is_established(find_best_cause(diagnosis)))
		explain_by_remote_conditions(diagnosis);
	explain_by_preceding_errors(diagnosis);
	promote_symptoms(diagnosis, ~SYMPTOMS_OF_PATH);
	promote_symptoms(diagnosis, SYMPTOMS_OF_PATH & ~SYMPTOM_CONSEQUENCE);
	add_unrelated_conditions(diagnosis);
	promote_symptoms(diagnosis, SYMPTOM_CONSEQUENCE);
	drop_superseded(diagnosis);
}

/* Returns the first gap that rules out OUTCOME_WORKING, or nullptr. */
static const struct finding *list_gaps(struct diagnosis *diagnosis)
{
	CLEANUP(buf_free) struct buf text = {};

	for (unsigned int code = 0; code < FINDING_CODE_COUNT; code++) {
		const struct buf *names = map_find(&diagnosis->gaps, &(struct gap_key){ code },
						   sizeof(struct gap_key));

		if (!names)
			continue;
		text.length = 0;
		fold_names(&text, BUF_ITEMS(names, const char *), BUF_COUNT(names, const char *));
		findings_add(
			&diagnosis->unexamined, code, {},
			EVIDENCE({ "hosts", value_if(names->length,
						     value_from_text(buf_get_string(&text))) }));
	}
	diagnosis->arena.failed |= text.failed;
	for (size_t i = 0; i < findings_count(&diagnosis->unexamined); i++)
		if (findings_get(&diagnosis->unexamined, i)->severity == SEVERITY_WARNING)
			return findings_get(&diagnosis->unexamined, i);
	return nullptr;
}

/* The only row, if there is no cause. The gap that prevents a verdict has the next command. */
static struct cause *add_outcome(struct diagnosis *diagnosis, const struct finding *gap)
{
	struct finding finding = {
		diagnosis->moving_count || diagnosis->probed_count ? FINDING_RDMA_WORKING :
								     FINDING_RDMA_AT_REST,
		.evidence = EVIDENCE({ "moving", value_from_number(diagnosis->moving_count) },
				     { "resting", value_from_number(diagnosis->resting_count) },
				     { "probed", value_from_number(diagnosis->probed_count) }),
	};
	struct cause *row = diagnosis_add_cause(diagnosis, gap ? *gap : finding, CONFIDENCE_NONE,
						BASIS_UNRELATED);

	finding.code = FINDING_CONNECTION_TOTALS;
	if (row && (diagnosis->moving_count || diagnosis->resting_count))
		diagnosis_add_evidence(diagnosis, row, (struct evidence_item){ finding });
	finding.code = FINDING_PROBE_TOTALS;
	if (row && diagnosis->probed_count)
		diagnosis_add_evidence(diagnosis, row, (struct evidence_item){ finding });
	return row;
}

/* Whether nothing fails, and each cause is at an unused port of a host whose connections advance.
 */
static bool are_causes_unused(const struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < diagnosis_count_causes(diagnosis); i++) {
		const struct cause *cause = diagnosis_get_cause(diagnosis, i);
		struct suspect suspect = cause->finding.suspect;

		if (is_established(cause) || cause->basis != BASIS_UNRELATED || !suspect.port ||
		    diagnosis_get_usage(diagnosis, suspect) != USAGE_NONE ||
		    diagnosis_get_usage(diagnosis, suspect_from_host(suspect.host)) !=
			    USAGE_WORKING)
			return false;
	}
	return !diagnosis->symptoms;
}

/* The causes become evidence of the row that states the outcome. */
static void replace_causes(struct diagnosis *diagnosis)
{
	CLEANUP(buf_free) struct buf causes = MOVE(diagnosis->causes, (struct buf){});
	struct cause *row = add_outcome(diagnosis, nullptr);

	diagnosis->arena.failed |= causes.failed;
	for (size_t i = 0; row && i < BUF_COUNT(&causes, struct cause *); i++)
		diagnosis_add_evidence(
			diagnosis, row,
			(struct evidence_item){ BUF_ITEMS(&causes, struct cause *)[i]->finding });
}

int diagnosis_conclude(struct diagnosis *diagnosis)
{
	const struct cause *best = find_best_cause(diagnosis);
	const struct finding *gap;

	if (!is_established(best) && !diagnosis->moving_count && !diagnosis->resting_count &&
	    !diagnosis->probed_count)
		diagnosis_add_gap(diagnosis, FINDING_GAP_NO_TRAFFIC, nullptr);
	gap = list_gaps(diagnosis);
	if (!best) {
		add_outcome(diagnosis, gap);
	} else if (!gap && are_causes_unused(diagnosis)) {
		replace_causes(diagnosis);
		best = nullptr;
	} else {
		qsort(diagnosis->causes.data, diagnosis_count_causes(diagnosis),
		      sizeof(struct cause *), compare_causes);
	}
	if (is_established(best))
		diagnosis->outcome = OUTCOME_FAULT;
	else
		diagnosis->outcome = best || gap ? OUTCOME_INCONCLUSIVE : OUTCOME_WORKING;
	return diagnosis->arena.failed || diagnosis->causes.failed ||
			       diagnosis->working_paths.failed ||
			       findings_has_failed(&diagnosis->unexamined) ?
		       -ENOMEM :
		       0;
}
