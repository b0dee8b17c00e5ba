// SPDX-License-Identifier: MIT
/* The rule that both ends must fit, for the settings that no recorded incident has. */
#include "analysis/paths/fit.h"

#include "analysis/findings/text.h"
#include "base/cleanup.h"
#include "check.h"
#include "model/address.h"

struct test_end {
	struct topology_host host;
	struct topology_device device;
	struct topology_port port;
	struct port_network network;
	struct port_interface interface;
	struct address address;
	struct lossless lossless;
	uint16_t pkey;
	struct fit_end end;
};

static struct test_end local, remote;

static void init_end(struct test_end *end, enum link_layer layer, const char *address)
{
	*end = (struct test_end){
		.device = { &end->host },
		.port = { &end->device, .link = "mlx5_0/1", .layer = layer, .active_mtu = 4096,
			  .sm_lid = 1, .network = &end->network },
		.network = { &end->interface, &end->pkey, 1, &end->lossless },
		.interface = { "eth0", &end->address, 1 },
		.lossless.pfc = 1 << 3,
		.pkey = 0xffff,
		.end = { &end->port, .gid_version = GID_V2 },
	};
	CHECK(address_parse(&end->address, address));
}

static void init_ends(enum link_layer layer)
{
	init_end(&local, layer, "192.0.2.1/24");
	init_end(&remote, layer, "192.0.2.2/24");
}

/* @expected is the codes of the findings, each with a space after it. */
static void check_misfits(const char *expected)
{
	CLEANUP(findings_free) struct findings findings = {};
	CLEANUP(buf_free) struct buf codes = {}, summaries = {};

	path_check_fit(&local.end, &remote.end, &findings);
	for (size_t i = 0; i < findings_count(&findings); i++) {
		buf_printf(&codes, "%s ", finding_types[findings_get(&findings, i)->code].code);
		finding_format_summary(&summaries, findings_get(&findings, i));
	}
	CHECK_STR(buf_get_string(&codes), expected);
	CHECK(!strstr(buf_get_string(&summaries), "unknown"));
}

static void a_partition_needs_one_full_member(void)
{
	init_ends(LAYER_INFINIBAND);
	local.pkey = 0x7fff;
	check_misfits("");
	remote.pkey = 0x7fff;
	check_misfits("no-common-pkey ");
	remote.pkey = 0x8001;
	check_misfits("no-common-pkey ");
	remote.network.pkey_count = 0;
	check_misfits("");
}

static void infiniband_ends_need_one_subnet_and_link_layer(void)
{
	init_ends(LAYER_INFINIBAND);
	remote.port.subnet_prefix = 1;
	check_misfits("subnet-prefixes-differ ");
	remote.port.layer = LAYER_ETHERNET;
	check_misfits("link-layers-differ ");
	remote.port.layer = LAYER_UNREADABLE;
	check_misfits("");
}

static void gids_need_one_type_and_family(void)
{
	init_ends(LAYER_ETHERNET);
	remote.end.gid_version = GID_V1;
	check_misfits("gid-types-differ ");
	init_end(&remote, LAYER_ETHERNET, "2001:db8::2/64");
	check_misfits("");
	local.end = (struct fit_end){ &local.port, local.address, true };
	remote.end = (struct fit_end){ &remote.port, remote.address, true };
	check_misfits("address-families-differ ");
}

static void different_subnets_fit_unless_a_route_is_known_to_be_missing(void)
{
	struct route_entry route = {};

	init_ends(LAYER_ETHERNET);
	init_end(&remote, LAYER_ETHERNET, "198.51.100.2/31");
	check_misfits("");
	local.interface.has_routes = true;
	check_misfits("no-route ");
	local.interface.routes = &route;
	CHECK(address_parse(&route.destination, "::/0"));
	check_misfits("no-route ");
	CHECK(address_parse(&route.destination, "0.0.0.0/0"));
	check_misfits("");
}

static void each_other_difference_is_reported(void)
{
	init_ends(LAYER_ETHERNET);
	remote.interface.vlan = 100;
	remote.port.active_mtu = 1024;
	remote.lossless.pfc = 0;
	local.end.has_dscp = remote.end.has_dscp = true;
	local.end.dscp = 26;
	check_misfits("vlans-differ mtus-differ pfc-priorities-differ traffic-classes-differ ");
	local.end.has_path_mtu = true;
	check_misfits("vlans-differ pfc-priorities-differ traffic-classes-differ ");
}

int main(void)
{
	RUN(a_partition_needs_one_full_member);
	RUN(infiniband_ends_need_one_subnet_and_link_layer);
	RUN(gids_need_one_type_and_family);
	RUN(different_subnets_fit_unless_a_route_is_known_to_be_missing);
	RUN(each_other_difference_is_reported);
	return 0;
}
