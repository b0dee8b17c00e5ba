// SPDX-License-Identifier: MIT
/* The rules for jobs, processes and lossless Ethernet, at their boundaries. */
#include "analysis/findings/text.h"
#include "analysis/hardware/lossless.h"
#include "analysis/jobs/gid_choice.h"
#include "analysis/processes/processes.h"
#include "base/cleanup.h"
#include "check.h"

static struct topology_host host = { .name = "gpu1" };
static struct topology_device device = { &host, .identity.name = "mlx5_0" };
static struct topology_port port = { &device, .link = "mlx5_0/1", .selected = true,
				     .model_key = "mlx5" };

static void each_gid_criterion_outweighs_all_later_ones(void)
{
	struct gid_candidate gids[] = {
		{ .version = GID_V1, .routable = true, .ipv4 = true, .on_port_netdev = true },
		{ .version = GID_V2, .ipv4 = true, .on_port_netdev = true },
		{ .version = GID_V2, .routable = true, .on_port_netdev = true },
		{ .version = GID_V2, .routable = true, .ipv4 = true },
		{ .version = GID_V2, .routable = true, .ipv4 = true, .on_port_netdev = true },
		{ .version = GID_V2, .routable = true, .ipv4 = true, .on_port_netdev = true },
	};

	CHECK(!gid_choose_best(gids, ARRAY_SIZE(gids)));
	for (size_t i = 0; i < ARRAY_SIZE(gids); i++) {
		gids[i].readable = gids[i].roce = true;
		gids[i].owner = OWNER_HERE;
		CHECK_INT(gid_choose_best(gids, ARRAY_SIZE(gids)) - gids, i < 4 ? i : 4);
	}
}

static void bits_are_formatted_as_ranges(void)
{
	CLEANUP(buf_free) struct buf text = {};
	struct value bits = VALUE_FROM_BITS(0x80000000ff000009);

	value_format(&text, &bits);
	CHECK_STR(buf_get_string(&text), "0,3,24-31,63");
	CHECK_INT(VALUE_FROM_BITS(0x5555555555555555).length, 32);
	CHECK_INT(VALUE_FROM_BITS(0).type, TYPE_ABSENT);
}

static void memlock_is_a_fault_once_no_page_fits(void)
{
	static const struct {
		uint64_t pinned;
		enum finding_code code;
	} cases[] = {
		{ 368639, FINDING_MEMLOCK_OK },
		{ 368640, FINDING_MEMLOCK_NEARLY_EXHAUSTED },
		{ 405504, FINDING_MEMLOCK_NEARLY_EXHAUSTED },
		{ 405505, FINDING_MEMLOCK_EXHAUSTED },
	};
	CLEANUP(findings_free) struct findings findings = {};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct memlock_usage usage = { .has_limit = true,
					       .limit = 409600,
					       .pinned = cases[i].pinned };

		process_evaluate_memlock(suspect_from_process(&host, 7), &usage, &findings);
		CHECK_INT(findings_get(&findings, i)->code, cases[i].code);
	}
}

static void a_qos_tie_has_the_same_outlier_in_either_order(void)
{
	static const struct dcb dscp = { .has_pfc = true, .pfc = 8, .trusts_dscp = true };
	static const struct dcb pcp = { .has_pfc = true, .pfc = 8 };
	const struct qos_netdev netdevs[] = { { &port, "e0", &dscp },
					      { &port, "e1", &pcp },
					      { &port, "e0", &dscp } };

	for (size_t first = 0; first < 2; first++) {
		CLEANUP(findings_free) struct findings findings = {};
		CLEANUP(buf_free) struct buf text = {};

		qos_compare_settings(netdevs + first, 2, &findings);
		CHECK_INT(findings_count(&findings), 1);
		finding_format_summary(&text, findings_get(&findings, 0));
		CHECK_STR(buf_get_string(&text), "e1 has trust pcp, but e0 has trust dscp");
	}
}

int main(void)
{
	RUN(each_gid_criterion_outweighs_all_later_ones);
	RUN(bits_are_formatted_as_ranges);
	RUN(memlock_is_a_fault_once_no_page_fits);
	RUN(a_qos_tie_has_the_same_outlier_in_either_order);
}
