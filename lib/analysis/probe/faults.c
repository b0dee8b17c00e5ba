// SPDX-License-Identifier: MIT
/* Passes the rows of a run to paths_localize(), and describes each suspect. */
#include "analysis/probe/classify.h"

/* A path that lost more is below the threshold for a fault, but clears nothing either. */
static constexpr uint32_t WORKING_LOSS_MAX = 2;

/* A majority vote in one pass. */
struct fault_vote {
	const struct probe_row *leader;
	size_t margin;
};

static struct path_end get_path_end(const struct probe_run *run, const struct probe_port *port)
{
	return (struct path_end){ port->host->topology, port->topology,
				  run->rails[port->rail_index].name };
}

bool probe_row_is_working(const struct probe_row *row)
{
	return (row->result == PROBE_OK || row->result == PROBE_SLOW) &&
	       !row->path->source->shares_loss[0] && !row->path->destination->shares_loss[1] &&
	       probe_count_sent(row->path) <= probe_count_received(row->path) + WORKING_LOSS_MAX;
}

/* A lookup and a connection need a response, so either direction may have failed. */
static bool has_direction(const struct probe_row *row)
{
	return row->cause != PROBE_NEIGHBOUR_FAILED && row->cause != PROBE_CONNECT_FAILED;
}

struct probe_fault probe_get_row_fault(const struct probe_run *run, const struct probe_row *row)
{
	const struct probe_path *path = row->path;

	if (!path)
		return (struct probe_fault){ { row->rail ? PATH_SUSPECT_PORT : PATH_SUSPECT_HOST,
					       { row->host,
						 row->port ? row->port->topology : nullptr,
						 row->rail ? row->rail->name : nullptr } },
					     row };
	return (struct probe_fault){ { PATH_SUSPECT_PATH, get_path_end(run, path->source),
				       get_path_end(run, path->destination),
				       has_direction(row) ? PATH_OUTBOUND : PATH_DIRECTION_UNKNOWN,
				       .path_count = 1 },
				     row,
				     probe_count_sent(path),
				     probe_count_received(path) };
}

/* Rates and deliveries are localised apart: an unmeasured path does not clear a slow port. */
static bool observe_row(const struct probe_run *run, const struct probe_row *row, bool rates,
			struct path_observation *observation)
{
	const struct probe_path *path = row->path;
	bool delivered = row->result == PROBE_OK || row->result == PROBE_SLOW;

	if (!path || row->result == PROBE_ISOLATED || row->result == PROBE_UNKNOWN)
		return false;
	*observation = (struct path_observation){
		get_path_end(run, path->source),
		get_path_end(run, path->destination),
		.failed = rates ? row->result == PROBE_SLOW : !delivered,
		.directed = has_direction(row),
	};
	if (rates)
		return delivered && path->records & RECORD_RATE;
	return !delivered || probe_row_is_working(row);
}

static void add_vote(struct fault_vote *vote, const struct probe_row *row)
{
	if (!vote->margin)
		vote->leader = row;
	if (vote->leader->result == row->result && vote->leader->cause == row->cause)
		vote->margin++;
	else
		vote->margin--;
}

static int locate_path_faults(const struct probe_run *run, const struct buf *rows, bool rates,
			      struct buf *faults)
{
	const struct probe_row *first = BUF_ITEMS(rows, struct probe_row);
	size_t row_count = BUF_COUNT(rows, struct probe_row), suspect_count;
	CLEANUP(buf_free) struct buf observations = {}, suspects = {};
	size_t fault_count = BUF_COUNT(faults, struct probe_fault);
	struct path_observation observation;

	for (size_t i = 0; i < row_count; i++)
		if (observe_row(run, &first[i], rates, &observation))
			buf_add(&observations, &observation, sizeof(observation));
	if (observations.failed ||
	    paths_localize(BUF_ITEMS(&observations, struct path_observation),
			   BUF_COUNT(&observations, struct path_observation), &suspects))
		return -ENOMEM;
	suspect_count = BUF_COUNT(&suspects, struct path_suspect);
	for (size_t i = 0; i < suspect_count; i++)
		buf_add(faults,
			&(struct probe_fault){ BUF_ITEMS(&suspects, struct path_suspect)[i] },
			sizeof(struct probe_fault));

	CLEANUP(arena_free) struct arena arena = {};
	struct fault_vote *votes = arena_alloc(&arena, (suspect_count + 1) * sizeof(*votes));
	if (!votes || faults->failed)
		return -ENOMEM;
	for (size_t i = 0, position = 0; suspect_count && i < row_count; i++) {
		if (!observe_row(run, &first[i], rates, &observation))
			continue;
		observation = BUF_ITEMS(&observations, struct path_observation)[position++];
		if (!observation.failed)
			continue;

		struct probe_fault *fault = BUF_ITEMS(faults, struct probe_fault) + fault_count +
					    observation.suspect_index;

		add_vote(&votes[observation.suspect_index], &first[i]);
		fault->example = votes[observation.suspect_index].leader;
		fault->sent_count += probe_count_sent(first[i].path);
		fault->received_count += probe_count_received(first[i].path);
	}
	return 0;
}

int probe_locate_faults(const struct probe_run *run, const struct buf *rows, struct buf *faults)
{
	for (size_t i = 0; i < BUF_COUNT(rows, struct probe_row); i++) {
		const struct probe_row *row = &BUF_ITEMS(rows, struct probe_row)[i];
		struct probe_fault fault = probe_get_row_fault(run, row);

		if (!row->path && probe_result_is_fault(row->result))
			buf_add(faults, &fault, sizeof(fault));
	}
	return locate_path_faults(run, rows, false, faults) ?:
		       locate_path_faults(run, rows, true, faults);
}

static enum finding_code get_finding_code(const struct probe_row *row)
{
	switch (row->cause) {
	case PROBE_NOT_ARRIVED:
		return FINDING_PROBE_HOST_ABSENT;
	case PROBE_NOT_FINISHED:
		return FINDING_PROBE_HOST_LOST;
	case PROBE_NO_PORT:
		return FINDING_PROBE_PORT_MISSING;
	case PROBE_PORT_DOWN:
	case PROBE_NO_ADDRESS:
		return FINDING_PROBE_PORT_UNUSABLE;
	case PROBE_NEIGHBOUR_FAILED:
		return FINDING_PROBE_NEIGHBOUR_FAILED;
	case PROBE_NO_ROUTE:
	case PROBE_OTHER_NETWORK:
		return FINDING_PROBE_OTHER_NETWORK;
	case PROBE_SOME_FLOWS:
		return FINDING_PROBE_FLOW_LOSS;
	default:
		return row->result == PROBE_SLOW ? FINDING_PROBE_SLOW :
		       row->result == PROBE_LOSS ? FINDING_PROBE_LOSS :
		       row->result == PROBE_MTU	 ? FINDING_PROBE_MTU :
						   FINDING_PROBE_UNREACHABLE;
	}
}

static struct suspect suspect_from_path_end(struct path_end end)
{
	return end.port ? suspect_from_port(end.port) : suspect_from_host(end.host);
}

static const char *name_path_end(struct arena *arena, struct path_end end)
{
	if (!end.host)
		return end.rail ? arena_printf(arena, "rail %s", end.rail) : nullptr;
	return end.port ? arena_printf(arena, "%s %s", end.host->name, end.port->link) :
			  end.host->name;
}

void probe_add_finding(const struct probe_run *run, const struct probe_fault *fault,
		       struct findings *findings)
{
	const struct path_suspect *suspect = &fault->suspect;
	const struct probe_path *path = fault->example->path ?: &(struct probe_path){};
	enum path_direction direction = suspect->direction ?: PATH_BIDIRECTIONAL;
	bool is_path = suspect->kind == PATH_SUSPECT_PATH;
	CLEANUP(arena_free) struct arena names = {};

	findings_add(
		findings, get_finding_code(fault->example), suspect_from_path_end(suspect->end),
		EVIDENCE(
			{ "end", value_from_text(name_path_end(&names, suspect->end)) },
			{ "peer-end", value_from_text(name_path_end(&names, suspect->peer)) },
			{ "rail", value_from_text(suspect->end.rail) },
			{ "alternative-rail", value_from_text(suspect->alternative_rail) },
			/* From, to, to and from, or between. */
			{ "direction",
			  value_from_number(direction - 1 + (is_path && direction > 1)) },
			{ "peer-direction", value_if(is_path, value_from_number(direction > 1)) },
			{ "cause", value_if(fault->example->cause,
					    value_from_enum(fault->example->cause, probe_causes)) },
			{ "paths", value_from_number(suspect->path_count) },
			{ "sent", value_from_number(fault->sent_count) },
			{ "received", value_from_number(fault->received_count) },
			{ "size", value_from_number(path->full_size) },
			{ "largest", value_from_number(path->largest_size) },
			{ "flows", value_from_number(path->flow_count) },
			{ "rate", value_from_number(path->rate / 1000) },
			{ "reference-rate", value_from_number(path->reference_rate / 1000) },
			{ "arrived", value_from_number(run->host_count) },
			{ "expected", value_from_number(run->expected_host_count) }),
		suspect_from_path_end(suspect->peer));
	findings->arena.failed |= names.failed;
}
