// SPDX-License-Identifier: MIT
#include "analysis/topology.h"

#include "analysis/connections/connections.h"

/* An address that more ports have than this identifies none. */
static constexpr unsigned int HOLDERS_MAX = 32;
static constexpr unsigned int LMC_MASK = 7;

void topology_free(struct topology *topology)
{
	FOR_EACH_HOST(host, topology)
		FOR_EACH_DEVICE(device, host)
			if (device->connections)
				buf_free(&device->connections->ends);
	map_free(&topology->addresses);
	map_free(&topology->processes);
	arena_free(&topology->arena);
	*topology = (struct topology){};
}

struct topology_device *topology_find_device(const struct topology_host *host, uint32_t index)
{
	FOR_EACH_DEVICE(device, host)
		if (device->identity.index == index)
			return device;
	return nullptr;
}

struct topology_port *topology_find_port(const struct topology_device *device, uint32_t number)
{
	if (number < device->identity.first_port || number > device->identity.last_port)
		return nullptr;
	return &device->ports[number - device->identity.first_port];
}

const struct topology_process *topology_find_process(const struct topology_host *host, uint32_t pid)
{
	const uint32_t key[] = { host->index, pid };

	return map_find(&host->topology->processes, key, sizeof(key));
}

static void add_holder(struct topology_port *port, const void *key, size_t length)
{
	struct topology *topology = port->device->host->topology;
	const struct address_holder **first =
		map_add(&topology->addresses, key, length, sizeof(*first), nullptr);
	struct address_holder *holder;

	topology->arena.failed |= !first;
	if (!first || (*first && (*first)->count > HOLDERS_MAX))
		return;
	for (const struct address_holder *other = *first; other; other = other->next)
		if (other->port == port)
			return;
	holder = arena_alloc(&topology->arena, sizeof(*holder));
	if (!holder)
		return;
	*holder = (struct address_holder){ port, *first, *first ? (*first)->count + 1 : 1 };
	*first = holder;
}

void topology_add_address(struct topology_port *port, const struct address *address)
{
	add_holder(port, address->bytes, sizeof(address->bytes));
}

void topology_add_lids(struct topology_port *port)
{
	for (uint32_t i = 0; port->lid && i < 1U << (port->lmc & LMC_MASK); i++)
		add_holder(port, &(uint32_t){ port->lid + i }, sizeof(port->lid));
}

static const struct address_holder *find_holders(const struct topology *topology, const void *key,
						 size_t length)
{
	const struct address_holder **first = map_find(&topology->addresses, key, length);

	return first && *first && (*first)->count <= HOLDERS_MAX ? *first : nullptr;
}

const struct address_holder *topology_find_address(const struct topology *topology,
						   const struct address *address)
{
	return find_holders(topology, address->bytes, sizeof(address->bytes));
}

const struct address_holder *topology_find_lid(const struct topology *topology, uint32_t lid)
{
	return find_holders(topology, &lid, sizeof(lid));
}

static struct topology_port *find_subnet_root(struct topology_port *port)
{
	for (; port->subnet; port = port->subnet)
		if (port->subnet->subnet)
			port->subnet = port->subnet->subnet;
	return port;
}

void topology_join_subnets(struct topology_port *a, struct topology_port *b)
{
	a = find_subnet_root(a);
	b = find_subnet_root(b);
	if (a != b)
		a->subnet = b;
}

/* Separate subnets often have equal prefixes and managers' LIDs, so only a difference proves. */
static bool may_share_subnet(const struct topology_port *a, const struct topology_port *b)
{
	return !a || !a->sm_lid || (a->subnet_prefix == b->subnet_prefix && a->sm_lid == b->sm_lid);
}

static enum resolution resolve_lid(const struct address_holder *holder,
				   struct topology_port *source, struct topology_port **ret_port)
{
	struct topology_port *joined = nullptr, *possible = nullptr;
	unsigned int joined_count = 0, possible_count = 0;

	for (; holder; holder = holder->next) {
		if (source && find_subnet_root(source) == find_subnet_root(holder->port)) {
			joined = holder->port;
			joined_count++;
		} else if (may_share_subnet(source, holder->port)) {
			possible = holder->port;
			possible_count++;
		}
	}
	if ((joined_count ?: possible_count) > 1)
		return RESOLVED_AMBIGUOUS;
	*ret_port = joined ?: possible;
	return joined ? RESOLVED_CERTAIN : possible ? RESOLVED_LIKELY : RESOLVED_NONE;
}

enum resolution topology_resolve(const struct topology *topology, struct topology_port *source,
				 struct destination destination, struct topology_port **ret_port)
{
	const struct address_holder *holder =
		destination.address ? topology_find_address(topology, destination.address) :
				      nullptr;

	*ret_port = nullptr;
	if (!holder)
		return resolve_lid(topology_find_lid(topology, destination.lid), source, ret_port);
	if (holder->next)
		return RESOLVED_AMBIGUOUS;
	*ret_port = holder->port;
	return RESOLVED_CERTAIN;
}
