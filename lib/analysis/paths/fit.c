// SPDX-License-Identifier: MIT
#include "analysis/paths/fit.h"

#include "analysis/hardware/lossless.h"
#include "model/address.h"

static constexpr uint16_t PKEY_FULL_MEMBER = 0x8000;

/* One end, with the address and the interface that it uses. Either may be nullptr. */
struct resolved_end {
	const struct fit_end *end;
	const struct topology_port *port;
	const struct address *address; /* With its prefix, if an interface has it. */
	const struct port_interface *interface;
};

static void add_misfit(struct findings *findings, enum finding_code code,
		       const struct resolved_end *suspect, const struct resolved_end *peer,
		       struct value evidence)
{
	findings_add(findings, code, suspect_from_port(suspect->port), evidence,
		     suspect_from_port(peer->port));
}

static bool is_link_local(const struct address *address)
{
	return address->bytes[0] == 0xfe && (address->bytes[1] & 0xc0) == 0x80;
}

static bool is_same_address(const struct address *a, const struct address *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

/* An end that names no address has one only if the port has a single routable address. */
static struct resolved_end resolve_end(const struct fit_end *end)
{
	const struct port_network *network = end->port->network;
	struct resolved_end unresolved = { end, end->port,
					   end->has_address ? &end->address : nullptr };
	struct resolved_end resolved = unresolved;

	for (auto interface = network ? network->interfaces : nullptr; interface;
	     interface = interface->next) {
		for (size_t i = 0; i < interface->address_count; i++) {
			const struct address *address = &interface->addresses[i];

			if (end->has_address ? !is_same_address(address, &end->address) :
					       is_link_local(address))
				continue;
			if (resolved.interface)
				return unresolved;
			resolved.address = address;
			resolved.interface = interface;
		}
	}
	return resolved;
}

static bool have_common_partition(const struct port_network *a, const struct port_network *b)
{
	for (size_t i = 0; i < a->pkey_count; i++)
		for (size_t j = 0; j < b->pkey_count; j++)
			if (!((a->pkeys[i] ^ b->pkeys[j]) & ~PKEY_FULL_MEMBER) &&
			    (a->pkeys[i] | b->pkeys[j]) & PKEY_FULL_MEMBER)
				return true;
	return false;
}

static struct value value_from_hex(uint64_t number)
{
	return (struct value){ TYPE_NUMBER, STYLE_HEX, .number = number };
}

static void check_infiniband(const struct resolved_end *local, const struct resolved_end *remote,
			     struct findings *findings)
{
	const struct topology_port *a = local->port, *b = remote->port;

	if (a->sm_lid && b->sm_lid && a->subnet_prefix != b->subnet_prefix)
		add_misfit(findings, FINDING_ENDS_PREFIXES_DIFFER, local, remote,
			   EVIDENCE({ "prefix", { TYPE_GUID, .number = a->subnet_prefix } },
				    { "peer-prefix", { TYPE_GUID, .number = b->subnet_prefix } }));
	if (a->network && b->network && a->network->pkey_count && b->network->pkey_count &&
	    !have_common_partition(a->network, b->network))
		add_misfit(findings, FINDING_ENDS_NO_COMMON_PKEY, local, remote,
			   EVIDENCE({ "pkey", value_from_hex(a->network->pkeys[0]) },
				    { "peer-pkey", value_from_hex(b->network->pkeys[0]) }));
}

#define ADDRESS_EVIDENCE(local, remote)                               \
	{ "address", value_from_address((local)->address) },          \
	{                                                             \
		"peer-address", value_from_address((remote)->address) \
	}

static bool is_on_link(const struct resolved_end *from, const struct address *address)
{
	return from->interface && address_matches(address, from->address);
}

/* Another port of the remote host that is in the subnet of @from. */
static const struct topology_port *find_port_on_rail(const struct resolved_end *from,
						     const struct resolved_end *to)
{
	FOR_EACH_PORT(port, to->port->device->host)
		for (size_t i = 0; port->netdev && i < port->netdev->address_count; i++)
			if (port != to->port && port != from->port &&
			    is_on_link(from, &port->netdev->addresses[i]))
				return port;
	return nullptr;
}

static bool has_route(const struct resolved_end *from, const struct resolved_end *to)
{
	for (const struct route_entry *route = from->interface->routes; route; route = route->next)
		if (route->destination.ipv4 == address_is_mapped_ipv4(to->address) &&
		    address_matches(to->address, &route->destination))
			return true;
	return false;
}

enum route_state : uint8_t {
	ROUTE_UNKNOWN,
	ROUTE_PRESENT,
	ROUTE_MISSING,
};

static enum route_state get_route_state(const struct resolved_end *from,
					const struct resolved_end *to)
{
	if (!from->interface || !from->interface->has_routes || is_link_local(to->address))
		return ROUTE_UNKNOWN;
	return has_route(from, to) ? ROUTE_PRESENT : ROUTE_MISSING;
}

static void add_missing_route(const struct resolved_end *from, const struct resolved_end *to,
			      struct findings *findings)
{
	add_misfit(findings, FINDING_ENDS_NO_ROUTE, from, to,
		   EVIDENCE(ADDRESS_EVIDENCE(from, to),
			    { "netdev", value_from_text(from->interface->name) }));
}

/* Returns whether it added a finding. If one end has a route, the rails are meant to be joined. */
static bool check_routes(const struct resolved_end *local, const struct resolved_end *remote,
			 struct findings *findings)
{
	enum route_state outbound = get_route_state(local, remote),
			 inbound = get_route_state(remote, local);
	bool routed = outbound == ROUTE_PRESENT || inbound == ROUTE_PRESENT;
	bool unrouted = outbound == ROUTE_MISSING || inbound == ROUTE_MISSING;
	const struct topology_port *on_rail =
		is_on_link(local, remote->address) || is_link_local(remote->address) ?
			nullptr :
			find_port_on_rail(local, remote);

	if (on_rail && !(routed && unrouted))
		add_misfit(findings,
			   routed ? FINDING_ENDS_ON_ROUTED_RAILS : FINDING_ENDS_ON_DIFFERENT_RAILS,
			   local, remote,
			   EVIDENCE(ADDRESS_EVIDENCE(local, remote),
				    { "rail-link", value_from_text(on_rail->link) },
				    { "unrouted", value_from_bool(outbound == ROUTE_MISSING) }));
	else if (outbound == ROUTE_MISSING)
		add_missing_route(local, remote, findings);
	else if (inbound == ROUTE_MISSING)
		add_missing_route(remote, local, findings);
	return on_rail || unrouted;
}

static struct value value_from_mac(const uint8_t mac[MAC_LENGTH])
{
	struct value value = { TYPE_NUMBER, STYLE_MAC };

	for (size_t i = 0; i < MAC_LENGTH; i++)
		value.number = value.number << 8 | mac[i];
	return value;
}

/* The interface of @host that has @mac, or nullptr. */
static const char *find_mac_owner(const struct topology_host *host, const uint8_t *mac)
{
	FOR_EACH_PORT(port, host)
		if (port->netdev && port->netdev->has_mac &&
		    !memcmp(port->netdev->mac, mac, MAC_LENGTH))
			return port->netdev_name;
	return nullptr;
}

static void check_neighbour(const struct resolved_end *from, const struct resolved_end *to,
			    struct findings *findings)
{
	const struct neighbour *entry = from->interface->neighbours;
	const char *owner;

	while (entry && !is_same_address(&entry->address, to->address))
		entry = entry->next;
	if (!entry || !entry->has_mac || entry->state < NEIGHBOUR_STALE ||
	    !to->interface->has_mac || !memcmp(entry->mac, to->interface->mac, MAC_LENGTH))
		return;
	owner = find_mac_owner(to->port->device->host, entry->mac);
	add_misfit(findings, owner ? FINDING_ENDS_ARP_FLUX : FINDING_ENDS_WRONG_NEIGHBOUR,
		   owner ? to : from, owner ? from : to,
		   EVIDENCE({ "destination", value_from_address(&entry->address) },
			    { "mac", value_from_mac(entry->mac) },
			    { "expected-mac", value_from_mac(to->interface->mac) },
			    { "netdev", value_from_text(owner ?: from->interface->name) }));
}

/* Whether @end has a routable address in the family that @other uses. */
static bool has_family_of(const struct resolved_end *end, const struct resolved_end *other)
{
	for (size_t i = 0; i < end->port->gid_count; i++) {
		const struct address *address = &end->port->gids[i].address;

		if (end->port->gids[i].readable && !is_link_local(address) &&
		    address_is_mapped_ipv4(address) == address_is_mapped_ipv4(other->address))
			return true;
	}
	return false;
}

/* The suspect is the end that has a GID which would fit, if only one has. */
static void add_different_families(const struct resolved_end *local,
				   const struct resolved_end *remote, struct findings *findings)
{
	bool is_reversed = has_family_of(remote, local) && !has_family_of(local, remote);
	const struct resolved_end *suspect = is_reversed ? remote : local;
	const struct resolved_end *peer = is_reversed ? local : remote;

	add_misfit(findings, FINDING_ENDS_FAMILIES_DIFFER, suspect, peer,
		   EVIDENCE(ADDRESS_EVIDENCE(suspect, peer)));
}

static void check_addresses(const struct resolved_end *local, const struct resolved_end *remote,
			    struct findings *findings)
{
	if (address_is_mapped_ipv4(local->address) != address_is_mapped_ipv4(remote->address)) {
		if (local->end->has_address && remote->end->has_address)
			add_different_families(local, remote, findings);
		return;
	}
	if (check_routes(local, remote, findings) || !local->interface || !remote->interface ||
	    !is_on_link(local, remote->address))
		return;
	check_neighbour(local, remote, findings);
	check_neighbour(remote, local, findings);
	if (local->interface->vlan != remote->interface->vlan)
		add_misfit(findings, FINDING_ENDS_VLANS_DIFFER, local, remote,
			   EVIDENCE({ "vlan", value_from_number(local->interface->vlan) },
				    { "peer-vlan", value_from_number(remote->interface->vlan) }));
}

static void check_priorities(const struct resolved_end *local, const struct resolved_end *remote,
			     struct findings *findings)
{
	const struct lossless *a = local->port->network ? local->port->network->lossless : nullptr;
	const struct lossless *b =
		remote->port->network ? remote->port->network->lossless : nullptr;

	if (a && b && a->pfc != b->pfc)
		add_misfit(findings, FINDING_ENDS_PFC_DIFFERS, local, remote,
			   EVIDENCE({ "pfc", value_if(a->pfc, VALUE_FROM_BITS(a->pfc)) },
				    { "has-pfc", value_from_bool(a->pfc) },
				    { "peer-pfc", value_if(b->pfc, VALUE_FROM_BITS(b->pfc)) },
				    { "peer-has-pfc", value_from_bool(b->pfc) }));
	if (local->end->has_dscp && remote->end->has_dscp && local->end->dscp != remote->end->dscp)
		add_misfit(findings, FINDING_ENDS_CLASSES_DIFFER, local, remote,
			   EVIDENCE({ "dscp", value_from_number(local->end->dscp) },
				    { "peer-dscp", value_from_number(remote->end->dscp) }));
	if (local->end->has_sl && remote->end->has_sl && local->end->sl != remote->end->sl)
		add_misfit(findings, FINDING_ENDS_CLASSES_DIFFER, local, remote,
			   EVIDENCE({ "sl", value_from_number(local->end->sl) },
				    { "peer-sl", value_from_number(remote->end->sl) }));
}

static void check_mtus(const struct resolved_end *local, const struct resolved_end *remote,
		       struct findings *findings)
{
	bool local_is_lower = local->port->active_mtu < remote->port->active_mtu;
	const struct resolved_end *low = local_is_lower ? local : remote;
	const struct resolved_end *high = local_is_lower ? remote : local;
	const struct netdev *netdev = high->port->netdev;

	if (local->end->has_path_mtu || !low->port->active_mtu ||
	    low->port->active_mtu == high->port->active_mtu)
		return;
	add_misfit(findings, FINDING_ENDS_MTUS_DIFFER, low, high,
		   EVIDENCE({ "active-mtu", value_from_number(low->port->active_mtu) },
			    { "peer-active-mtu", value_from_number(high->port->active_mtu) },
			    { "netdev", value_from_text(low->port->netdev_name) },
			    { "peer-mtu",
			      value_if(netdev, value_from_number(netdev ? netdev->mtu : 0)) }));
}

void path_check_fit(const struct fit_end *local_end, const struct fit_end *remote_end,
		    struct findings *findings)
{
	struct resolved_end local = resolve_end(local_end), remote = resolve_end(remote_end);
	enum link_layer layer = local.port->layer;

	if (local.port == remote.port || layer <= LAYER_UNKNOWN ||
	    remote.port->layer <= LAYER_UNKNOWN)
		return;
	if (layer != remote.port->layer) {
		add_misfit(findings, FINDING_ENDS_LAYERS_DIFFER, &local, &remote,
			   EVIDENCE({ "layer", value_from_enum(layer, link_layers) },
				    { "peer-layer",
				      value_from_enum(remote.port->layer, link_layers) }));
		return;
	}
	if (local_end->gid_version && remote_end->gid_version &&
	    local_end->gid_version != remote_end->gid_version)
		add_misfit(findings, FINDING_ENDS_GID_TYPES_DIFFER, &local, &remote,
			   EVIDENCE({ "v2", value_from_bool(local_end->gid_version == GID_V2) }));
	if (layer == LAYER_INFINIBAND)
		check_infiniband(&local, &remote, findings);
	else if (local.address && remote.address)
		check_addresses(&local, &remote, findings);
	check_mtus(&local, &remote, findings);
	check_priorities(&local, &remote, findings);
}
