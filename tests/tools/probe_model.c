// SPDX-License-Identifier: MIT
/*
 * probe_model HOSTS RAILS TRIALS FAULTS STRAY-LOSS [SEED]: runs the probe's own plan, retests,
 * classification and localisation over a modelled network. Each trial has from one to FAULTS
 * faults, or none for 0, and loses any other packet with the probability STRAY-LOSS. Half of the
 * trials have routes between the rails. It prints each trial whose suspects are not exactly its
 * faults, and then "TRIALS EXACT RAIL-PEERS ALL-PEERS", with the maximum peers of a port.
 *
 * A fault that another one hides completely, such as a port on a dead rail, is drawn again.
 */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "analysis/probe/classify.h"
#include "analysis/probe/plan.h"

enum fault_effect {
	EFFECT_DROP_ALL, /* Including ARP. */
	EFFECT_DROP_RDMA,
	EFFECT_DROP_LARGE,
	EFFECT_DROP_FLOWS,
	EFFECT_DROP_SOME,
	EFFECT_COUNT
};

struct model_fault {
	enum path_suspect_kind kind;
	enum fault_effect effect;
	enum path_direction direction;
	struct probe_port *port, *peer; /* For a host or a rail, .port is any of its ports. */
	double loss;
	unsigned int flow_mask;
};

/* What the faults do to one directed path. */
struct path_model {
	double delivery[2]; /* The probability, for each size. */
	unsigned int dropped_flows;
	bool drops_arp;
};

static struct {
	struct model_fault faults[2];
	size_t fault_count;
	double stray_loss;
	bool routed;
} trial;

static long draw_number(long limit)
{
	return lrand48() % limit;
}

static void build_run(struct probe_run *run, uint32_t host_count, uint32_t rail_count)
{
	if (probe_run_init(run, 1, host_count))
		errx(1, "out of memory");
	for (uint32_t i = 0; i < host_count; i++) {
		struct probe_host *host = probe_add_host(run, i);

		host->name = arena_printf(&run->arena, "gpu%u", i);
		host->records = RECORD_REPORTED;
		for (uint32_t rail = 0; rail < rail_count; rail++)
			probe_add_port(run, host, rail)->device_name =
				arena_printf(&run->arena, "mlx5_%u", rail);
	}
	probe_assign_rails(run);
	if (probe_plan_rings(run) || probe_build_topology(run))
		errx(1, "out of memory");
}

static bool contains_port(const struct model_fault *fault, const struct probe_port *port)
{
	return fault->kind == PATH_SUSPECT_HOST ? port->host == fault->port->host :
	       fault->kind == PATH_SUSPECT_RAIL ? port->rail_index == fault->port->rail_index :
						  port == fault->port;
}

static bool hides_fault(const struct model_fault *outer, const struct model_fault *inner)
{
	if (inner->kind == PATH_SUSPECT_PATH)
		return contains_port(outer, inner->port) || contains_port(outer, inner->peer);
	return (inner->kind == PATH_SUSPECT_PORT || inner->kind == outer->kind) &&
	       contains_port(outer, inner->port);
}

/* Of ten faults, seven are at a port, and one each at a host, a rail and a probed pair. */
static struct model_fault draw_fault(const struct probe_run *run, uint32_t rail_count)
{
	long kind = draw_number(10) - 6;
	struct model_fault fault = { .kind = MAX(kind, 0) };
	struct probe_port *peers[PROBE_PEERS_MAX];

	fault.effect = draw_number(EFFECT_COUNT);
	fault.direction = fault.kind == PATH_SUSPECT_RAIL ? PATH_BIDIRECTIONAL : 1 + draw_number(3);
	fault.port = probe_find_port(run, draw_number(run->host_count), draw_number(rail_count));
	fault.loss = 0.02 * pow(25, drand48()); /* From 2% to 50%. */
	fault.flow_mask = (1U << (1 + draw_number(4))) - 1;
	probe_list_peers(run, fault.port, peers);
	fault.peer = peers[0];
	return fault;
}

static void draw_faults(const struct probe_run *run, uint32_t rail_count, long max_count)
{
	struct model_fault *faults = trial.faults;

	trial.routed = draw_number(2);
	trial.fault_count = max_count ? 1 + draw_number(max_count) : 0;
	faults[0] = draw_fault(run, rail_count);
	do
		faults[1] = draw_fault(run, rail_count);
	while (hides_fault(&faults[0], &faults[1]) || hides_fault(&faults[1], &faults[0]));
}

static bool affects_path(const struct model_fault *fault, const struct probe_port *source,
			 const struct probe_port *destination)
{
	bool any_peer = fault->kind != PATH_SUSPECT_PATH;

	return (fault->direction & PATH_OUTBOUND && contains_port(fault, source) &&
		(any_peer || destination == fault->peer)) ||
	       (fault->direction & PATH_INBOUND && contains_port(fault, destination) &&
		(any_peer || source == fault->peer));
}

static struct path_model model_path(const struct probe_port *source,
				    const struct probe_port *destination)
{
	struct path_model model = { { 1 - trial.stray_loss, 1 - trial.stray_loss } };

	model.drops_arp = !trial.routed && source->rail_index != destination->rail_index;
	for (const struct model_fault *fault = trial.faults;
	     fault < trial.faults + trial.fault_count; fault++) {
		if (!affects_path(fault, source, destination))
			continue;
		model.drops_arp |= fault->effect == EFFECT_DROP_ALL;
		model.dropped_flows |= fault->effect == EFFECT_DROP_FLOWS ? fault->flow_mask :
				       fault->effect == EFFECT_DROP_RDMA  ? UINT8_MAX :
									    0;
		for (int size = 0; size < 2; size++)
			model.delivery[size] *= fault->effect == EFFECT_DROP_SOME ?
							1 - fault->loss :
							fault->effect != EFFECT_DROP_LARGE || !size;
	}
	return model;
}

/* Retests need pongs, and so a path that delivers some small packets in both directions. */
static void simulate_path(struct probe_path *path, size_t peer_count)
{
	struct path_model forward = model_path(path->source, path->destination);
	struct path_model reverse = model_path(path->destination, path->source);
	bool has_pongs = (forward.dropped_flows | reverse.dropped_flows) != UINT8_MAX;
	unsigned int flows = 0;

	path->records = RECORD_SENT | RECORD_RECEIVED;
	if (forward.drops_arp || reverse.drops_arp) {
		path->cause = PROBE_NEIGHBOUR_FAILED;
		return;
	}
	do {
		for (uint32_t i = 0; i < PROBE_BATCH_LENGTH; i++) {
			bool full = i >= PROBE_BATCH_LENGTH / 2;
			unsigned int flow = 1U << i % PROBE_FLOW_COUNT;
			bool arrives = !(forward.dropped_flows & flow) &&
				       drand48() < forward.delivery[full];

			path->sent[full]++;
			path->received[full] += arrives;
			flows |= arrives ? flow : 0;
		}
	} while (has_pongs &&
		 probe_needs_batch(probe_count_sent(path), probe_count_received(path), peer_count));
	path->flow_count = (uint8_t)__builtin_popcount(flows);
}

static void simulate_run(struct probe_run *run, size_t max_peer_counts[2])
{
	FOR_EACH_PROBE_HOST(host, run)
	{
		FOR_EACH_PROBE_PORT(port, host)
		{
			struct probe_port *peers[PROBE_PEERS_MAX];
			size_t peer_count = probe_list_peers(run, port, peers), rail_peer_count = 0;

			for (size_t i = 0; i < peer_count; i++) {
				simulate_path(probe_add_path(run, port, peers[i]), peer_count);
				rail_peer_count += peers[i]->rail_index == port->rail_index;
			}
			max_peer_counts[0] = MAX(max_peer_counts[0], rail_peer_count);
			max_peer_counts[1] = MAX(max_peer_counts[1], peer_count);
		}
	}
}

static bool names_fault(const struct probe_run *run, const struct path_suspect *suspect,
			const struct model_fault *fault)
{
	const struct topology_port *port = fault->port->topology, *peer = fault->peer->topology;

	if (suspect->kind != fault->kind)
		return false;
	if (fault->kind == PATH_SUSPECT_PATH)
		return (suspect->end.port == port && suspect->peer.port == peer) ||
		       (suspect->end.port == peer && suspect->peer.port == port);
	return fault->kind == PATH_SUSPECT_PORT ? suspect->end.port == port :
	       fault->kind == PATH_SUSPECT_HOST ? suspect->end.host == fault->port->host->topology :
						  suspect->end.rail ==
							  run->rails[fault->port->rail_index].name;
}

static bool is_located_exactly(struct probe_run *run, long trial_index)
{
	CLEANUP(buf_free) struct buf rows = {}, located = {};
	size_t match_count = 0, suspect_count;

	if (probe_classify_run(run, &rows) || probe_locate_faults(run, &rows, &located))
		errx(1, "out of memory");
	suspect_count = BUF_COUNT(&located, struct probe_fault);
	for (size_t i = 0; i < suspect_count; i++)
		for (size_t j = 0; j < trial.fault_count; j++)
			match_count += names_fault(
				run, &BUF_ITEMS(&located, struct probe_fault)[i].suspect,
				&trial.faults[j]);
	if (match_count == trial.fault_count && suspect_count == trial.fault_count)
		return true;
	printf("# trial %ld: %zu suspects, of which %zu are right; faults:", trial_index,
	       suspect_count, match_count);
	for (size_t i = 0; i < trial.fault_count; i++)
		printf(" kind %d effect %d direction %d loss %.3f;", trial.faults[i].kind,
		       trial.faults[i].effect, trial.faults[i].direction, trial.faults[i].loss);
	putchar('\n');
	return false;
}

int main(int argc, char **argv)
{
	size_t exact_count = 0, max_peer_counts[2] = {};
	long numbers[4];

	if (argc < 6)
		errx(2, "usage: probe_model HOSTS RAILS TRIALS FAULTS STRAY-LOSS [SEED]");
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		numbers[i] = strtol(argv[i + 1], nullptr, 10);
	if (numbers[0] < 3 || numbers[0] > PROBE_HOSTS_MAX || numbers[1] < 2 ||
	    numbers[1] > PROBE_PORTS_MAX || numbers[3] < 0 || numbers[3] > 2)
		errx(2, "HOSTS must be at least 3, RAILS at least 2, and FAULTS at most 2");
	trial.stray_loss = strtod(argv[5], nullptr);
	srand48(argc > 6 ? strtol(argv[6], nullptr, 10) : 1);
	for (long i = 0; i < numbers[2]; i++) {
		CLEANUP(probe_run_free) struct probe_run run = {};

		build_run(&run, numbers[0], numbers[1]);
		draw_faults(&run, numbers[1], numbers[3]);
		simulate_run(&run, max_peer_counts);
		exact_count += is_located_exactly(&run, i);
	}
	printf("%ld %zu %zu %zu\n", numbers[2], exact_count, max_peer_counts[0],
	       max_peer_counts[1]);
}
