// SPDX-License-Identifier: MIT
/*
 * The diagnosis of a seeded model: 1,000 hosts with up to two faults, stray loss, ports that are
 * down and unused, and missing captures. It starts from PSNs, so conn's rules are part of it.
 */
#include "analysis/connections/connections.h"
#include "analysis/diagnosis/diagnosis.h"
#include "check.h"
#include "drivers/counters.h"
#include "model/address.h"

constexpr uint32_t HOSTS = 1000;
constexpr uint32_t RAILS = 2;
constexpr uint32_t FAULTS_MAX = 2;
constexpr uint32_t PACKETS = 200'000;

/* Each port connects to the ports of its rail at these distances, in both directions. */
static const uint32_t distances[] = { 1, 32 };
constexpr uint32_t PEERS = 2 * ARRAY_SIZE(distances);

enum fault_kind {
	FAULT_EGRESS,
	FAULT_INGRESS,
	FAULT_CUT_OFF,
	FAULT_LINK_DOWN,
	FAULT_HOST_DEAD,
	FAULT_LOSSY,
	FAULT_STOPPED,
	FAULT_RAIL,
	FAULT_KINDS
};

struct fault {
	enum fault_kind kind;
	uint32_t host, rail;
};

struct model {
	struct topology topology;
	struct diagnosis diagnosis;
	struct fault faults[FAULTS_MAX];
	size_t fault_count;
	bool hung;	  /* The other connections are at rest, as when a collective waits. */
	uint8_t sl;	  /* The service level of the QPs, or SETTING_UNKNOWN. */
	bool has_own_sl;  /* A port with FAULT_EGRESS uses another. */
	bool is_complete; /* Every host that runs has a capture. */
	uint64_t salt;
	struct topology_host *hosts[HOSTS]; /* nullptr without a capture. */
};

static struct address get_address(uint32_t host, uint32_t rail)
{
	struct address address = {};

	address_set(&address, (uint8_t[]){ 10, rail, host >> 8, host & 0xff }, 4);
	return address;
}

static bool has_fault(const struct model *model, uint32_t host, uint32_t rail, unsigned int kinds)
{
	for (const struct fault *fault = model->faults; fault < model->faults + model->fault_count;
	     fault++)
		if (kinds >> fault->kind & 1 &&
		    (fault->host == host || fault->kind == FAULT_RAIL) &&
		    (fault->rail == rail || fault->kind == FAULT_HOST_DEAD ||
		     fault->kind == FAULT_STOPPED))
			return true;
	return false;
}

static bool is_lost(const struct model *model, uint32_t from, uint32_t to, uint32_t rail)
{
	constexpr unsigned int both =
		1 << FAULT_CUT_OFF | 1 << FAULT_LINK_DOWN | 1 << FAULT_HOST_DEAD | 1 << FAULT_RAIL;

	return has_fault(model, from, rail, both | 1 << FAULT_EGRESS) ||
	       has_fault(model, to, rail, both | 1 << FAULT_INGRESS);
}

/* A quarter of the senders had nothing to send when the job came to a halt. */
static uint32_t count_lost_packets(const struct model *model, uint32_t from, uint32_t to,
				   uint32_t rail)
{
	uint64_t hash = (model->salt ^ ((from * HOSTS + to) * RAILS + rail)) * 0x9e3779b97f4a7c15;

	return is_lost(model, from, to, rail) && hash >> 62 ? 32 : 0;
}

static uint32_t get_peer(uint32_t host, uint32_t index)
{
	uint32_t distance = distances[index / 2];

	return (host + (index % 2 ? HOSTS - distance : distance)) % HOSTS;
}

static void add_end(struct model *model, struct conn_device *device, const struct conn_owner *owner,
		    uint32_t host, uint32_t rail, uint32_t index)
{
	uint32_t peer = get_peer(host, index),
		 sent = 1000 + count_lost_packets(model, host, peer, rail);
	bool moves = !model->hung && !is_lost(model, host, peer, rail) &&
		     !is_lost(model, peer, host, rail) && !owner->stopped &&
		     !has_fault(model, peer, rail, 1 << FAULT_STOPPED);
	struct conn_path path = { get_address(host, rail), get_address(peer, rail), true, true,
				  true };
	struct conn_end end = {
		.samples = { &device->span,
			     { sent, sent + moves * PACKETS },
			     { 1000, 1000 + moves * PACKETS },
			     QP_TYPE_RC,
			     QP_STATE_RTS,
			     .timeout = 14,
			     .retry_cnt = 7,
			     .rnr_retry = 7,
			     .has_psns = true,
			     .stopped = owner->stopped },
		.device = device,
		.owner = owner,
		.path = arena_copy(&model->topology.arena, &path, sizeof(path)),
		.lqpn = 100 + index,
		.rqpn = 100 + (index ^ 1),
		.port = 1,
		.dscp = SETTING_UNKNOWN,
		.sl = model->has_own_sl && has_fault(model, host, rail, 1 << FAULT_EGRESS) ?
			      3 :
			      model->sl,
	};

	device->span.resends.count += sent > 1000 ? 7 : 0;
	buf_add(&device->ends, &end, sizeof(end));
}

static struct topology_port *add_port(struct model *model, struct topology_host *host,
				      uint32_t rail)
{
	struct arena *arena = &model->topology.arena;
	struct topology_device *device = arena_alloc(arena, sizeof(*device));
	struct topology_port *port = arena_alloc(arena, sizeof(*port));

	*device =
		(struct topology_device){ host, host->devices, .ports = port,
					  .identity = { .index = rail,
							.name = arena_printf(arena, "rail%u", rail),
							.first_port = 1,
							.last_port = 1 } };
	*port = (struct topology_port){ device, host->ports, 1,
					arena_printf(arena, "rail%u/1", rail) };
	host->devices = device;
	host->ports = port;
	return port;
}

static void add_finding(struct model *model, enum finding_code code, struct suspect suspect,
			struct value evidence)
{
	diagnosis_add_finding(&model->diagnosis,
			      &(struct finding){ code, suspect, evidence,
						 .severity = finding_types[code].severity },
			      false);
}

/* A lossy port loses 1% on each of its paths, and one port in twenty has a stray event. */
static void add_counters(struct model *model, struct topology_port *port, uint32_t host,
			 uint32_t rail)
{
	uint64_t event_count = random_below(20) ? 0 : 1 + random_below(3);

	for (uint32_t i = 0; i < PEERS; i++)
		if (has_fault(model, host, rail, 1 << FAULT_LOSSY) ||
		    has_fault(model, get_peer(host, i), rail, 1 << FAULT_LOSSY))
			event_count += PACKETS / 100 + random_below(PACKETS / 400);
	if (event_count && !model->hung)
		add_finding(model, FINDING_ERRORS_RISING, suspect_from_port(port),
			    EVIDENCE({ "counter", value_from_text("out_of_sequence") },
				     { "meaning", value_from_number(MEANS_OUT_OF_SEQUENCE) },
				     { "increase", value_from_number(event_count) }));
	/* What earlier faults have left. */
	if (!random_below(10))
		add_finding(model, FINDING_ERRORS_CONSTANT, suspect_from_port(port),
			    (struct value){});
}

static void add_host(struct model *model, uint32_t index)
{
	struct topology *topology = &model->topology;
	struct topology_host *host = model->hosts[index] =
		arena_alloc(&topology->arena, sizeof(*host));
	struct conn_owner *owner = arena_alloc(&topology->arena, sizeof(*owner));

	*host = (struct topology_host){ topology, .index = index,
					.name = arena_printf(&topology->arena, "gpu%u", index) };
	*(topology->last_host ? &topology->last_host->next : &topology->hosts) = host;
	topology->last_host = host;
	*owner = (struct conn_owner){ .process = 500,
				      .stopped = has_fault(model, index, 0, 1 << FAULT_STOPPED) };
	if (owner->stopped)
		add_finding(model, FINDING_PROCESS_STOPPED, suspect_from_process(host, 500),
			    (struct value){});
	for (uint32_t rail = 0; rail < RAILS; rail++) {
		struct topology_port *port = add_port(model, host, rail);
		struct conn_device *device = arena_alloc(&topology->arena, sizeof(*device));
		struct address address = get_address(index, rail);

		*device =
			(struct conn_device){ port->device,
					      { 100 * SECOND, 110 * SECOND, index, .twice = true,
						.live_psns = true, .resends.read = true,
						.rnr_received.read = true, .rnr_sent.read = true },
					      .sampled = true,
					      .complete = true };
		port->device->connections = device;
		port->layer = LAYER_INFINIBAND;
		topology_add_address(port, &address);
		for (uint32_t i = 0; i < PEERS; i++)
			add_end(model, device, owner, index, rail, i);
		add_counters(model, port, index, rail);
		if (has_fault(model, index, rail, 1 << FAULT_LINK_DOWN))
			add_finding(model, FINDING_LINK_DOWN, suspect_from_port(port),
				    (struct value){});
	}
	if (!random_below(500))
		add_finding(model, FINDING_LINK_DOWN,
			    suspect_from_port(add_port(model, host, RAILS)), (struct value){});
}

static void diagnose_model(struct model *model)
{
	for (uint32_t i = 0; i < HOSTS; i++)
		if (!has_fault(model, i, 0, 1 << FAULT_HOST_DEAD) &&
		    (model->is_complete || random_below(50)))
			add_host(model, i);
	CHECK_INT(conn_pair_ends(&model->topology), 0);
	diagnosis_add_connections(&model->diagnosis);
	diagnosis_find_causes(&model->diagnosis);
	CHECK_INT(diagnosis_conclude(&model->diagnosis), 0);
}

static void run_model(struct model *model, size_t fault_count)
{
	*model = (struct model){ .diagnosis.topology = &model->topology,
				 .fault_count = fault_count,
				 .hung = random_below(2),
				 .salt = random_u64() };
	for (size_t i = 0; i < fault_count; i++) {
		model->faults[i] = (struct fault){ random_below(FAULT_KINDS), random_below(HOSTS),
						   random_below(RAILS) };
		model->hung &= model->faults[i].kind != FAULT_LOSSY;
	}
	diagnose_model(model);
}

static void free_model(struct model *model)
{
	diagnosis_free(&model->diagnosis);
	topology_free(&model->topology);
}

/* A host without a capture is known by the address of a port. */
static bool names_fault(const struct model *model, struct suspect suspect,
			const struct fault *fault)
{
	bool of_host = fault->kind == FAULT_HOST_DEAD || fault->kind == FAULT_STOPPED;
	struct address named, expected;

	if (fault->kind == FAULT_RAIL)
		return !suspect.host && suspect.device &&
		       suspect.device->identity.index == fault->rail;
	if (!suspect.host || model->hosts[fault->host])
		return suspect.host && suspect.host == model->hosts[fault->host] &&
		       (suspect.device ? suspect.device->identity.index == fault->rail : of_host);
	if (!address_parse(&named, suspect.host->name))
		return false;
	expected = get_address(fault->host, of_host ? named.bytes[13] : fault->rail);
	return !memcmp(named.bytes, expected.bytes, sizeof(named.bytes));
}

static bool is_true_cause(const struct model *model, const struct cause *cause)
{
	for (size_t i = 0; i < model->fault_count; i++)
		if (names_fault(model, cause->finding.suspect, &model->faults[i]) ||
		    (cause->finding.peer.host &&
		     names_fault(model, cause->finding.peer, &model->faults[i])))
			return true;
	return false;
}

static size_t get_run_count(size_t default_count)
{
	return getenv("RUNS") ? strtoul(getenv("RUNS"), nullptr, 0) : default_count;
}

static void the_first_row_is_a_true_cause(void)
{
	size_t run_count = get_run_count(8), hit_count = 0, exact_count = 0;
	static struct model model;

	for (size_t run = 0; run < run_count; run++) {
		const struct cause *first;

		run_model(&model, 1 + run % FAULTS_MAX);
		first = diagnosis_get_cause(&model.diagnosis, 0);
		if (is_true_cause(&model, first)) {
			hit_count++;
			exact_count += !first->finding.peer.host;
		} else {
			printf("# run %zu: fault kind %d gave %s\n", run, model.faults[0].kind,
			       finding_types[first->finding.code].code);
		}
		CHECK(model.diagnosis.outcome != OUTCOME_WORKING);
		for (size_t i = 0; i < diagnosis_count_causes(&model.diagnosis); i++) {
			const struct cause *cause = diagnosis_get_cause(&model.diagnosis, i);

			if (cause->confidence == CONFIDENCE_PROVED && !is_true_cause(&model, cause))
				FAIL("run %zu: %s is proved and wrong", run,
				     finding_types[cause->finding.code].code);
		}
		free_model(&model);
	}
	printf("# %zu of %zu first rows are true; %zu name it alone, and not a path to it\n",
	       hit_count, run_count, exact_count);
	CHECK(hit_count * 10 >= run_count * 9);
}

static void a_healthy_run_has_no_fault(void)
{
	static struct model model;

	for (size_t run = 0; run < get_run_count(8) / 4; run++) {
		run_model(&model, 0);
		CHECK(model.diagnosis.outcome != OUTCOME_FAULT);
		free_model(&model);
	}
}

/* The first row, if the packets that one port sends are lost. */
static void check_egress_cause(uint8_t sl, bool has_own_sl, enum finding_code expected_code,
			       enum confidence expected_confidence)
{
	static struct model model;
	const struct cause *first;

	model = (struct model){ .diagnosis.topology = &model.topology,
				.faults = { { FAULT_EGRESS, 70, 1 } },
				.fault_count = 1,
				.sl = sl,
				.has_own_sl = has_own_sl,
				.is_complete = true,
				.salt = 1 };
	diagnose_model(&model);
	first = diagnosis_get_cause(&model.diagnosis, 0);
	CHECK_STR(finding_types[first->finding.code].code, finding_types[expected_code].code);
	CHECK_INT(first->confidence, expected_confidence);
	CHECK(names_fault(&model, first->finding.suspect, &model.faults[0]));
	free_model(&model);
}

static void a_port_is_proved_only_if_its_service_level_works_elsewhere(void)
{
	check_egress_cause(0, false, FINDING_PORT_UNREACHABLE, CONFIDENCE_PROVED);
	check_egress_cause(0, true, FINDING_ENDS_CLASSES_DIFFER, CONFIDENCE_LIKELY);
	check_egress_cause(SETTING_UNKNOWN, false, FINDING_PORT_UNREACHABLE, CONFIDENCE_LIKELY);
}

int main(void)
{
	RUN(the_first_row_is_a_true_cause);
	RUN(a_healthy_run_has_no_fault);
	RUN(a_port_is_proved_only_if_its_service_level_works_elsewhere);
	return 0;
}
