// SPDX-License-Identifier: MIT
/* Runs doctor's checks and the other sources in one pass over the hosts, and lists the causes. */
#include "listing/hosts/host_list.h"
#include "listing/query/query.h"
#include "views/conn/sample.h"
#include "views/diagnose/fields.h"
#include "views/doctor/jobs.h"
#include "views/port_network.h"

static int collect_qps(struct diagnose *diagnose)
{
	return conn_sample_host(diagnose->entry, diagnose->host_listing);
}

static int evaluate_qps(struct diagnose *diagnose)
{
	diagnosis_add_connections(&diagnose->diagnosis);
	return 0;
}

/* clang-format off */
/* Of two conditions that explain a symptom equally well, the earlier source's is the cause. */
static const struct evidence_source diagnose_sources[] = {
	{ collect_fleet, evaluate_fleet },
	{ collect_kernel_log, evaluate_monitor_events },
	{ .collect = collect_cgroups },
	{ .evaluate = evaluate_logs },
	{ collect_nvme, evaluate_nvme },
	{ collect_probes, evaluate_probes },
	{ collect_rejections, evaluate_rejections },
	{ collect_qps, evaluate_qps },
	{ .collect = collect_datagrams },
	{ collect_fabric, .refine = refine_by_fabric },
};
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_SOURCE(source)              \
	for (auto source = diagnose_sources; \
	     source < diagnose_sources + ARRAY_SIZE(diagnose_sources); source++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A log can show that the job has what doctor finds for the shell that made the capture. */
static bool is_only_of_shell(const struct diagnose *diagnose, const struct listed_finding *row)
{
	if (row->finding.code == FINDING_JOB_MIXES_LINK_LAYERS && diagnose->logs &&
	    diagnose->logs->contexts.mixes_link_layers)
		return false;
	return row->check->check_process && !row->pid;
}

/* Empties the rows of @doctor, so that memory does not grow with those that are OK. */
static void move_findings(struct diagnose *diagnose, struct doctor *doctor, bool stale)
{
	const struct listed_finding *rows = BUF_ITEMS(&doctor->rows, struct listed_finding);

	for (size_t i = 0; !stale && i < BUF_COUNT(&doctor->rows, struct listed_finding); i++) {
		struct finding finding = rows[i].finding;

		finding.suspect.pid = rows[i].pid;
		if (finding.severity != SEVERITY_OK)
			diagnosis_add_finding(&diagnose->diagnosis, &finding,
					      is_only_of_shell(diagnose, &rows[i]));
	}
	doctor->rows.length = 0;
	if (!doctor->findings.arena.failed)
		arena_reset(&doctor->findings.arena);
}

static void record_capture_path(struct diagnose *diagnose, const struct host *host)
{
	const char **path =
		diagnosis_add_entry(&diagnose->diagnosis, &diagnose->capture_paths,
				    &diagnose->entry->index, sizeof(uint32_t), sizeof(*path));

	if (path && host_is_replay(host))
		*path = arena_string(&diagnose->diagnosis.arena, host->capture_path);
}

static int visit_host(struct doctor *doctor, void *data)
{
	struct diagnose *diagnose = data;
	struct host *host = doctor->host;
	bool stale = doctor->entry->stale;
	int err;

	diagnose->diagnosis.topology = &doctor->topology;
	diagnose->host_listing = doctor->listing;
	diagnose->entry = doctor->entry;
	record_capture_path(diagnose, host);
	move_findings(diagnose, doctor, stale);
	if (stale) {
		diagnosis_add_gap(&diagnose->diagnosis, FINDING_GAP_STALE, doctor->entry);
		return doctor->has_devices ? collect_qps(diagnose) ?: collect_fabric(diagnose) : 0;
	}
	if (!doctor->has_devices)
		return 0;
	if (!doctor_has_query(doctor) && !is_idle_and_probed(host))
		diagnosis_add_gap(&diagnose->diagnosis, FINDING_GAP_QUERY, doctor->entry);
	err = port_network_load(doctor->entry, host);
	FOR_EACH_SOURCE(source)
		if (!err && source->collect)
			err = host_tolerate(host, source->collect(diagnose));
	return err;
}

static int emit_causes(struct diagnose *diagnose)
{
	struct row *row = &diagnose->listing->row;
	int err = 0;

	for (size_t i = 0; !err && i < diagnosis_count_causes(&diagnose->diagnosis); i++) {
		struct listed_cause listed = { diagnose,
					       diagnosis_get_cause(&diagnose->diagnosis, i),
					       i + 1 };
		const struct suspect *suspect = &listed.cause->finding.suspect;
		bool has_device = suspect->device && suspect->device->identity.name;

		row->item = &listed;
		row->device = has_device ? &suspect->device->identity : nullptr;
		row->has_port = has_device && suspect->port;
		row->port = row->has_port ? suspect->port->number : 0;
		err = listing_emit(diagnose->listing);
	}
	return err;
}

static int conclude(struct topology *topology, void *data)
{
	struct diagnose *diagnose = data;
	struct diagnosis *diagnosis = &diagnose->diagnosis;
	struct diagnose_request *request = diagnose->listing->results.diagnose;
	struct diag *diag = diagnose->listing->diag;
	int err = conn_pair_ends(topology) ? diag_no_memory(diag) : 0;

	diagnosis->topology = topology;
	if (!topology->hosts)
		diagnosis_add_gap(diagnosis, FINDING_GAP_CAPTURES, nullptr);
	if (diag->missing != diagnose->missing_count)
		diagnosis_add_gap(diagnosis, FINDING_GAP_UNREADABLE, nullptr);
	FOR_EACH_SOURCE(source)
		err = err || !source->evaluate ? err : source->evaluate(diagnose);
	if (!err)
		diagnosis_find_causes(diagnosis);
	FOR_EACH_SOURCE(source)
		err = err || !source->refine ? err : source->refine(diagnose);
	if (err || diagnosis_conclude(diagnosis))
		return err ?: diag_no_memory(diag);
	if (request) {
		request->fault = diagnosis->outcome == OUTCOME_FAULT;
		request->inconclusive = diagnosis->outcome == OUTCOME_INCONCLUSIVE;
	}
	return emit_causes(diagnose);
}

static int ignore_row(struct row *row, void *data)
{
	return 0;
}

/* The source of the QPs replaces the checks that would query them again. */
static int examine_hosts(struct diagnose *diagnose)
{
	struct doctor_listener listener = { visit_host, conclude, diagnose };
	struct query *query;
	int err = query_new(&query, diagnose->listing->host, &doctor_object);

	if (!err) {
		query_set_results(query, (struct view_results){ .doctor_listener = &listener });
		err = query_where(query, "check", "^qp-stuck,qp-mtu,qp-errors,qp-disconnected");
	}
	if (!err && !host_is_replay(diagnose->listing->host))
		err = query_set(query, DOCTOR_QUERY, "");
	err = err ?: query_each(query, ignore_row, nullptr);
	query_free(query);
	return err;
}

static int list_causes(struct listing *listing)
{
	struct diagnose diagnose = { listing, .missing_count = listing->diag->missing };
	struct topology empty = {};
	int err;

	if (listing->results.diagnose)
		diagnose.logs = listing->results.diagnose->logs;
	if (diagnose.logs)
		diagnose.missing_count = diagnose.logs->missing_count;
	err = HOST_COUNT(listing->hosts) ? examine_hosts(&diagnose) : conclude(&empty, &diagnose);
	caches_clear(&diagnose.state);
	map_free(&diagnose.capture_paths);
	map_free(&diagnose.host_names);
	diagnosis_free(&diagnose.diagnosis);
	topology_free(&empty);
	return err;
}

const struct object diagnose_object = {
	.name = "diagnose",
	.help = "Why a job hangs or fails: the broken host, link or setting",
	.fields = diagnose_fields,
	.list = list_causes,
	.host_independent = true,
};
