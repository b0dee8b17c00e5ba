// SPDX-License-Identifier: MIT
/* How an address or a LID leads to a port. The hosts are built. */
#include "analysis/topology.h"
#include "base/cleanup.h"
#include "check.h"
#include "model/address.h"

static struct topology_port *add_port(struct topology *topology, uint32_t lid, uint8_t lmc,
				      uint32_t sm_lid)
{
	struct topology_host *host = arena_alloc(&topology->arena, sizeof(*host));
	struct topology_device *device = arena_alloc(&topology->arena, sizeof(*device));
	struct topology_port *port = arena_alloc(&topology->arena, sizeof(*port));

	host->topology = topology;
	device->host = host;
	*port = (struct topology_port){
		.device = device, .lid = lid, .lmc = lmc, .sm_lid = sm_lid
	};
	topology_add_lids(port);
	return port;
}

static void a_lid_that_two_rails_have_is_ambiguous_until_a_connection_joins_one(void)
{
	CLEANUP(topology_free) struct topology topology = {};
	struct topology_port *source = add_port(&topology, 4, 0, 1);
	struct topology_port *same_rail = add_port(&topology, 5, 0, 1), *port;

	add_port(&topology, 5, 0, 1);
	CHECK_INT(topology_resolve(&topology, source, (struct destination){ .lid = 5 }, &port),
		  RESOLVED_AMBIGUOUS);
	CHECK(!port);
	topology_join_subnets(source, same_rail);
	CHECK_INT(topology_resolve(&topology, source, (struct destination){ .lid = 5 }, &port),
		  RESOLVED_CERTAIN);
	CHECK(port == same_rail);
}

static void a_lid_under_another_subnet_manager_is_no_candidate(void)
{
	CLEANUP(topology_free) struct topology topology = {};
	struct topology_port *source = add_port(&topology, 4, 0, 1);
	struct topology_port *same_manager = add_port(&topology, 5, 0, 1), *port;

	add_port(&topology, 5, 0, 2);
	CHECK_INT(topology_resolve(&topology, source, (struct destination){ .lid = 5 }, &port),
		  RESOLVED_LIKELY);
	CHECK(port == same_manager);
}

static void a_port_has_every_lid_that_its_lmc_adds(void)
{
	CLEANUP(topology_free) struct topology topology = {};
	struct topology_port *port = add_port(&topology, 8, 2, 1);

	CHECK(topology_find_lid(&topology, 11)->port == port);
	CHECK(!topology_find_lid(&topology, 12));
}

static void an_address_is_certain_only_if_one_port_has_it(void)
{
	CLEANUP(topology_free) struct topology topology = {};
	struct topology_port *holder = add_port(&topology, 0, 0, 0), *port;
	struct address address;
	struct destination destination = { &address };

	CHECK(address_parse(&address, "192.0.2.1"));
	CHECK_INT(topology_resolve(&topology, nullptr, destination, &port), RESOLVED_NONE);
	topology_add_address(holder, &address);
	topology_add_address(holder, &address);
	CHECK_INT(topology_resolve(&topology, nullptr, destination, &port), RESOLVED_CERTAIN);
	CHECK(port == holder);
	topology_add_address(add_port(&topology, 0, 0, 0), &address);
	CHECK_INT(topology_resolve(&topology, nullptr, destination, &port), RESOLVED_AMBIGUOUS);
}

int main(void)
{
	RUN(a_lid_that_two_rails_have_is_ambiguous_until_a_connection_joins_one);
	RUN(a_lid_under_another_subnet_manager_is_no_candidate);
	RUN(a_port_has_every_lid_that_its_lmc_adds);
	RUN(an_address_is_certain_only_if_one_port_has_it);
}
