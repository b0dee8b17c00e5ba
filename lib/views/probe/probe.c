// SPDX-License-Identifier: MIT
/* Lists the results of one run, from captures or from the text of a run that has just ended. */
#include "listing/hosts/each_host.h"
#include "views/probe/matrix.h"

static const struct cache_kind survey_kind = { sizeof(struct probe_survey) };

static int add_host(struct listing *listing)
{
	return probe_survey_add_host(cache_get(&listing->state, &survey_kind), listing->host,
				     nullptr);
}

static void clear_survey(struct probe_survey **survey)
{
	if (*survey)
		probe_survey_free(*survey);
}

static int check_fault(struct listing *listing)
{
	const struct probe_listener *listener = listing->results.probe;
	const struct probe_row *item = listing->row.item;

	if (listener && probe_result_is_fault(item->result))
		*listener->fault = true;
	return listener && listener->print_matrix ? ROW_DROP : 0;
}

static void put_missing_port(struct row *row, const struct probe_rail *rail)
{
	row_put(row, "link", value_from_text(rail->name));
	row_put(row, "dev", value_from_text(rail->device_name));
	row_put(row, "ifname", value_from_text(rail->device_name));
	row_put(row, "port", value_from_number(rail->port_number));
}

static int emit_rows(struct listing *listing, const struct buf *rows)
{
	struct row *row = &listing->row;
	bool stopped = false;
	int err = 0;

	for (size_t i = 0; err >= 0 && i < BUF_COUNT(rows, struct probe_row); i++) {
		const struct probe_row *item = &BUF_ITEMS(rows, struct probe_row)[i];

		row->item = item;
		row->device = item->port ? &item->port->topology->device->identity : nullptr;
		row->port = item->port ? item->port->number : 0;
		row->has_port = item->port;
		if (!item->port && item->rail)
			put_missing_port(row, item->rail);
		if (!stopped) {
			err = listing_emit(listing);
			stopped = err;
		} else if (listing->results.probe &&
			   !listing_find_failed_filter(listing, nullptr)) {
			(void)check_fault(listing);
		}
		row_clear(row);
	}
	row->item = nullptr;
	row->device = nullptr;
	return err;
}

static void report_gaps(struct listing *listing, const struct probe_survey *survey)
{
	const struct probe_run *run = survey->run;
	size_t untested_count = 0, unknown_count = 0;

	for (size_t i = 0; i < BUF_COUNT(&survey->rows, struct probe_row); i++) {
		const struct probe_row *item = &BUF_ITEMS(&survey->rows, struct probe_row)[i];

		untested_count += item->cause == PROBE_NO_PEER;
		unknown_count += item->result == PROBE_UNKNOWN && item->cause != PROBE_NO_PEER;
	}
	if (untested_count)
		diag_report(
			listing->diag, DIAG_INCOMPLETE,
			"%zu port%s no peer that is known to be reachable; run 'rdmatool probe DIRECTORY/' on several hosts",
			untested_count, untested_count == 1 ? " has" : "s have");
	if (unknown_count)
		diag_report(listing->diag, DIAG_INCOMPLETE, "%zu result%s unknown", unknown_count,
			    unknown_count == 1 ? " is" : "s are");
	if (listing->hosts->several && survey->reported_count < run->host_count)
		diag_report(listing->diag, DIAG_INCOMPLETE,
			    "the captures have the results of only %u of the run's %u hosts",
			    survey->reported_count, run->host_count);
}

static int print_matrix(struct listing *listing, const struct probe_survey *survey)
{
	const struct probe_listener *listener = listing->results.probe;
	CLEANUP(arena_free) struct arena arena = {};
	struct probe_matrix matrix;

	if (!listener || !listener->print_matrix)
		return 0;
	if (probe_build_matrix(survey, &arena, &matrix))
		return diag_no_memory(listing->diag);
	return listener->print_matrix(&matrix, listener->data);
}

static int list_probes(struct listing *listing)
{
	CLEANUP(clear_survey)
	struct probe_survey *survey = cache_get(&listing->state, &survey_kind);
	const char *text = listing_get_argument(listing, PROBE_RESULTS);
	int err;

	if (!survey)
		return diag_no_memory(listing->diag);
	err = text ? probe_survey_add_text(survey, text, listing->diag) :
		     listing_each_host_unfiltered(listing, add_host);
	err = err ?: probe_survey_conclude(survey, listing->diag);
	if (err)
		return err;
	if (!survey->run) {
		diag_report(
			listing->diag, DIAG_INCOMPLETE,
			"there are no probe results; 'rdmatool probe DIRECTORY/' records them in captures");
		return 0;
	}
	report_gaps(listing, survey);
	return emit_rows(listing, &survey->rows) ?: print_matrix(listing, survey);
}

const struct object probe_object = {
	.name = "probe",
	.help = "Send packets between ports, and show which paths carry them",
	.fields = probe_fields,
	.list = list_probes,
	.finish = check_fault,
	PARAMETERS({ PROBE_RESULTS }),
	.host_independent = true,
};
