// SPDX-License-Identifier: MIT
#include "analysis/probe/rates.h"

#include <sys/param.h>

#include "analysis/probe/plan.h"

static constexpr uint64_t SLOW_PERCENT = 70;
static constexpr uint32_t MEDIAN_PORTS_MIN = 4;

struct port_schedule {
	unsigned int busy_rounds; /* A mask. */
	bool has_partner;
};

struct pair_scheduler {
	const struct probe_run *run;
	struct buf *pairs;
	struct port_schedule *ports; /* By host and port index. */
	unsigned int round_count;
};

/* If most paths complete no write, the reference rate is 0 too. */
bool probe_path_is_slow(const struct probe_path *path)
{
	return path && path->records & RECORD_RATE &&
	       (!path->rate || path->rate * UINT64_C(100) < path->reference_rate * SLOW_PERCENT);
}

static struct port_schedule *get_schedule(const struct pair_scheduler *scheduler,
					  const struct probe_port *port)
{
	return &scheduler->ports[port->host->index * PROBE_PORTS_MAX + port->index];
}

static void add_pair(struct pair_scheduler *scheduler, struct probe_port *a, struct probe_port *b)
{
	struct port_schedule *ends[] = { get_schedule(scheduler, a), get_schedule(scheduler, b) };
	struct probe_pair pair = { { a, b },
				   __builtin_ctz(~(ends[0]->busy_rounds | ends[1]->busy_rounds)) };

	if (pair.round >= PROBE_ROUNDS_MAX)
		return;
	ends[0]->busy_rounds |= 1U << pair.round;
	ends[1]->busy_rounds |= 1U << pair.round;
	scheduler->round_count = MAX(scheduler->round_count, pair.round + 1);
	buf_add(scheduler->pairs, &pair, sizeof(pair));
}

static void add_ring(struct pair_scheduler *scheduler, struct probe_port *const *ring,
		     uint32_t length)
{
	for (uint32_t i = 0; i + (length <= 2) < length; i++)
		add_pair(scheduler, ring[i], ring[(i + 1) % length]);
}

static void add_neighbours(struct pair_scheduler *scheduler)
{
	const struct probe_run *run = scheduler->run;
	struct probe_port *local_ring[PROBE_PORTS_MAX];
	uint32_t local_count = 0;

	for (const struct probe_rail *rail = run->rails; rail < run->rails + PROBE_PORTS_MAX;
	     rail++) {
		add_ring(scheduler, rail->ring, rail->ring_length);
		if (run->host_count == 1 && rail->ring_length)
			local_ring[local_count++] = rail->ring[0];
	}
	add_ring(scheduler, local_ring, local_count);
}

/* A partner was measured, and in no slow pair. */
static bool is_good_partner(const struct probe_port *port)
{
	FOR_EACH_PROBE_PATH(path, port)
		if (probe_path_is_slow(path) ||
		    probe_path_is_slow(probe_find_path(path->destination, port)))
			return false;
	FOR_EACH_PROBE_PATH(path, port)
		if (path->records & RECORD_RATE)
			return true;
	return false;
}

static void add_partner(struct pair_scheduler *scheduler, struct probe_port *port)
{
	struct probe_port *peers[PROBE_PEERS_MAX];
	size_t peer_count = probe_list_peers(scheduler->run, port, peers);

	if (MOVE(get_schedule(scheduler, port)->has_partner, true))
		return;
	for (size_t i = 0; i < peer_count; i++) {
		const struct probe_path *path = probe_find_path(port, peers[i]);

		if ((scheduler->run->host_count == 1 || peers[i]->rail_index == port->rail_index) &&
		    is_good_partner(peers[i]) && !(path && path->records & RECORD_RATE)) {
			add_pair(scheduler, port, peers[i]);
			return;
		}
	}
}

static void add_retests(struct pair_scheduler *scheduler)
{
	FOR_EACH_PROBE_HOST(host, scheduler->run) {
		FOR_EACH_PROBE_PORT(port, host) {
			struct probe_port *peers[PROBE_PEERS_MAX];
			size_t peer_count = probe_list_peers(scheduler->run, port, peers);

			for (size_t i = 0; i < peer_count; i++) {
				if (!probe_path_is_slow(probe_find_path(port, peers[i])) &&
				    !probe_path_is_slow(probe_find_path(peers[i], port)))
					continue;
				if (probe_compare_ports(port, peers[i]) < 0)
					add_pair(scheduler, port, peers[i]);
				add_partner(scheduler, port);
			}
		}
	}
}

static int build_schedule(const struct probe_run *run, struct buf *pairs,
			  void (*add_pairs)(struct pair_scheduler *scheduler))
{
	CLEANUP(arena_free) struct arena arena = {};
	struct port_schedule *ports =
		arena_alloc(&arena, (size_t)run->host_count * PROBE_PORTS_MAX * sizeof(*ports));
	struct pair_scheduler scheduler = { run, pairs, ports };

	if (!ports)
		return -ENOMEM;
	add_pairs(&scheduler);
	return pairs->failed ? -ENOMEM : (int)scheduler.round_count;
}

int probe_schedule_pairs(const struct probe_run *run, struct buf *pairs)
{
	return build_schedule(run, pairs, add_neighbours);
}

int probe_schedule_retests(const struct probe_run *run, struct buf *pairs)
{
	return build_schedule(run, pairs, add_retests);
}

static int compare_rates(const void *first, const void *second)
{
	return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

static uint32_t get_reference_rate(struct buf *rates, uint32_t port_count)
{
	size_t count = BUF_COUNT(rates, uint32_t);

	if (!count)
		return 0;
	qsort(rates->data, count, sizeof(uint32_t), compare_rates);
	return BUF_ITEMS(rates, uint32_t)[port_count < MEDIAN_PORTS_MIN ? count - 1 : count / 2];
}

int probe_set_reference_rates(struct probe_run *run)
{
	/* The last group has the paths of all rails. */
	struct buf rates[PROBE_PORTS_MAX + 1] = {};
	uint32_t references[PROBE_PORTS_MAX + 1], local_count = 0;
	bool failed = false;

	FOR_EACH_PROBE_HOST(host, run) {
		FOR_EACH_PROBE_PORT(port, host) {
			local_count += run->host_count == 1;
			FOR_EACH_PROBE_PATH(path, port) {
				size_t size = path->records & RECORD_RATE ? sizeof(path->rate) : 0;

				buf_add(&rates[port->rail_index], &path->rate, size);
				buf_add(&rates[PROBE_PORTS_MAX], &path->rate, size);
			}
		}
	}
	for (size_t i = 0; i <= PROBE_PORTS_MAX; i++) {
		references[i] = get_reference_rate(
			&rates[i], i < PROBE_PORTS_MAX ? run->rails[i].ring_length : local_count);
		failed |= rates[i].failed;
		buf_free(&rates[i]);
	}
	FOR_EACH_PROBE_HOST(host, run) {
		FOR_EACH_PROBE_PORT(port, host) {
			bool own_group = run->rails[port->rail_index].ring_length > 2;

			FOR_EACH_PROBE_PATH(path, port)
				path->reference_rate =
					references[own_group ? port->rail_index : PROBE_PORTS_MAX];
		}
	}
	return failed ? -ENOMEM : 0;
}
