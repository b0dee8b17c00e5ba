// SPDX-License-Identifier: MIT
/* Chooses and records the paths of 'capture --fabric', and reads them back. */
#include "analysis/connections/classify.h"
#include "base/clock.h"
#include "base/number.h"
#include "host/text_fact.h"
#include "listing/query/for_each_row.h"
#include "source/fact_types.h"
#include "views/conn/conn.h"
#include "views/fabric/internal.h"
#include "views/probe/survey.h"

/* For each port. With the hop limit, these bound the MADs of a capture. */
static constexpr size_t WORKING_PATHS_MAX = 4;
static constexpr size_t FAILING_PATHS_MAX = 8;

/* LIDs are unique and dense, so they spread the hosts that start together evenly over 4 seconds. */
static constexpr uint64_t START_SLOT_COUNT = 1024;
static constexpr uint64_t START_SLOT_DURATION = 4 * MILLISECOND;
static constexpr uint64_t WINDOW_DEFAULT = SECOND;

static const char *const role_words[] = { [PATH_WORKING] = "working", [PATH_FAILING] = "failing" };

const struct fact_type fabric_paths_fact = {
	.key = "fabric-paths <number> <number>",
	.lines = "<working|failing> <lid>",
	.produce = produce_bytes,
};

struct destination_key {
	uint32_t device_index, port, lid;
};

/* A failure outranks a success, so that a path is never both. */
static int add_destination(struct host *host, struct map *roles, struct destination_key key,
			   enum path_role role)
{
	enum path_role *stored = map_add(roles, &key, sizeof(key), sizeof(*stored), nullptr);

	if (!stored)
		return host_fail_no_memory(host);
	if (*stored < role)
		*stored = role;
	return 0;
}

/* Its packets make no progress, though not yet for long enough to prove that it is stuck. */
static bool may_be_stuck(struct row *row)
{
	const struct value *codes = row_get(row, "codes");

	return codes->length &&
	       !strcmp(codes->items[0].text, finding_types[FINDING_QP_WINDOW_TOO_SHORT].code);
}

static int add_connection(struct row *row, void *roles)
{
	uint64_t lid, verdict;

	if (!row_get_number(row, "peer-lid", &lid) || !row_get_number(row, "verdict", &verdict))
		return 0;

	const struct destination_key key = { row->device->index, row->port, (uint32_t)lid };
	struct host *host = row->listing->host;

	if (verdict == VERDICT_STUCK || verdict == VERDICT_FAILED ||
	    (verdict == VERDICT_UNKNOWN && may_be_stuck(row)))
		return add_destination(host, roles, key, PATH_FAILING);
	return verdict == VERDICT_MOVING ? add_destination(host, roles, key, PATH_WORKING) : 0;
}

/*
 * The results also have the paths towards this host, whose source has another LID. The LID of a
 * peer on another subnet is unused on this one, or is an unrelated port's.
 */
static int add_probes(const struct fabric_port *port, const struct buf *rows, struct map *roles)
{
	int err = 0;

	for (size_t i = 0; !err && i < BUF_COUNT(rows, struct probe_row); i++) {
		const struct probe_row *row = &BUF_ITEMS(rows, struct probe_row)[i];
		const struct probe_port *source = row->path ? row->path->source : nullptr;

		if (!source || source->device_index != port->device->index ||
		    source->number != port->number || source->endpoint.lid != port->lid ||
		    row->cause == PROBE_OTHER_NETWORK ||
		    (row->result != PROBE_OK && !probe_result_is_fault(row->result)))
			continue;
		err = add_destination(
			port->host, roles,
			(struct destination_key){ source->device_index, port->number,
						  row->path->destination->endpoint.lid },
			row->result == PROBE_OK ? PATH_WORKING : PATH_FAILING);
	}
	return err;
}

/* The listing of the results gives the warnings. */
static int read_probes(struct host *host, struct probe_survey *survey)
{
	CLEANUP(buf_free) struct buf text = {};
	struct diag_scope scope;
	int err;

	if (!host_has_fact(host, FACT(probe_fact, nullptr)))
		return 0;
	diag_enter(&scope, host->diag, nullptr, nullptr);
	err = host_read_fact(host, FACT(probe_fact, nullptr), &text)	   ?:
		      probe_survey_add_text(survey, text.data, host->diag) ?:
		      probe_survey_conclude(survey, host->diag);
	diag_leave(&scope);
	return host_tolerate(host, err);
}

/*
 * Each port starts with the LID after its own, so that hosts choose different destinations. Working
 * paths come first, since a failing one may end in the timeout after which no SMP is sent.
 */
static void choose_destinations(struct buf *text, const struct fabric_port *port,
				const struct map *roles, enum path_role role, size_t count_max)
{
	for (uint32_t step = 1, count = 0;
	     roles->count && step < LID_UNICAST_MAX && count < count_max; step++) {
		const struct destination_key key = { port->device->index, port->number,
						     (port->lid + step - 1) % LID_UNICAST_MAX + 1 };
		const enum path_role *stored = map_find(roles, &key, sizeof(key));

		if (stored && *stored == role) {
			buf_printf(text, "%s %u\n", role_words[role], key.lid);
			count++;
		}
	}
}

/* Walks to the neighbour and to each destination. @chosen is their list, or nullptr in a replay. */
static int walk_destinations(struct fabric_port *port, const struct buf *chosen)
{
	char *text, *word, *value;
	uint64_t lid;
	int err = host_read_text_fact(
		port->host, FACT(fabric_paths_fact, chosen, port->device->index, port->number),
		port->arena, &text);

	err = err ?: fabric_port_add_path(port, 0, PATH_NEIGHBOUR);
	while (!err && text_fact_next(&text, &word, &value))
		for (enum path_role role = PATH_WORKING; role <= PATH_FAILING; role++)
			if (!strcmp(word, role_words[role]) &&
			    !number_parse(value, LID_UNICAST_MAX, &lid) && lid)
				err = fabric_port_add_path(port, (uint16_t)lid, role);
	return err ?: fabric_port_sample_counters(port, false, 0);
}

static int record_port(struct fabric_port *port, const struct map *roles, uint64_t start_time)
{
	uint64_t slot =
		port->lid <= LID_UNICAST_MAX ? (port->lid >> port->lmc) % START_SLOT_COUNT : 0;
	CLEANUP(buf_free) struct buf chosen = {};
	struct diag *diag = port->host->diag;
	int err;

	choose_destinations(&chosen, port, roles, PATH_WORKING, WORKING_PATHS_MAX);
	choose_destinations(&chosen, port, roles, PATH_FAILING, FAILING_PATHS_MAX);
	clock_sleep_until(start_time + slot * START_SLOT_DURATION);
	err = walk_destinations(port, &chosen);
	return err ? diag_wrap(diag, err, "%s/%u: %s", port->device->name, port->number,
			       diag->error) :
		     0;
}

static int record_ports(struct host *host, struct map *roles, const struct buf *probe_rows)
{
	uint64_t start_time = clock_get_monotonic();
	CLEANUP(arena_free) struct arena arena = {};
	struct fabric_port *ports = nullptr, *port;
	struct device_list all;
	int err = host_read_devices(host, &all);

	for (size_t i = 0; !err && i < all.count; i++) {
		const struct device *device = &all.devices[i];

		for (uint32_t number = device->first_port; !err && number <= device->last_port;
		     number++) {
			err = fabric_port_new(&port, host, device, number, &arena);
			if (port) {
				port->next = MOVE(ports, port);
				err = add_probes(port, probe_rows, roles) ?:
					      record_port(port, roles, start_time);
			}
			err = host_tolerate(host, err);
		}
	}
	for (port = ports; !err && port; port = port->next)
		err = fabric_port_sample_counters(port, true,
						  host->sample_interval ?: WINDOW_DEFAULT);
	return err;
}

int fabric_record(struct host *host)
{
	CLEANUP(map_free) struct map roles = {};
	CLEANUP(probe_survey_free) struct probe_survey probes = {};
	int err = read_probes(host, &probes);

	if (!err && host->records_second_samples)
		err = query_for_each_row(
			host, (struct row_request){ &conn_object, .errors = ERRORS_IGNORED },
			add_connection, &roles);
	return err ?: record_ports(host, &roles, &probes.rows);
}

static bool is_recorded(struct host *host, const struct device *device, uint32_t number)
{
	return host_is_replay(host) &&
	       host_has_fact(host, FACT(fabric_paths_fact, nullptr, device->index, number));
}

const struct cable *fabric_find_recorded_cable(struct host *host, const struct device *device,
					       uint32_t number, struct arena *arena)
{
	struct fabric_port *port;

	if (!is_recorded(host, device, number) ||
	    fabric_port_new(&port, host, device, number, arena) || !port ||
	    fabric_port_add_path(port, 0, PATH_NEIGHBOUR))
		return nullptr;
	return port->paths->cables;
}

int fabric_load(struct topology_host *entry, struct host *host, struct fabric_path **paths)
{
	FOR_EACH_PORT(source, entry) {
		const struct device *device = &source->device->identity;
		struct fabric_port *port;
		int err;

		if (!is_recorded(host, device, source->number))
			continue;
		err = fabric_port_new(&port, host, device, source->number, &entry->topology->arena);
		if (port)
			err = walk_destinations(port, nullptr) ?:
				      fabric_port_sample_counters(port, true, 0);
		if (host_is_fatal(host, err))
			return host_get_fatal_error(host) ?: err;
		if (!port || !port->paths)
			continue;
		FOR_EACH_FABRIC_PATH(path, port->paths)
			path->source = source;
		port->last_path->next = MOVE(*paths, port->paths);
	}
	return 0;
}
