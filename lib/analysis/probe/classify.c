// SPDX-License-Identifier: MIT
#include "analysis/probe/classify.h"

#include "analysis/probe/plan.h"
#include "analysis/probe/rates.h"

/* Fewer lost packets than both of these are stray loss. */
static constexpr uint32_t LOSS_COUNT_MIN = 6;
static constexpr uint32_t LOSS_PERCENT_MIN = 1;

/* With fewer, two lossy peers or ports resemble a lossy host or rail. */
static constexpr uint32_t TALLY_PATHS_MIN = 5;
static constexpr uint32_t TALLY_RAIL_PORTS_MIN = 8;

/* Of the paths within a rail that deliver packets. */
struct loss_tally {
	uint32_t port_count, path_count, lossy_path_count;
};

const struct name probe_results[] = {
	{ PROBE_OK, "ok" },
	{ PROBE_LOSS, "loss", .bad = true },
	{ PROBE_MTU, "mtu", .bad = true },
	{ PROBE_UNREACHABLE, "unreachable", .bad = true },
	{ PROBE_SLOW, "slow", .bad = true },
	{ PROBE_ABSENT, "absent", .bad = true },
	{ PROBE_ISOLATED, "isolated" },
	{ PROBE_UNKNOWN, "unknown" },
	{},
};

const struct name probe_causes[] = {
	{ PROBE_NEIGHBOUR_FAILED, "neighbour-failed" },
	{ PROBE_NO_ROUTE, "no-route" },
	{ PROBE_OTHER_NETWORK, "other-network" },
	{ PROBE_SEND_FAILED, "send-failed" },
	{ PROBE_SEND_TIMEOUT, "send-timeout" },
	{ PROBE_CONNECT_FAILED, "connect-failed" },
	{ PROBE_LOCAL_ERROR, "local-error" },
	{ PROBE_PORT_DOWN, "port-down" },
	{ PROBE_NO_ADDRESS, "no-address" },
	{ PROBE_SOME_FLOWS, "some-flows" },
	{ PROBE_NO_PEER, "no-peer" },
	{ PROBE_NO_PORT, "no-port" },
	{ PROBE_NOT_ARRIVED, "not-arrived" },
	{ PROBE_NOT_FINISHED, "not-finished" },
	{},
};

static bool is_within_host(const struct probe_path *path)
{
	return path->source->host == path->destination->host;
}

/* Whether @port has received from the ports of its own rail, or else from any. */
static bool has_received(const struct probe_port *port, bool own_rail)
{
	FOR_EACH_PROBE_PATH(outbound, port) {
		const struct probe_path *inbound = probe_find_path(outbound->destination, port);

		if (inbound && probe_count_received(inbound) &&
		    !(own_rail && probe_path_crosses_rails(inbound)))
			return true;
	}
	return false;
}

/* A single host has no other to compare with, so a port is expected to work if most others do. */
static void mark_isolated_ports(const struct probe_host *host)
{
	int balance = 0;

	FOR_EACH_PROBE_PORT(port, host)
		balance += port->obstacle ? 0 : has_received(port, false) ? 1 : -1;
	FOR_EACH_PROBE_PORT(port, host)
		FOR_EACH_PROBE_PATH(path, port)
			path->expected |= balance > 0 && (!has_received(port, false) ||
							  !has_received(path->destination, false));
}

/*
 * Paths within a host and between hosts are separate evidence, since Linux by default ignores ARP
 * from its own addresses. A port that reaches another rail and not its own is miscabled, and is
 * none.
 */
void probe_mark_expected_paths(struct probe_run *run)
{
	uint64_t connected[2][PROBE_PORTS_MAX] = {};

	FOR_EACH_PROBE_HOST(host, run) {
		FOR_EACH_PROBE_PORT(port, host) {
			FOR_EACH_PROBE_PATH(path, port) {
				uint64_t *rails = connected[is_within_host(path)];
				uint8_t peer_rail = path->destination->rail_index;

				if (!probe_count_received(path) ||
				    !probe_path_crosses_rails(path) ||
				    (!is_within_host(path) &&
				     !has_received(path->destination, true)))
					continue;
				rails[port->rail_index] |= UINT64_C(1) << peer_rail;
				rails[peer_rail] |= UINT64_C(1) << port->rail_index;
			}
		}
	}
	FOR_EACH_PROBE_HOST(host, run) {
		FOR_EACH_PROBE_PORT(port, host)
			FOR_EACH_PROBE_PATH(path, port)
				path->expected |=
					connected[is_within_host(path)][port->rail_index] >>
						path->destination->rail_index &
					1;
		if (run->host_count == 1)
			mark_isolated_ports(host);
	}
}

static enum probe_result classify_path(const struct probe_path *path, enum probe_cause *cause)
{
	uint32_t sent_count = probe_count_sent(path), received_count = probe_count_received(path);
	uint32_t loss_count = sent_count > received_count ? sent_count - received_count : 0;

	*cause = path->cause;
	/* Nothing is sent, without a cause, to a host that is lost before the exchange. */
	if (!(path->records & RECORD_SENT) || !(path->records & RECORD_RECEIVED) ||
	    (!sent_count && !path->cause)) {
		*cause = PROBE_NOT_FINISHED;
		return PROBE_UNKNOWN;
	}
	if (!received_count && path->cause == PROBE_LOCAL_ERROR)
		return PROBE_UNKNOWN;
	if (!received_count)
		return probe_path_crosses_rails(path) && !path->expected ? PROBE_ISOLATED :
									   PROBE_UNREACHABLE;
	if (path->sent[1] && !path->received[1] && 2 * path->received[0] >= path->sent[0])
		return PROBE_MTU;
	if (loss_count >= LOSS_COUNT_MIN && 100 * loss_count >= LOSS_PERCENT_MIN * sent_count) {
		/* Random loss empties a flow only if it is heavy, and then it thins the others. */
		if (!*cause && path->flow_count < PROBE_FLOW_COUNT &&
		    10 * received_count * PROBE_FLOW_COUNT >= 9 * sent_count * path->flow_count)
			*cause = PROBE_SOME_FLOWS;
		return PROBE_LOSS;
	}
	if (path->cause == PROBE_SEND_TIMEOUT)
		return PROBE_LOSS;
	*cause = PROBE_CAUSE_NONE;
	return probe_path_is_slow(path) ? PROBE_SLOW : PROBE_OK;
}

static struct loss_tally tally_port(const struct probe_port *port, bool inbound)
{
	struct loss_tally tally = { 1 };

	FOR_EACH_PROBE_PATH(outbound, port) {
		const struct probe_path *path =
			inbound ? probe_find_path(outbound->destination, port) : outbound;
		enum probe_cause cause;

		if (!path || probe_path_crosses_rails(path) || !probe_count_received(path))
			continue;
		tally.path_count++;
		tally.lossy_path_count += classify_path(path, &cause) == PROBE_LOSS;
	}
	return tally.path_count >= TALLY_PATHS_MIN ? tally : (struct loss_tally){};
}

static void add_tally(struct loss_tally *sum, struct loss_tally tally)
{
	sum->port_count += tally.port_count;
	sum->path_count += tally.path_count;
	sum->lossy_path_count += tally.lossy_path_count;
}

/* Most of its paths are lossy, and at least a third of each port's. */
static bool is_host_lossy(const struct probe_host *host, bool inbound)
{
	struct loss_tally sum = {};

	FOR_EACH_PROBE_PORT(port, host) {
		struct loss_tally tally = tally_port(port, inbound);

		if (3 * tally.lossy_path_count < tally.path_count)
			return false;
		add_tally(&sum, tally);
	}
	return sum.port_count > 1 && 2 * sum.lossy_path_count > sum.path_count;
}

/*
 * A path that has a loss of some percent can deliver a whole batch by chance. If that cleared its
 * host or rail, each of their ports would become a suspect instead.
 */
static void mark_shared_loss(struct probe_run *run)
{
	struct loss_tally rails[PROBE_PORTS_MAX] = {};

	FOR_EACH_PROBE_HOST(host, run)
		FOR_EACH_PROBE_PORT(port, host)
			add_tally(&rails[port->rail_index], tally_port(port, false));
	FOR_EACH_PROBE_HOST(host, run) {
		const bool host_lossy[] = { is_host_lossy(host, false), is_host_lossy(host, true) };

		FOR_EACH_PROBE_PORT(port, host) {
			const struct loss_tally *rail = &rails[port->rail_index];
			bool rail_lossy = rail->port_count >= TALLY_RAIL_PORTS_MIN &&
					  10 * rail->lossy_path_count >= 9 * rail->path_count;

			port->shares_loss[0] = rail_lossy || host_lossy[0];
			port->shares_loss[1] = rail_lossy || host_lossy[1];
		}
	}
}

static void add_row(struct buf *rows, struct probe_row row)
{
	buf_add(rows, &row, sizeof(row));
}

static void add_port_rows(const struct probe_run *run, const struct probe_port *port,
			  struct buf *rows)
{
	struct probe_row row = { port->host->topology, port,
				 .rail = &run->rails[port->rail_index] };
	bool tested = false;

	FOR_EACH_PROBE_PATH(path, port) {
		row.path = path;
		row.result = classify_path(path, &row.cause);
		tested |= row.result != PROBE_ISOLATED;
		add_row(rows, row);
	}
	if (tested || !(port->host->records & RECORD_REPORTED))
		return;
	row.path = nullptr;
	row.cause = port->obstacle ?: PROBE_NO_PEER;
	row.result = port->obstacle && port->obstacle != PROBE_LOCAL_ERROR ? PROBE_UNREACHABLE :
									     PROBE_UNKNOWN;
	add_row(rows, row);
}

/* A host lacks a rail if most hosts have it, or if it has none. */
static void add_host_rows(const struct probe_run *run, const struct probe_host *host,
			  struct buf *rows)
{
	struct probe_row row = { host->topology, .result = PROBE_ABSENT,
				 .cause = PROBE_NOT_FINISHED };

	FOR_EACH_PROBE_PORT(port, host)
		add_port_rows(run, port, rows);
	if (!(host->records & RECORD_REPORTED)) {
		if (host->records & RECORD_LOST)
			add_row(rows, row);
		return;
	}
	row.cause = PROBE_NO_PORT;
	if (!host->ports)
		add_row(rows, row);
	for (uint32_t i = 0; host->ports && i < PROBE_PORTS_MAX; i++) {
		row.rail = &run->rails[i];
		if (2 * row.rail->host_count > run->host_count && !probe_find_rail_port(host, i))
			add_row(rows, row);
	}
}

static int compare_row_hosts(const void *first, const void *second)
{
	return strverscmp(((const struct probe_row *)first)->host->name,
			  ((const struct probe_row *)second)->host->name);
}

static void add_absent_rows(struct probe_run *run, struct buf *rows)
{
	struct probe_row row = { .result = PROBE_ABSENT, .cause = PROBE_NOT_ARRIVED };
	size_t first = BUF_COUNT(rows, struct probe_row), named_count = 0, cursor = 0;

	for (const char **name; (name = map_next(&run->absent_names, &cursor)); named_count++) {
		struct topology_host *host = arena_alloc(&run->arena, sizeof(*host));

		if (!host)
			return;
		*host = (struct topology_host){ .name = *name,
						.index = UINT32_MAX,
						.peer_only = true };
		row.host = host;
		add_row(rows, row);
	}
	if (named_count && !rows->failed)
		qsort(BUF_ITEMS(rows, struct probe_row) + first, named_count, sizeof(row),
		      compare_row_hosts);
	row.host = nullptr;
	if (run->host_count + named_count < run->expected_host_count)
		add_row(rows, row);
}

int probe_classify_run(struct probe_run *run, struct buf *rows)
{
	probe_mark_expected_paths(run);
	mark_shared_loss(run);
	FOR_EACH_PROBE_HOST(host, run)
		add_host_rows(run, host, rows);
	add_absent_rows(run, rows);
	return rows->failed || run->arena.failed ? -ENOMEM : 0;
}
