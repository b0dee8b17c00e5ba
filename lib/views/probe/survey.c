// SPDX-License-Identifier: MIT
#include "views/probe/survey.h"

#include "base/clock.h"
#include "listing/hosts/host_list.h"
#include "source/fact_types.h"
#include "views/probe/records.h"

#define PATH_INDEXES "<number> <number> <number> <number>"
static constexpr uint64_t LATE_ARRIVAL_MAX = 3600 * SECOND;

const struct fact_type probe_fact = {
	.key = "probe",
	.lines = "run <number> <number> <number> <number>\n"
		 "rail <number> <number> <number> <name>\n"
		 "<reported|lost> <number>\n"
		 "host <number> <host>\n"
		 "absent <host>\n"
		 "port <number> <number> <number> <number> <number> <number> <name>\n"
		 "lid <number> <number> <lid>\n"
		 "sent " PATH_INDEXES " <number> <number> <number> <number> <number> <number>\n"
		 "received " PATH_INDEXES " <number> <number> <number> <number>\n"
		 "rate " PATH_INDEXES " <number> <number>",
	.produce = produce_bytes,
};

static int merge_text(struct probe_survey *survey, const char *text, struct probe_host **reporter,
		      struct diag *diag)
{
	struct probe_run *run;
	uint64_t id;

	if (!probe_peek_run_id(text, &id))
		return diag_fail(diag, -EINVAL, "line 1 is malformed");
	run = map_add(&survey->runs, &id, sizeof(id), sizeof(*run), nullptr);
	return run ? probe_parse_records(run, text, RECORDS_OF_FACT, reporter, diag) :
		     diag_no_memory(diag);
}

int probe_survey_add_text(struct probe_survey *survey, const char *text, struct diag *diag)
{
	return merge_text(survey, text, nullptr, diag);
}

int probe_survey_add_host(struct probe_survey *survey, struct host *host,
			  struct topology_host *entry)
{
	CLEANUP(buf_free) struct buf text = {};
	CLEANUP(probe_run_free) struct probe_run trial = {};
	struct probe_host *reporter = nullptr;
	int err;

	if (!host_is_replay(host) || !host_has_fact(host, FACT(probe_fact, nullptr)))
		return 0;
	/* The trial prevents a malformed fact from leaving some of its lines in the survey. */
	err = host_read_fact(host, FACT(probe_fact, nullptr), &text) ?:
		      probe_parse_records(&trial, text.data, RECORDS_OF_FACT, nullptr, host->diag) ?:
		      merge_text(survey, text.data, &reporter, host->diag);
	if (err)
		return diag_wrap(host->diag, err == -EINVAL ? -EBADMSG : err,
				 "the fact 'probe': %s", host->diag->error);
	if (!reporter)
		return 0;
	reporter->topology = entry;
	reporter->name = arena_string(&survey->runs.arena, host_get_name(host) ?: reporter->name);
	return reporter->name ? 0 : host_fail_no_memory(host);
}

static uint32_t count_reporters(const struct probe_run *run)
{
	uint32_t reporter_count = 0;

	FOR_EACH_PROBE_HOST(host, run)
		reporter_count += !!(host->records & RECORD_REPORTED);
	return reporter_count;
}

/* Hosts that arrive after a run has started without them make a later run of their own. */
static bool is_remainder(const struct probe_run *late, const struct probe_run *run)
{
	return late->time - run->time <= LATE_ARRIVAL_MAX &&
	       late->expected_host_count == run->expected_host_count &&
	       late->host_count <= run->host_count &&
	       late->host_count + run->host_count <= run->expected_host_count &&
	       count_reporters(run) == run->host_count;
}

static struct probe_run *select_run(const struct probe_survey *survey)
{
	struct probe_run *latest = nullptr, *selected, *run;

	for (size_t cursor = 0; (run = map_next(&survey->runs, &cursor));)
		if (run->hosts && (!latest || run->time > latest->time))
			latest = run;
	selected = latest;
	for (size_t cursor = 0; latest && (run = map_next(&survey->runs, &cursor));)
		if (run != latest && is_remainder(latest, run) &&
		    run->host_count >= selected->host_count)
			selected = run;
	return selected;
}

int probe_survey_conclude(struct probe_survey *survey, struct diag *diag)
{
	const struct probe_run *other;

	survey->run = select_run(survey);
	if (!survey->run)
		return 0;
	survey->reported_count = count_reporters(survey->run);
	for (size_t cursor = 0; (other = map_next(&survey->runs, &cursor));)
		survey->ignored_count += other == survey->run ? 0 : count_reporters(other);
	if (survey->ignored_count)
		diag_report(
			diag, DIAG_WARNING,
			"the probe results of %u capture%s are from another run, and are ignored",
			survey->ignored_count, survey->ignored_count == 1 ? "" : "s");
	if (probe_build_topology(survey->run) || probe_classify_run(survey->run, &survey->rows))
		return diag_no_memory(diag);
	return 0;
}

void probe_survey_free(struct probe_survey *survey)
{
	struct probe_run *run;

	for (size_t cursor = 0; (run = map_next(&survey->runs, &cursor));)
		probe_run_free(run);
	map_free(&survey->runs);
	buf_free(&survey->rows);
	*survey = (struct probe_survey){};
}
