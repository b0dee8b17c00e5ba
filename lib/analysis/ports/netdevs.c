// SPDX-License-Identifier: MIT
/* The rules for the interfaces of active ports: bonds, and shared IPv4 subnets. */
#include "analysis/ports/role.h"
#include "analysis/ports/rules.h"
#include "model/address.h"
#include "objects/device/gid.h"

static constexpr uint64_t ARP_IGNORE_ALL = 8;
static constexpr uint64_t ARP_ANNOUNCE_BEST = 2;
static constexpr uint64_t RP_FILTER_STRICT = 1;

/* A fix adds the index of an interface to this, which is above the tables that the kernel has. */
static constexpr uint32_t FIRST_ROUTING_TABLE = 1000;

static bool are_names_equal(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

static bool have_same_netns(const struct topology_port *a, const struct topology_port *b)
{
	return are_names_equal(a->device->netns_name, b->device->netns_name);
}

static bool is_first_port_of_netdev(const struct topology_port *port)
{
	FOR_EACH_ACTIVE_PORT(other, port->device->host) {
		if (other->selected && have_same_netns(port, other) &&
		    are_names_equal(port->netdev_name, other->netdev_name))
			return other == port;
	}
	return false;
}

static void evaluate_bond(struct findings *findings, const struct topology_port *port)
{
	const struct bond_member *members = port->netdev->members;
	struct value bond = value_from_text(port->netdev_name);
	size_t count_before = findings_count(findings);

	for (size_t i = 0; i < port->netdev->member_count; i++)
		if (!strcmp(members[i].state, "down"))
			findings_add(findings,
				     port->members_disabled[i] ? FINDING_BOND_MEMBER_DISABLED :
								 FINDING_BOND_MEMBER_NO_LINK,
				     suspect_from_port(port),
				     EVIDENCE({ "bond", bond },
					      { "member", value_from_text(members[i].name) }));
	if (findings_count(findings) == count_before)
		findings_add(findings, FINDING_BOND_COMPLETE, suspect_from_port(port),
			     EVIDENCE({ "bond", bond }));
}

void host_evaluate_bonds(struct findings *findings, const struct topology_host *host)
{
	FOR_EACH_ACTIVE_PORT(port, host) {
		if (port->netdev && port->netdev->member_count && is_first_port_of_netdev(port))
			evaluate_bond(findings, port);
	}
}

static bool has_address_in_subnet(const struct netdev *netdev, const struct address *subnet)
{
	for (size_t i = 0; i < netdev->address_count; i++)
		if (netdev->addresses[i].ipv4 && address_matches(&netdev->addresses[i], subnet))
			return true;
	return false;
}

/* Whether the two have different interfaces, which ARP and routing do not separate. */
static bool have_same_routing_domain(const struct topology_port *a, const struct topology_port *b)
{
	return b->netdev && !are_names_equal(a->netdev_name, b->netdev_name) &&
	       (a->layer == LAYER_ETHERNET) == (b->layer == LAYER_ETHERNET) &&
	       have_same_netns(a, b) && are_names_equal(a->netdev->vrf, b->netdev->vrf);
}

const struct address *port_find_shared_address(const struct topology_port *port)
{
	for (size_t i = 0; port->netdev && i < port->netdev->address_count; i++) {
		const struct address *address = &port->netdev->addresses[i];

		if (!address->ipv4 || !address_is_routable(address))
			continue;
		FOR_EACH_ACTIVE_PORT(other, port->device->host) {
			if (have_same_routing_domain(port, other) &&
			    has_address_in_subnet(other->netdev, address))
				return address;
		}
	}
	return nullptr;
}

/*
 * By default Linux answers ARP for any of its addresses on every interface ("ARP flux"), so a peer
 * may send to the wrong adapter, which does not have the QP.
 */
void port_evaluate_shared_subnet(struct findings *findings, const struct topology_port *port,
				 const struct address *address, const struct arp_settings *arp)
{
	bool flux = arp && !arp->filter && arp->ignore != 1 && arp->ignore != 2 &&
		    arp->ignore != ARP_IGNORE_ALL;
	bool drops = arp && arp->rp_filter == RP_FILTER_STRICT && !arp->has_source_rule;
	enum finding_code code = FINDING_SHARED_SUBNET_CONFIGURED;
	struct address subnet = address_get_subnet(address);

	if (!arp)
		code = FINDING_ARP_SETTINGS_UNKNOWN;
	else if (arp->filter && !arp->has_source_rule)
		code = FINDING_SOURCE_RULE_MISSING;
	else if (flux || drops)
		code = FINDING_SHARED_SUBNET_UNCONFIGURED;
	findings_add(findings, code, suspect_from_port(port),
		     EVIDENCE({ "subnet", value_from_address(&subnet) },
			      { "netdev", value_from_text(port->netdev_name) },
			      { "arp-flux", value_if(arp, value_from_bool(flux)) },
			      { "announces-any",
				value_if(arp, value_from_bool(arp &&
							      arp->announce < ARP_ANNOUNCE_BEST)) },
			      { "strict-rp-filter", value_if(arp, value_from_bool(drops)) }));
}

bool port_has_subnet(const struct topology_port *port, const struct address *address)
{
	return address->ipv4 && address->prefix < 32 && address_is_routable(address) &&
	       !port->netdev->vrf;
}

/* A VLAN or a macvlan on a RoCE port has its addresses in the GID table. */
static bool has_rdma(const struct topology_host *host, const char *name,
		     const struct netdev *netdev)
{
	FOR_EACH_PORT(port, host) {
		if (are_names_equal(name, port->netdev_name))
			return true;
		for (uint32_t i = 0; i < port->gid_count; i++)
			if (address_is_routable(&port->gids[i].address) &&
			    netdev_has_address(netdev, &port->gids[i].address))
				return true;
	}
	return false;
}

/* rdma_cm then finds no device for a peer, and the peer's ARP gets the wrong hardware address. */
void port_evaluate_subnet_route(struct findings *findings, const struct topology_port *port,
				const struct address *address, const char *other_name,
				const struct netdev *other)
{
	struct address subnet = address_get_subnet(address), source = *address;

	if ((!port_is_rail(port) && port->naming == NAMED_NOWHERE) ||
	    !has_address_in_subnet(other, address) ||
	    has_rdma(port->device->host, other_name, other))
		return;
	source.has_prefix = false;
	findings_add(findings, FINDING_SUBNET_ROUTE_WITHOUT_RDMA, suspect_from_port(port),
		     EVIDENCE({ "subnet", value_from_address(&subnet) },
			      { "address", value_from_address(&source) },
			      { "netdev", value_from_text(port->netdev_name) },
			      { "other-netdev", value_from_text(other_name) },
			      { "table",
				value_from_number(FIRST_ROUTING_TABLE + port->netdev->index) }));
}
