// SPDX-License-Identifier: MIT
/* The results that 'rdmatool probe' has recorded in the captures. */
#include "source/fact_types.h"
#include "source/proc/uverbs_fds.h"
#include "views/diagnose/sources.h"
#include "views/probe/survey.h"

static void release_survey(void *survey)
{
	probe_survey_free(survey);
}

static const struct cache_kind survey_kind = { sizeof(struct probe_survey), release_survey };

int collect_probes(struct diagnose *diagnose)
{
	struct probe_survey *survey = cache_get(&diagnose->state, &survey_kind);
	struct host *host = diagnose->host_listing->host;

	return survey ? probe_survey_add_host(survey, host, diagnose->entry) :
			host_fail_no_memory(host);
}

bool is_idle_and_probed(struct host *host)
{
	struct uverbs_fd_list open_fds = {};

	return host_is_replay(host) && host_has_fact(host, FACT(probe_fact, nullptr)) &&
	       !host_read_uverbs_fds(host, &open_fds) && !open_fds.count && !open_fds.incomplete;
}

/* The probe's own localisation names these, since other evidence shows only that packets are lost.
 */
static bool is_condition(const struct probe_row *row)
{
	return row->result == PROBE_MTU || row->result == PROBE_SLOW ||
	       row->cause == PROBE_SOME_FLOWS || row->cause == PROBE_NOT_ARRIVED;
}

static const struct finding *describe_fault(struct diagnosis *diagnosis,
					    const struct probe_run *run,
					    const struct probe_fault *fault,
					    struct findings *findings)
{
	findings->items.length = 0;
	arena_reset(&findings->arena);
	probe_add_finding(run, fault, findings);
	diagnosis->arena.failed |= findings_has_failed(findings);
	return findings_has_failed(findings) ? nullptr : findings_get(findings, 0);
}

static void add_symptom(struct diagnosis *diagnosis, const struct probe_run *run,
			const struct probe_row *row, struct findings *findings)
{
	struct probe_fault fault = probe_get_row_fault(run, row);
	const struct finding *finding = describe_fault(diagnosis, run, &fault, findings);
	enum symptom_kind kind = row->result == PROBE_LOSS ? SYMPTOM_LOSS : SYMPTOM_NO_DELIVERY;

	if (finding)
		diagnosis_add_symptom(
			diagnosis,
			(struct symptom){ { *finding },
					  row->path ? kind : SYMPTOM_SETUP,
					  CONFIDENCE_PROVED,
					  fault.suspect.direction ? LOSS_OUTBOUND : LOSS_UNKNOWN });
}

static void add_rows(struct diagnosis *diagnosis, const struct probe_survey *survey)
{
	bool has_all_captures = survey->reported_count == survey->run->host_count;
	CLEANUP(findings_free) struct findings findings = {};

	for (size_t i = 0; i < BUF_COUNT(&survey->rows, struct probe_row); i++) {
		const struct probe_row *row = &BUF_ITEMS(&survey->rows, struct probe_row)[i];
		bool working = probe_row_is_working(row);

		if (row->port)
			diagnosis_mark_usage(diagnosis, suspect_from_port(row->port->topology),
					     working ? USAGE_WORKING : USAGE_USED);
		if (working) {
			diagnosis_add_working_path(diagnosis, row->path->source->topology,
						   row->path->destination->topology);
			diagnosis->probed_count++;
		} else if (probe_result_is_fault(row->result) && !is_condition(row)) {
			add_symptom(diagnosis, survey->run, row, &findings);
		} else if (row->result == PROBE_UNKNOWN &&
			   (row->cause != PROBE_NOT_FINISHED || has_all_captures)) {
			diagnosis_add_gap(diagnosis, FINDING_GAP_PROBE_UNTESTED, row->host);
		}
	}
	if (!has_all_captures)
		diagnosis_add_gap(diagnosis, FINDING_GAP_PROBE_CAPTURES, nullptr);
}

static void add_condition(struct diagnosis *diagnosis, const struct probe_fault *fault,
			  struct finding finding)
{
	const struct path_suspect *suspect = &fault->suspect;
	bool slow = fault->example->result == PROBE_SLOW;
	enum confidence confidence =
		!slow && !suspect->tied && !suspect->partial && suspect->cleared_peer_count >= 2 ?
			CONFIDENCE_PROVED :
			CONFIDENCE_LIKELY;
	const struct probe_path *path = fault->example->path;
	struct cause *cause;

	if (path && suspect->end.host) {
		diagnosis_add_condition(
			diagnosis,
			(struct condition){
				{ finding },
				SYMPTOM_LOSS |
					(slow ? 0 : SYMPTOM_NO_DELIVERY | SYMPTOM_CONSEQUENCE),
				confidence,
				confidence });
		return;
	}
	/* One of its ports, without a host, stands for a rail. */
	if (path) {
		const struct probe_port *port = fault->example->rail->name == suspect->end.rail ?
							path->source :
							path->destination;

		finding.suspect = (struct suspect){ .device = port->topology->device,
						    .port = port->topology };
	}
	cause = diagnosis_add_cause(diagnosis, finding, confidence, BASIS_PATHS);
	if (cause)
		diagnosis_add_evidence(diagnosis, cause, (struct evidence_item){ finding });
}

int evaluate_probes(struct diagnose *diagnose)
{
	struct probe_survey *survey = cache_get(&diagnose->state, &survey_kind);
	struct diagnosis *diagnosis = &diagnose->diagnosis;
	CLEANUP(findings_free) struct findings findings = {};
	CLEANUP(buf_free) struct buf faults = {};
	struct diag *diag = diagnose->listing->diag;
	int err = survey ? probe_survey_conclude(survey, diag) : diag_no_memory(diag);

	if (err || !survey->run)
		return err;
	add_rows(diagnosis, survey);
	if (probe_locate_faults(survey->run, &survey->rows, &faults))
		return diag_no_memory(diag);
	for (size_t i = 0; i < BUF_COUNT(&faults, struct probe_fault); i++) {
		const struct probe_fault *fault = &BUF_ITEMS(&faults, struct probe_fault)[i];
		const struct finding *finding =
			describe_fault(diagnosis, survey->run, fault, &findings);

		if (finding && is_condition(fault->example))
			add_condition(diagnosis, fault, *finding);
	}
	return 0;
}
