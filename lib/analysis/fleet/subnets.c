// SPDX-License-Identifier: MIT
/*
 * Finds a rail that is in the IP subnet of another rail. Subnets need not be equal across hosts:
 * a fabric may have one for each host or rack, or one for all rails.
 */
#include "analysis/fleet/fleet.h"
#include "base/cleanup.h"
#include "model/address.h"
#include "objects/device/gid.h"

static bool is_same_rail(const struct topology_port *a, const struct topology_port *b)
{
	return a->device->fleet_name == b->device->fleet_name && a->number == b->number;
}

/* The first routable address of @rail's counterpart on @host, or nullptr. */
static const struct address *find_rail_address(const struct topology_host *host,
					       const struct topology_port *rail)
{
	FOR_EACH_PORT(port, host) {
		if (!is_same_rail(port, rail) || !port->netdev)
			continue;
		for (size_t i = 0; i < port->netdev->address_count; i++)
			if (address_is_routable(&port->netdev->addresses[i]))
				return &port->netdev->addresses[i];
	}
	return nullptr;
}

/* Of the hosts with a rail in one subnet: on how many it is a given rail, or only another. */
struct subnet_votes {
	size_t same_count, other_count;
	const struct address *expected; /* What the given rail has on one of the latter. */
};

static struct subnet_votes count_votes(const struct observation *group, size_t count,
				       const struct topology_port *rail)
{
	struct subnet_votes votes = {};

	for (size_t i = 0; i < count;) {
		const struct topology_host *host = group[i].port->device->host;
		const struct address *address = nullptr;
		bool has_rail = false;

		for (; i < count && group[i].port->device->host == host; i++)
			has_rail |= is_same_rail(group[i].port, rail);
		if (!has_rail)
			address = find_rail_address(host, rail);
		votes.same_count += has_rail;
		votes.other_count += address != nullptr;
		votes.expected = votes.expected ?: address;
	}
	return votes;
}

static const char *format_subnet(struct fleet *fleet, const struct address *address)
{
	struct address subnet = address_get_subnet(address);

	address_format(&fleet->scratch, &subnet, STYLE_PLAIN);
	return fleet_intern_scratch(fleet);
}

void fleet_find_misplaced_rails(struct fleet *fleet, const struct observation *group, size_t count)
{
	CLEANUP(map_free) struct map votes_by_rail = {};

	for (const struct observation *member = group; member < group + count; member++) {
		const uintptr_t key[] = { (uintptr_t)member->port->device->fleet_name,
					  member->port->number };
		bool added = false;
		struct subnet_votes *votes =
			map_add(&votes_by_rail, key, sizeof(key), sizeof(*votes), &added);
		struct outlier outlier = { .text = member->text, .code = "rail-in-other-subnet" };

		fleet->failed |= !votes;
		if (votes && added)
			*votes = count_votes(group, count, member->port);
		if (!votes || votes->other_count < votes->same_count)
			continue;
		if (votes->other_count > votes->same_count) {
			outlier.majority = format_subnet(fleet, votes->expected);
			outlier.majority_count = votes->other_count;
		}
		fleet_add_outlier(fleet, member, outlier);
	}
}
