// SPDX-License-Identifier: MIT
/*
 * The role rule on built layouts, which follow vendors' and clouds' descriptions; none was
 * recorded. Also that a host whose rails are worse never gets a better result, on those and on the
 * captures.
 */
#include <sys/param.h>

#include "analysis/fitness.h"
#include "analysis/ports/role.h"
#include "analysis/ports/rules.h"
#include "base/cleanup.h"
#include "check.h"
#include "listing/query/session.h"
#include "model/address.h"
#include "objects/device/port.h"
#include "views/topology/collect.h"

static constexpr uint64_t GIGA = 1'000'000'000;

enum adapter_flags : unsigned int {
	INFINIBAND = 1 << 0,
	NEAR_GPU = 1 << 1,
	DUAL_PORT = 1 << 2,   /* Each pair of ports is one adapter. */
	HALF_CABLED = 1 << 3, /* The second port of each pair is down. */
	DOWN = 1 << 4,
	DISABLED = 1 << 5,
	NO_ADDRESS = 1 << 6,
	SMALL_MTU = 1 << 7,
	OTHER_MANAGER = 1 << 8,
	DEFAULT_ROUTE = 1 << 9,
};

struct adapters {
	unsigned int count, speed;
	const char *driver, *model, *board;
	enum adapter_flags flags;
};

#define CX5 "mlx5", "MT4121"
#define CX6 "mlx5", "MT4123"
#define CX6DX "mlx5", "MT4125"
#define CX6LX "mlx5", "MT4127"
#define CX7 "mlx5", "MT4129"
#define CX8 "mlx5", "MT4131"
#define BF3 "mlx5", "MT41692"

/* .roles has a letter for each port: compute, storage, frontend, nvlink, or '-' for a spare. */
static const struct layout {
	const char *name, *roles;
	unsigned int gpu_count;
	struct adapters groups[4];
	bool slow_by_design; /* So the host cannot show that its rails have become slow. */
} layouts[] = {
	/* clang-format off */
	{ "DGX A100", "ccccccccssff", 8, {
		{ 8, 200, CX6, "single", INFINIBAND | NEAR_GPU },
		{ 2, 200, CX6, "dual", INFINIBAND | OTHER_MANAGER },
		{ 2, 100, CX6, "dual" } } },
	{ "HGX B200", "ccccccccnnnnff", 8, {
		{ 8, 400, CX7, "single", INFINIBAND | NEAR_GPU },
		{ 4, 100, CX7, "MT_0000001121", INFINIBAND },
		{ 2, 200, BF3, "dpu", DUAL_PORT } } },
	{ "HGX B300 with RoCE and an unknown baseboard", "ccccccccssss", 8, {
		{ 8, 800, CX8, "osfp", NEAR_GPU },
		{ 4, 100, CX7, "future", INFINIBAND | DUAL_PORT } } },
	{ "GB200, where no adapter shares a switch with a GPU", "ccccffff", 4, {
		{ 4, 400, CX7, "single", INFINIBAND },
		{ 4, 200, BF3, "dpu", DUAL_PORT } } },
	{ "Spectrum-X, with BlueField on both networks", "ccccccccffff", 8, {
		{ 8, 400, BF3, "supernic", NEAR_GPU },
		{ 4, 200, BF3, "dpu", DUAL_PORT } } },
	{ "OCI H100", "ccccccccccccccccff", 8, {
		{ 16, 200, CX7, "dual", NEAR_GPU | DUAL_PORT },
		{ 2, 100, CX6DX, "vcn", NEAR_GPU } } },
	{ "OCI A100, without a GPU in view", "ccccccccccccccccff", 0, {
		{ 16, 100, CX5, "dual", DUAL_PORT },
		{ 2, 50, CX6DX, "vcn" } } },
	{ "MI300X with Broadcom rails", "ccccccccff", 8, {
		{ 8, 400, "bnxt_re", "0x1760", "thor", NEAR_GPU },
		{ 2, 200, CX7, "dual", DUAL_PORT } } },
	{ "Azure ND", "fcccccccc", 8, {
		{ 1, 100, "mlx5", "MT4122", "MSF0010110035", NO_ADDRESS },
		{ 8, 400, CX7, "MSF0000000047", INFINIBAND } } },
	{ "storage of the rails' board, away from the GPUs", "ccccccccss", 8, {
		{ 8, 400, CX7, "single", INFINIBAND | NEAR_GPU },
		{ 2, 400, CX7, "single", INFINIBAND } } },
	{ "storage of the rails' board, in another subnet", "ccccccccss", 0, {
		{ 8, 400, CX7, "single", INFINIBAND },
		{ 2, 400, CX7, "single", INFINIBAND | OTHER_MANAGER } } },
	{ "a front end of the rails' board, with the default route", "ccccccccf", 0, {
		{ 8, 400, CX7, "single" },
		{ 1, 400, CX7, "single", DEFAULT_ROUTE } } },
	{ "a front end of the rails' board, with another MTU", "ccccf", 0, {
		{ 4, 200, CX6, "single" },
		{ 1, 200, CX6, "single", SMALL_MTU } } },
	{ "a disabled spare of the rails' board", "cccccccc-", 0, {
		{ 8, 400, CX7, "single" },
		{ 1, 400, CX7, "single", DOWN | DISABLED | NO_ADDRESS } } },
	{ "a rail that is cabled to the storage fabric", "cccccccc", 0, {
		{ 7, 400, CX7, "single", INFINIBAND },
		{ 1, 400, CX7, "single", INFINIBAND | OTHER_MANAGER } } },
	{ "a replaced rail with another board", "cccccccc", 8, {
		{ 7, 400, CX7, "single", INFINIBAND | NEAR_GPU },
		{ 1, 400, CX7, "oem", INFINIBAND | NEAR_GPU } } },
	{ "dual-port rails with one cable each", "c-c-c-c-f", 0, {
		{ 8, 200, CX6, "dual", INFINIBAND | DUAL_PORT | HALF_CABLED },
		{ 1, 25, CX6LX, "ocp" } } },
	{ "a CPU node", "cf-", 0, {
		{ 1, 200, CX6, "single", INFINIBAND },
		{ 2, 25, CX6LX, "ocp", DUAL_PORT | HALF_CABLED } } },
	{ "a CPU node with unused Ethernet adapters", "c------", 0, {
		{ 1, 100, CX5, "single", INFINIBAND },
		{ 4, 10, "irdma", "X722", "lom", DOWN | NO_ADDRESS },
		{ 2, 400, CX7, "dual", DUAL_PORT | DOWN | NO_ADDRESS } } },
	{ "a RoCE node with an unused InfiniBand adapter", "c-", 0, {
		{ 1, 400, CX7, "single" },
		{ 1, 200, CX6, "single", INFINIBAND | DOWN } } },
	{ "a CPU node whose management port is as fast as its InfiniBand", "cf", 0, {
		{ 1, 100, CX5, "single", INFINIBAND },
		{ 1, 100, CX6DX, "ocp", DEFAULT_ROUTE | SMALL_MTU } } },
	{ "two rails, and a management port of their board", "ccf", 0, {
		{ 2, 400, CX7, "single" },
		{ 1, 100, CX7, "single", DEFAULT_ROUTE | SMALL_MTU } } },
	{ "four rails, of which one has the default route, and InfiniBand storage", "ccccs", 0, {
		{ 1, 200, CX6, "single", DEFAULT_ROUTE | SMALL_MTU },
		{ 3, 200, CX6, "single", SMALL_MTU },
		{ 1, 200, CX6, "single", INFINIBAND } } },
	{ "two equal adapters, of which one is disabled", "c-", 0, {
		{ 1, 100, CX6DX, "single" },
		{ 1, 100, CX6DX, "single", DOWN | DISABLED | NO_ADDRESS | SMALL_MTU } } },
	{ "a storage server with six adapters, and on-board ports", "ccccccff", 0, {
		{ 6, 100, CX6DX, "single" },
		{ 2, 10, "bnxt_re", "0x16d6", "lom", DUAL_PORT | SMALL_MTU } } },
	{ "a storage server with two 10 Gb/s adapters", "cccc", 0, {
		{ 4, 10, "bnxt_re", "0x16d6", "dual", DUAL_PORT } }, .slow_by_design = true },
	{ "a storage server on two fabrics of different speeds", "cc", 0, {
		{ 1, 400, CX7, "single", INFINIBAND },
		{ 1, 100, CX7, "single", INFINIBAND | OTHER_MANAGER } }, .slow_by_design = true },
	/* clang-format on */
};

static void take_down(struct topology_port *port)
{
	port->state = PORT_DOWN;
	port->physical_state = 2; /* POLLING */
	port->sm_lid = 0;
	port->rate = 10 * GIGA;
}

static void remove_address(struct topology_port *port)
{
	static const struct netdev bare = { .up = true, .mtu = 9000 };

	port->gid_count = 0;
	port->bond_member = nullptr;
	if (port->netdev && port->netdev->address_count)
		port->netdev = &bare;
}

static void disconnect(struct topology_port *port)
{
	take_down(port);
	remove_address(port);
}

static void slow_down(struct topology_port *port)
{
	port->rate = 10 * GIGA;
}

static struct netdev *build_netdev(struct arena *arena, enum adapter_flags flags)
{
	struct netdev *netdev = arena_alloc(arena, sizeof(*netdev));
	struct address *address = arena_alloc(arena, sizeof(*address));

	CHECK(address_parse(address, "192.0.2.1/24"));
	*netdev = (struct netdev){ .mtu = flags & SMALL_MTU ? 1500 : 9000,
				   .up = !(flags & DISABLED),
				   .addresses = address,
				   .address_count = !(flags & (NO_ADDRESS | INFINIBAND)) };
	return netdev;
}

static struct topology_port *build_port(struct topology_host *host, const struct adapters *group,
					unsigned int index, unsigned int first_bus)
{
	struct arena *arena = &host->topology->arena;
	struct topology_device *device = arena_alloc(arena, sizeof(*device));
	struct topology_port *port = arena_alloc(arena, sizeof(*port));
	unsigned int function = group->flags & DUAL_PORT ? index % 2 : 0;
	enum adapter_flags flags =
		group->flags | (function && group->flags & HALF_CABLED ? DOWN | NO_ADDRESS : 0);
	bool infiniband = flags & INFINIBAND;

	*device = (struct topology_device){
		.host = host,
		.identity = { .name = "device", .first_port = 1, .last_port = 1 },
		.protocol = infiniband ? "ib" : "roce",
		.ports = port,
		.driver = driver_find(group->driver),
		.model = group->model,
		.board = group->board,
		.pci = arena_printf(arena, "0000:%02x:00.%u", first_bus + index - function,
				    function),
		.near_gpu = flags & NEAR_GPU,
	};
	*port = (struct topology_port){
		.device = device,
		.number = 1,
		.link = device->pci,
		.selected = true,
		.has_state = true,
		.physical = true,
		.state = PORT_ACTIVE,
		.physical_state = PHYSICAL_LINK_UP,
		.layer = infiniband ? LAYER_INFINIBAND : LAYER_ETHERNET,
		.sm_lid = infiniband + (flags & OTHER_MANAGER ? 1 : 0),
		.netdev_name = "eth",
		.netdev = build_netdev(arena, flags),
		.model_key =
			arena_printf(arena, "%s %s %d", group->model, group->board, infiniband),
		.rate = group->speed * GIGA,
		.default_route = flags & DEFAULT_ROUTE ? DEFAULT_ROUTE_HERE : DEFAULT_ROUTE_UNKNOWN,
		.adapter = driver_find_model(
			device->driver, (struct adapter_identity){ group->model, nullptr,
								   group->board, !infiniband }),
	};
	if (flags & DOWN)
		take_down(port);
	return port;
}

static struct topology_host *build_host(struct topology *topology, const struct layout *layout)
{
	struct topology_host *host = arena_alloc(&topology->arena, sizeof(*host));
	struct topology_device **next_device = &host->devices;
	struct topology_port **next_port = &host->ports;
	bool has_default_route = false;

	*host = (struct topology_host){ topology, .name = layout->name,
					.gpu_count = layout->gpu_count };
	for (unsigned int i = 0; layout->groups[i].count; i++) {
		has_default_route |= layout->groups[i].flags & DEFAULT_ROUTE;
		for (unsigned int j = 0; j < layout->groups[i].count; j++) {
			*next_port = build_port(host, &layout->groups[i], j, 32 * i);
			*next_device = (*next_port)->device;
			next_device = &(*next_device)->next;
			next_port = &(*next_port)->next;
		}
	}
	FOR_EACH_PORT(port, host)
		if (has_default_route && !port->default_route)
			port->default_route = DEFAULT_ROUTE_ELSEWHERE;
	host_assign_roles(host);
	return host;
}

static void each_layout_gets_its_roles(void)
{
	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts);
	     layout++) {
		CLEANUP(topology_free) struct topology topology = {};
		CLEANUP(buf_free) struct buf roles = {};

		FOR_EACH_PORT(port, build_host(&topology, layout))
			buf_add_char(&roles, "?csfn-v"[port->role]);
		if (strcmp(buf_get_string(&roles), layout->roles) != 0)
			FAIL("%s has the roles %s, expected %s", layout->name, roles.data,
			     layout->roles);
	}
}

/* The worst severity that doctor's checks port-state, like-adapters and gid give. */
static enum severity evaluate_host(struct topology_host *host)
{
	CLEANUP(findings_free) struct findings findings = {};
	enum severity worst = SEVERITY_OK;

	FOR_EACH_PORT(port, host)
		port->role = ROLE_UNKNOWN, port->role_reason = REASON_NONE;
	host_assign_roles(host);
	FOR_EACH_PORT(port, host) {
		struct gid_counts counts = { 2, 2,
					     port_is_infiniband(port) || port_has_address(port) };

		port_evaluate_state(&findings, port);
		if (port->state == PORT_ACTIVE && port_uses_gids(port))
			port_evaluate_gids(&findings, port, counts);
	}
	FOR_EACH_ACTIVE_PORT(port, host) {
		if (port_is_too_slow(port))
			port_add_too_slow(&findings, port);
	}
	for (size_t i = 0; i < findings_count(&findings); i++) {
		struct finding *finding = findings_get(&findings, i);

		if (finding_depends_on_roles(finding, RELEVANT_ALWAYS))
			finding_apply_roles(&findings, finding, RELEVANT_ALWAYS);
		if (finding->severity != SEVERITY_SKIPPED)
			worst = MAX(worst, finding->severity);
	}
	return worst;
}

/* Each subset of up to 4 rails, or of 16 with ALL_SUBSETS set. Else each prefix, and some samples.
 */
static uint64_t get_next_subset(unsigned int step, unsigned int rail_count)
{
	static constexpr unsigned int SAMPLE_COUNT = 6;
	uint64_t all = (1ULL << rail_count) - 1;

	if (rail_count <= 4 || getenv("ALL_SUBSETS"))
		return step < MIN(all, UINT16_MAX) ? all - step : 0;
	if (step < rail_count)
		return all >> step;
	step -= rail_count;
	return step < SAMPLE_COUNT ? ((0x9e3779b97f4a7c15 * (step + 1) >> 20) & all) | 2 : 0;
}

/*
 * A result that is @expected for every subset is monotonic. Where all rails are degraded alike, a
 * host with few of them may be indistinguishable from a healthy one, so @all_count is the minimum.
 */
static void check_degradation(struct topology_host *host,
			      void (*degrade)(struct topology_port *port), enum severity expected,
			      unsigned int all_count)
{
	struct topology_port *rails[32], healthy[ARRAY_SIZE(rails)];
	unsigned int count = 0;
	uint64_t subset;

	CHECK_INT(evaluate_host(host), SEVERITY_OK);
	FOR_EACH_RAIL(port, host) {
		healthy[count] = *port;
		rails[count++] = port;
	}
	CHECK(count);
	for (unsigned int step = 0; (subset = get_next_subset(step, count)); step++) {
		if (!step && count < all_count)
			continue;
		for (unsigned int i = 0; i < count; i++)
			if (subset >> i & 1)
				degrade(rails[i]);
		if (evaluate_host(host) != expected)
			FAIL("%s has severity %d, expected %d, with the rails 0x%llx degraded",
			     host->name, evaluate_host(host), expected, (unsigned long long)subset);
		for (unsigned int i = 0; i < count; i++)
			*rails[i] = healthy[i];
	}
}

static void check_monotonicity(struct topology_host *host)
{
	const struct topology_port *rail = host->ports;

	while (!port_is_rail(rail))
		rail = rail->next;

	/* With no address either, equal failures of all second ports make them uncabled. */
	bool dual_port = rail->next && port_is_rail(rail->next) &&
			 !strncmp(rail->device->pci, rail->next->device->pci, strlen("0000:00:00"));

	check_degradation(host, take_down, SEVERITY_FAULT, 1);
	if (!dual_port)
		check_degradation(host, disconnect, SEVERITY_FAULT,
				  port_is_infiniband(rail) ? 1 : 2);
	if (rail->layer != LAYER_UNKNOWN)
		check_degradation(host, slow_down, SEVERITY_FAULT,
				  port_is_infiniband(rail) ? 1 : 4);
	if (rail->layer == LAYER_ETHERNET)
		check_degradation(host, remove_address, SEVERITY_WARNING, 1);
}

static void no_layout_gets_a_better_result_with_worse_rails(void)
{
	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts);
	     layout++) {
		CLEANUP(topology_free) struct topology topology = {};

		if (layout->slow_by_design)
			CHECK_INT(evaluate_host(build_host(&topology, layout)), SEVERITY_OK);
		else
			check_monotonicity(build_host(&topology, layout));
	}
}

static void no_capture_gets_a_better_result_with_worse_rails(void)
{
	static const char *const names[] = {
		"aws-p6-b200",
		"azure-nd",
		"bond",
		"dgx-h100",
		"h100-roce-healthy",
		"h100-ib-spare-ethernet-down",
		"ib-and-roce-index-3",
		"nccl-ipv6-unset",
		"restricted-functions",
		"spare-set-down-after-dhcp",
		"unused-onboard-irdma",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		CLEANUP(topology_free) struct topology topology = {};
		const char *path =
			arena_printf(&topology.arena, "tests/data/hosts/%s.capture", names[i]);
		struct topology_host *host;
		struct session session;

		CHECK_INT(session_open(&session, nullptr, nullptr), 0);
		CHECK_INT(session_replay(&session, path), 0);
		CHECK_INT(snapshot_begin(session.host), 0);
		CHECK_INT(topology_add_host(&topology, session.host, &host), 0);
		CHECK_INT(topology_load(host, session.host, nullptr, TOPOLOGY_ROLE | TOPOLOGY_RATE),
			  0);
		snapshot_end(session.host);
		session_close(&session);
		host->name = names[i];
		check_monotonicity(host);
	}
}

static void a_vanished_rail_is_a_warning_where_the_gpus_show_it(void)
{
	for (unsigned int count = 4; count <= 8; count++) {
		struct layout layout = { "HGX", .gpu_count = 8,
					 .groups = { { count, 400, CX7, "single",
						       INFINIBAND | NEAR_GPU } } };
		CLEANUP(topology_free) struct topology topology = {};
		CLEANUP(findings_free) struct findings findings = {};

		host_evaluate_rail_count(&findings, build_host(&topology, &layout));
		CHECK_INT(findings_count(&findings), count != 4 && count != 8);
	}
}

static void slow_rails_beside_gpus_do_not_yield_to_the_front_end(void)
{
	struct layout layout = { "PCIe server", .gpu_count = 4,
				 .groups = { { 2, 10, CX7, "single", NEAR_GPU },
					     { 2, 200, BF3, "dpu", DUAL_PORT } } };
	CLEANUP(topology_free) struct topology topology = {};

	FOR_EACH_PORT(port, build_host(&topology, &layout))
		CHECK_INT(port_is_rail(port), port->device->near_gpu);
}

static void a_down_member_of_a_working_front_end_bond_is_a_warning(void)
{
	static const struct bond_member member = { "eth", "down" };
	struct layout layout = { "bonded", .groups = { { 4, 400, CX7, "single", INFINIBAND },
						       { 2, 25, CX6LX, "ocp", DUAL_PORT } } };
	CLEANUP(topology_free) struct topology topology = {};
	struct topology_host *host = build_host(&topology, &layout);
	struct topology_port *port = host->ports;

	while (port->next)
		port = port->next;

	struct netdev bond = *port->netdev;

	port->netdev = &bond;
	port->bond_member = bond.members = &member;
	port->members_disabled = (const bool[]){ false };
	take_down(port);
	CHECK_INT(evaluate_host(host), SEVERITY_FAULT);
	bond.carrier = true;
	CHECK_INT(evaluate_host(host), SEVERITY_WARNING);
}

static void a_vf_without_an_address_is_a_rail_in_a_pod_only(void)
{
	struct layout layout = { "pod", .groups = { { 1, 400, CX7, "single" },
						    { 1, 400, CX7, "vf", NO_ADDRESS } } };
	CLEANUP(topology_free) struct topology topology = {};
	struct topology_host *host = build_host(&topology, &layout);
	struct topology_port *pf = host->ports, *vf = pf->next;

	vf->device->pf_name = pf->device->pci;
	CHECK_INT(evaluate_host(host), SEVERITY_OK);
	CHECK_INT(vf->role, ROLE_VIRTUAL);
	pf->netdev_name = nullptr;
	pf->netdev = nullptr;
	CHECK_INT(evaluate_host(host), SEVERITY_WARNING);
	CHECK_INT(vf->role, ROLE_COMPUTE);
}

int main(void)
{
	RUN(slow_rails_beside_gpus_do_not_yield_to_the_front_end);
	RUN(a_down_member_of_a_working_front_end_bond_is_a_warning);
	RUN(a_vf_without_an_address_is_a_rail_in_a_pod_only);
	RUN(each_layout_gets_its_roles);
	RUN(a_vanished_rail_is_a_warning_where_the_gpus_show_it);
	RUN(no_layout_gets_a_better_result_with_worse_rails);
	RUN(no_capture_gets_a_better_result_with_worse_rails);
}
