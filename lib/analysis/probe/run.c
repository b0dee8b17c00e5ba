// SPDX-License-Identifier: MIT
#include "analysis/probe/run.h"

int probe_run_init(struct probe_run *run, uint64_t id, uint32_t host_count)
{
	run->hosts = arena_alloc(&run->arena, host_count * sizeof(struct probe_host *));
	if (!run->hosts)
		return -ENOMEM;
	run->id = id;
	run->expected_host_count = run->host_count = host_count;
	return 0;
}

void probe_run_free(struct probe_run *run)
{
	map_free(&run->absent_names);
	arena_free(&run->arena);
	*run = (struct probe_run){};
}

struct probe_host *probe_add_host(struct probe_run *run, uint64_t index)
{
	if (index >= run->host_count)
		return nullptr;
	if (!run->hosts[index]) {
		run->hosts[index] = arena_alloc(&run->arena, sizeof(struct probe_host));
		if (run->hosts[index])
			run->hosts[index]->index = (uint32_t)index;
	}
	return run->hosts[index];
}

struct probe_port *probe_add_port(struct probe_run *run, struct probe_host *host, uint64_t index)
{
	struct probe_port **next = &host->ports;

	for (; *next; next = &(*next)->next)
		if ((*next)->index == index)
			return *next;
	*next = index < PROBE_PORTS_MAX ? arena_alloc(&run->arena, sizeof(**next)) : nullptr;
	if (*next)
		**next = (struct probe_port){ .host = host, .index = (uint8_t)index };
	return *next;
}

struct probe_path *probe_add_path(struct probe_run *run, struct probe_port *source,
				  struct probe_port *destination)
{
	struct probe_path **next = &source->paths, *path;

	while (*next && probe_compare_ports((*next)->destination, destination) < 0)
		next = &(*next)->next;
	if (*next && (*next)->destination == destination)
		return *next;
	if (source == destination || source->path_count == PROBE_PEERS_MAX)
		return nullptr;
	path = arena_alloc(&run->arena, sizeof(*path));
	if (!path)
		return nullptr;
	*path = (struct probe_path){ source, destination, *next };
	source->path_count++;
	return *next = path;
}

struct probe_port *probe_find_port(const struct probe_run *run, uint64_t host_index, uint64_t index)
{
	if (host_index >= run->host_count || !run->hosts[host_index])
		return nullptr;
	FOR_EACH_PROBE_PORT(port, run->hosts[host_index])
		if (port->index == index)
			return port;
	return nullptr;
}

struct probe_port *probe_find_rail_port(const struct probe_host *host, uint32_t rail_index)
{
	FOR_EACH_PROBE_PORT(port, host)
		if (port->rail_index == rail_index)
			return port;
	return nullptr;
}

struct probe_path *probe_find_path(const struct probe_port *source,
				   const struct probe_port *destination)
{
	FOR_EACH_PROBE_PATH(path, source)
		if (path->destination == destination)
			return path;
	return nullptr;
}

static const struct topology_port *build_port(struct arena *arena, const struct probe_port *port)
{
	struct topology_host *host = port->host->topology;
	struct topology_device *device = topology_find_device(host, port->device_index);
	struct topology_port *built = device ? topology_find_port(device, port->number) : nullptr;

	if (built)
		return built;
	device = arena_alloc(arena, sizeof(*device));
	built = arena_alloc(arena, sizeof(*built));
	if (!device || !built)
		return nullptr;
	*device = (struct topology_device){ .host = host,
					    .identity = { .index = port->device_index,
							  .name = port->device_name,
							  .first_port = port->number,
							  .last_port = port->number },
					    .protocol = "",
					    .ports = built };
	built->device = device;
	built->number = port->number;
	built->link = arena_printf(arena, "%s/%u", port->device_name, port->number);
	return built;
}

int probe_build_topology(struct probe_run *run)
{
	struct arena *arena = &run->arena;

	for (struct probe_rail *rail = run->rails; rail < run->rails + PROBE_PORTS_MAX; rail++)
		if (rail->records)
			rail->name =
				arena_printf(arena, "%s/%u", rail->device_name, rail->port_number);
	FOR_EACH_PROBE_HOST(host, run) {
		if (!host->topology) {
			host->topology = arena_alloc(arena, sizeof(*host->topology));
			if (!host->topology)
				return -ENOMEM;
			host->topology->name = host->name;
			host->topology->peer_only = true;
			host->topology->index = UINT32_MAX - host->index;
		}
		FOR_EACH_PROBE_PORT(port, host)
			port->topology = build_port(arena, port);
	}
	return arena->failed ? -ENOMEM : 0;
}
