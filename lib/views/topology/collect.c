// SPDX-License-Identifier: MIT
#include "views/topology/collect.h"

#include "base/cleanup.h"
#include "host/netns.h"
#include "listing/hosts/host_list.h"
#include "listing/hosts/row_netns.h"
#include "listing/query/for_each_row.h"
#include "objects/device/port.h"
#include "objects/objects.h"
#include "source/proc/process.h"
#include "source/sysfs/driver.h"
#include "views/port/roles.h"

static void set_netns(struct topology_device *device, const struct netns *netns)
{
	struct arena *arena = &device->host->topology->arena;

	device->netns_name = netns ? arena_string(arena, netns->name) : nullptr;
	if (!netns || !strcmp(netns->name, NETNS_OF_HOST))
		return;
	device->netns_path =
		netns->pid ? arena_printf(arena, "/proc/%u/ns/net", netns->pid) :
			     arena_printf(arena, "%s%s",
					  strchr(netns->name, '/') ? "" : NETNS_NAMED, netns->name);
}

static struct topology_device *new_device(struct topology_host *entry, struct host *host,
					  const struct device *source)
{
	struct arena *arena = &entry->topology->arena;
	uint32_t port_count = source->last_port - source->first_port + 1;
	struct topology_device *device = arena_alloc(arena, sizeof(*device));
	struct topology_port *ports = arena_alloc(arena, port_count * sizeof(*ports));

	if (!device || !ports)
		return nullptr;
	*device = (struct topology_device){
		.host = entry,
		.identity = { .index = source->index,
			      .name = arena_string(arena, source->name),
			      .first_port = source->first_port,
			      .last_port = source->last_port },
		.protocol = arena_string(
			arena, attrs_get_string(&source->attrs, NLDEV_DEV_PROTOCOL) ?: ""),
		.ports = ports,
	};
	device->has_node_guid =
		attrs_get_number(&source->attrs, NLDEV_NODE_GUID, &device->node_guid);
	set_netns(device, device_get_netns(host, source));
	for (uint32_t i = 0; i < port_count; i++)
		ports[i] = (struct topology_port){
			.device = device,
			.next = i + 1 < port_count ? &ports[i + 1] : nullptr,
			.number = source->first_port + i,
			.link = arena_printf(arena, "%s/%u", source->name, source->first_port + i),
		};
	return arena->failed ? nullptr : device;
}

int topology_add_host(struct topology *topology, struct host *host,
		      struct topology_host **ret_entry)
{
	struct topology_host *entry = arena_alloc(&topology->arena, sizeof(*entry));
	struct topology_host *last = topology->last_host;
	struct device_list all;
	int err;

	*ret_entry = entry;
	if (!entry)
		return host_fail_no_memory(host);
	*entry =
		(struct topology_host){ .topology = topology,
					.index = last ? last->index + 1 : 0,
					.name = arena_string(&topology->arena, host_get_name(host)),
					.captured = host_is_replay(host),
					.exclusive_netns =
						host->namespaces && host->namespaces->exclusive };
	entry->stale = host_is_stale(host);
	if (host->namespaces && host->namespaces->chosen)
		entry->chosen_netns =
			arena_string(&topology->arena, host->namespaces->chosen->name);
	*(last ? &last->next : &topology->hosts) = topology->last_host = entry;
	err = host_read_time(host, &entry->time) ?: host_read_devices(host, &all);
	if (err)
		return err;
	for (size_t i = all.count; i--;) {
		struct topology_device *device = new_device(entry, host, &all.devices[i]);

		if (!device)
			return host_fail_no_memory(host);
		device->next = entry->devices;
		topology_find_port(device, device->identity.last_port)->next = entry->ports;
		entry->devices = device;
		entry->ports = device->ports;
	}
	return 0;
}

static void load_link(struct topology_port *port, struct row *row)
{
	port->has_state = row_get(row, "state")->type;
	port->physical = port_is_physical(row);
	port->plane = port_is_plane(row);
	port->state = row_get(row, "state")->number;
	port->physical_state = row_get(row, "physical_state")->number;
	port->has_lids = row_get(row, "sm_lid")->type;
	port->lid = row_get(row, "lid")->number;
	port->lmc = row_get(row, "lmc")->number;
	port->sm_lid = row_get(row, "sm_lid")->number;
	port->subnet_prefix = row_get(row, "subnet_prefix")->number;
	port->layer = port_find_link_layer(row->listing->host, row->device, row->port);
	if (port_is_infiniband(port))
		topology_add_lids(port);
}

static void load_gids(struct topology_port *port, struct row *row, struct arena *arena)
{
	struct topology_gid *gids;
	struct gid_table *table;

	if (host_read_gids(row->listing->host, row->device, row->port, &table))
		return;
	port->gids = gids = arena_alloc(arena, (table->count + 1) * sizeof(*gids));
	if (!gids)
		return;
	port->has_gids = true;
	port->roce = table->roce;
	port->gid_capacity = table->size;
	port->gid_count = table->count;
	for (size_t i = 0; i < table->count; i++) {
		const struct gid *gid = &table->gids[i];

		gids[i] = (struct topology_gid){ gid->value, gid->index, gid->readable };
		if (gid->readable)
			topology_add_address(port, &gid->value);
	}
}

static const struct netdev *copy_netdev(const struct netdev *netdev, struct arena *arena)
{
	struct netdev *copy = netdev ? arena_copy(arena, netdev, sizeof(*netdev)) : nullptr;
	struct bond_member *members;

	if (!copy)
		return nullptr;
	copy->addresses = arena_copy(arena, netdev->addresses,
				     netdev->address_count * sizeof(*netdev->addresses));
	copy->bond = arena_string(arena, netdev->bond);
	copy->vrf = arena_string(arena, netdev->vrf);
	copy->members = members = arena_alloc(arena, (netdev->member_count + 1) * sizeof(*members));
	for (size_t i = 0; members && i < netdev->member_count; i++)
		members[i] = (struct bond_member){ arena_string(arena, netdev->members[i].name),
						   arena_string(arena, netdev->members[i].state) };
	return arena->failed ? nullptr : copy;
}

static const bool *find_disabled_members(struct host *host, const struct netdev *bond,
					 struct arena *arena)
{
	bool *disabled = arena_alloc(arena, bond->member_count * sizeof(*disabled));
	const struct netdev *member;

	for (size_t i = 0; disabled && i < bond->member_count; i++)
		disabled[i] = !strcmp(bond->members[i].state, "down") &&
			      !host_read_netdev(host, bond->members[i].name, &member) &&
			      !member->up;
	return disabled;
}

static void load_netdev(struct topology_port *port, struct row *row, struct arena *arena)
{
	const struct netdev *netdev = port_get_netdev(row);
	const struct bond_member *member = port_get_bond_member(row);

	port->netdev_name = arena_string(arena, row_get_text(row, "netdev"));
	if (netdev && netdev->member_count)
		port->members_disabled = find_disabled_members(row->listing->host, netdev, arena);
	port->netdev = copy_netdev(netdev, arena);
	if (member && netdev && port->netdev)
		port->bond_member = &port->netdev->members[member - netdev->members];
	port->active_mtu = row_get(row, "active-mtu")->number;
	for (size_t i = 0; port->netdev && i < port->netdev->address_count; i++)
		topology_add_address(port, &port->netdev->addresses[i]);
}

static void load_model(struct topology_port *port, struct row *row, struct arena *arena)
{
	struct topology_device *device = port->device;

	port->model_key = arena_string(arena, row_get_text(row, "like"));
	if (device->driver)
		return;
	device->driver = device_get_driver_table(row->listing->host, row->device);
	device->firmware = arena_string(arena, row_get_text(row, "fw"));
	device->model = arena_string(arena, row_get_text(row, "model"));
	device->board = arena_string(arena, row_get_text(row, "board"));
	device->pci = arena_string(arena, row_get_text(row, "pci"));
	device->vf = row_get(row, "vf")->number;
	device->pf_name = device->vf ? arena_string(arena, row_get_text(row, "pf")) : nullptr;
}

static void load_parts(struct topology_port *port, struct row *row, enum topology_part parts)
{
	struct arena *arena = &port->device->host->topology->arena;

	parts &= ~port->loaded;
	port->loaded |= parts;
	if (parts & TOPOLOGY_LINK)
		load_link(port, row);
	if (parts & TOPOLOGY_GIDS)
		load_gids(port, row, arena);
	if (parts & TOPOLOGY_NETDEV)
		load_netdev(port, row, arena);
	if (parts & TOPOLOGY_MODEL)
		load_model(port, row, arena);
	if (parts & TOPOLOGY_RATE)
		port->rate = row_get(row, "line-rate")->number;
}

struct topology_port *topology_load_row(struct topology_host *entry, struct row *row,
					enum topology_part parts)
{
	struct topology_device *device = topology_find_device(entry, row->device->index);
	struct topology_port *port = device ? topology_find_port(device, row->port) : nullptr;
	struct host *host = row->listing->host;
	int err = 0;

	if (!port)
		return nullptr;
	host_begin_optional_facts(host);
	if (parts & TOPOLOGY_ROLE)
		err = topology_load_roles(entry, host);
	if (!err && parts & ~port->loaded & TOPOLOGY_USE) {
		load_parts(port, row, TOPOLOGY_LINK);
		err = topology_load_use(port, row);
	}
	load_parts(port, row, parts);
	host_end_optional_facts(host);
	if (err || entry->topology->arena.failed)
		host_set_fatal(host, err ?: host_fail_no_memory(host));
	return port;
}

void topology_load_process(struct topology_host *entry, struct host *host, uint32_t pid)
{
	struct topology *topology = entry->topology;
	const uint32_t key[] = { entry->index, pid };
	bool added = false;
	struct topology_process *copy =
		map_add(&topology->processes, key, sizeof(key), sizeof(*copy), &added);
	const struct netns *netns = nullptr;
	struct process *process;

	topology->arena.failed |= !copy;
	if (!copy || !added)
		return;
	process = host_read_process(host, pid);
	if (process)
		copy->name =
			arena_string(&topology->arena, process_get_text(process, PROCESS_NAME));
	if (host->namespaces)
		netns = host->namespaces->chosen ?: netns_find_by_pid(host, pid);
	copy->netns_name = netns ? arena_string(&topology->arena, netns->name) : nullptr;
}

struct load_request {
	struct topology_host *entry;
	enum topology_part parts;
};

static int load_port(struct row *row, void *data)
{
	const struct load_request *request = data;

	topology_load_row(request->entry, row, request->parts);
	return 0;
}

int topology_load(struct topology_host *entry, struct host *host,
		  const struct topology_device *device, enum topology_part parts)
{
	struct load_request request = { entry, parts };
	enum topology_part missing_parts = 0;
	CLEANUP(buf_free) struct buf link = {};
	int err = parts & TOPOLOGY_ROLE ? topology_load_roles(entry, host) : 0;

	FOR_EACH_PORT(port, entry)
		if (!device || port->device == device)
			missing_parts |= parts & ~port->loaded & ~TOPOLOGY_ROLE;
	if (err || !missing_parts)
		return err;
	if (device)
		filter_escape_link(&link, device->identity.name, PORT_ANY);
	err = query_for_each_row(
		host,
		(struct row_request){ &port_object,
				      .filters = device ? FILTERS("link", buf_get_string(&link)) :
							  nullptr,
				      .errors = ERRORS_IGNORED },
		load_port, &request);
	FOR_EACH_PORT(port, entry)
		if (!device || port->device == device)
			port->loaded |= parts;
	return err;
}
