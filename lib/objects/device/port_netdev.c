// SPDX-License-Identifier: MIT
/* The network interface through which a port is used, and the fields that come from it. */
#include "objects/device/gid.h"
#include "objects/device/port.h"
#include "source/sysfs/driver.h"

bool port_is_plane(struct row *row)
{
	return attrs_get(&row->device->attrs, NLDEV_PARENT_NAME);
}

/* In switchdev mode a device has the uplink, and then a port for each vport that it could have. */
bool port_is_physical(struct row *row)
{
	return !port_is_plane(row) && (row->port == row->device->first_port ||
				       !device_is_switchdev(row->listing->host, row->device));
}

bool netdev_has_routable_address(const struct netdev *netdev)
{
	for (size_t i = 0; netdev && i < netdev->address_count; i++)
		if (address_is_routable(&netdev->addresses[i]))
			return true;
	return false;
}

/* Netlink names no interface for InfiniBand. A container may have only a child interface. */
static const char *find_ipoib_name(struct row *row)
{
	const struct ipoib *ipoib, *best = nullptr;
	uint64_t layer, guid;

	if (!row_get_number(row, "link-layer", &layer) || layer != LAYER_INFINIBAND ||
	    host_read_ipoib(row->listing->host, &ipoib) || !ipoib ||
	    !row_get_number(row, "guid", &guid))
		return nullptr;
	for (; ipoib; ipoib = ipoib->next)
		if (ipoib->guid == guid && (!best || (best->child && !ipoib->child)))
			best = ipoib;
	return best ? best->name : nullptr;
}

/* A pod with a macvlan or ipvlan cannot see the port's interface, but has GIDs of its own. */
static const char *find_pod_netdev_name(struct row *row)
{
	struct host *host = row->listing->host;
	const struct netdev *netdev;
	struct gid_table *table;

	if (row_get(row, "link-layer")->number != LAYER_ETHERNET ||
	    device_is_switchdev(host, row->device) ||
	    host_read_gids(host, row->device, row->port, &table))
		return nullptr;
	for (size_t i = 0; i < table->count; i++)
		if (gid_get_owner(&table->gids[i], &netdev) == OWNER_HERE && netdev)
			return gid_read_netdev(&table->gids[i]);
	return nullptr;
}

static const char *find_own_netdev_name(struct row *row)
{
	const char *name = attrs_get_string(row->attrs, NLDEV_NDEV_NAME);

	return name ?: find_ipoib_name(row);
}

static const char *find_bond_name(struct row *row, const char *member)
{
	const struct netdev *netdev;

	return host_read_netdev(row->listing->host, member, &netdev) ? nullptr : netdev->bond;
}

bool get_port_netdev(struct row *row, const struct field *field, struct value *value)
{
	const char *own = find_own_netdev_name(row), *name;

	host_begin_optional_facts(row->listing->host);
	name = own ? find_bond_name(row, own) : find_pod_netdev_name(row);
	host_end_optional_facts(row->listing->host);
	return value_set_text(value, name ?: own);
}

const struct netdev *port_get_netdev(struct row *row)
{
	const char *name = row_get_text(row, "netdev");
	const struct netdev *netdev;

	return name && !host_read_netdev(row->listing->host, name, &netdev) ? netdev : nullptr;
}

const struct bond_member *port_get_bond_member(struct row *row)
{
	const struct netdev *bond = port_get_netdev(row);
	const char *own = bond && bond->member_count ? find_own_netdev_name(row) : nullptr;

	for (size_t i = 0; own && i < bond->member_count; i++)
		if (!strcmp(bond->members[i].name, own))
			return &bond->members[i];
	return nullptr;
}

bool get_port_netdev_index(struct row *row, const struct field *field, struct value *value)
{
	const char *own = attrs_get_string(row->attrs, NLDEV_NDEV_NAME),
		   *name = row_get_text(row, "netdev");
	const struct netdev *netdev;

	if (own && name && !strcmp(own, name) &&
	    attrs_get_number(row->attrs, NLDEV_NDEV_INDEX, &value->number))
		return true;
	netdev = port_get_netdev(row);
	value->number = netdev ? netdev->index : 0;
	return value->number;
}

bool get_port_mtu(struct row *row, const struct field *field, struct value *value)
{
	const struct netdev *netdev = port_get_netdev(row);

	value->number = netdev ? netdev->mtu : 0;
	return value->number;
}

bool get_port_addresses(struct row *row, const struct field *field, struct value *value)
{
	const struct netdev *netdev = port_get_netdev(row);
	struct value *items;

	if (!netdev)
		return false;
	value->length = (uint32_t)netdev->address_count;
	value->items = items = arena_alloc(&row->arena, (value->length + 1) * sizeof(*items));
	for (size_t i = 0; items && i < value->length; i++)
		items[i] = (struct value){ .type = TYPE_ADDRESS, .address = &netdev->addresses[i] };
	return items;
}

/* Gives the names of the bond's members, or their states if field->at is set. */
bool get_port_members(struct row *row, const struct field *field, struct value *value)
{
	const struct netdev *bond = port_get_netdev(row);
	struct value *items;

	if (!bond || !bond->member_count)
		return false;
	value->length = (uint32_t)bond->member_count;
	value->items = items = arena_alloc(&row->arena, value->length * sizeof(*items));
	for (size_t i = 0; items && i < value->length; i++)
		items[i] =
			value_from_text(field->at ? bond->members[i].state : bond->members[i].name);
	return items;
}
