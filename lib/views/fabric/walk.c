// SPDX-License-Identifier: MIT
/* Follows the forwarding tables by directed route, which needs no subnet manager. */
#include "host/sample.h"
#include "objects/device/link.h"
#include "views/fabric/internal.h"

static constexpr uint64_t CAPABILITY_SM_DISABLED = 1 << 10;
static constexpr uint64_t CAPABILITY_EXT_SPEEDS = 1 << 14;
static constexpr uint64_t CAPABILITY_MASK2 = 1 << 15;
static constexpr uint64_t CAPABILITY2_EXT2_SPEEDS = 1 << 11;
static constexpr uint8_t PORT_NO_ROUTE = 0xff;

struct fabric_walk {
	struct fabric_port *port;
	struct fabric_path *path;
	struct mad_route route; /* To the current node. */
	struct cable_end node;	/* With the port through which it was entered. */
	uint8_t port_count;
	bool has_ext_speeds, has_ext2_speeds;
};

static int store_port(const struct attrs *attrs, void *data)
{
	struct fabric_port *port = data;
	uint64_t number;

	port->state = attrs_get_number(attrs, NLDEV_PORT_STATE, &number) ? (uint8_t)number : 0;
	port->physical_state =
		attrs_get_number(attrs, NLDEV_PORT_PHYS_STATE, &number) ? (uint8_t)number : 0;
	port->lid = attrs_get_number(attrs, NLDEV_LID, &number) ? (uint16_t)number : 0;
	port->lmc = attrs_get_number(attrs, NLDEV_LMC, &number) ? number & 7 : 0;
	port->sm_disabled = attrs_get_number(attrs, NLDEV_CAP_FLAGS, &number) &&
			    number & CAPABILITY_SM_DISABLED;
	return 0;
}

int fabric_port_new(struct fabric_port **ret_port, struct host *host, const struct device *device,
		    uint32_t number, struct arena *arena)
{
	struct fabric_port port = { host, device, arena, (uint8_t)number };
	int err;

	*ret_port = nullptr;
	if (!number || number >= PORT_NO_ROUTE ||
	    port_read_link_layer(host, device, number) != LAYER_INFINIBAND)
		return host_get_fatal_error(host);
	err = query_port_info(host, device, number, store_port, &port);
	if (err)
		return err;
	*ret_port = arena_copy(arena, &port, sizeof(port));
	return *ret_port ? 0 : host_fail_no_memory(host);
}

static int read_attribute(struct fabric_walk *walk, enum mad_attribute attribute, uint16_t selector,
			  struct mad_reply *reply)
{
	const struct mad_request request = { attribute, walk->route, .selector = selector };

	return host_read_mad(walk->port->host, walk->port->device, &request, (struct fact_sample){},
			     reply);
}

static uint8_t merge_speeds(const struct fabric_walk *walk, uint64_t base, uint64_t extended,
			    uint64_t extended2)
{
	return (uint8_t)((base & 7) | (walk->has_ext_speeds ? extended : 0) << LANE_FDR |
			 (walk->has_ext2_speeds ? extended2 & 1 : 0) << LANE_XDR);
}

/* Describes the port @number of the current node. */
static int read_port(struct fabric_walk *walk, uint8_t number, struct cable_end *end)
{
	struct mad_reply reply;
	const uint64_t *values = reply.values;
	int err = read_attribute(walk, MAD_PORT_INFO, number, &reply);

	*end = walk->node;
	end->port = number;
	if (err)
		return err;
	end->state = (uint8_t)values[MAD_STATE];
	end->physical_state = (uint8_t)values[MAD_PHYSICAL_STATE];
	end->width = (uint8_t)values[MAD_WIDTH];
	end->supported_widths = (uint8_t)values[MAD_WIDTHS_SUPPORTED];
	end->speed = merge_speeds(walk, values[MAD_SPEED], values[MAD_EXT_SPEED],
				  values[MAD_EXT2_SPEED]);
	end->supported_speeds =
		merge_speeds(walk, values[MAD_SPEEDS_SUPPORTED], values[MAD_EXT_SPEEDS_SUPPORTED],
			     values[MAD_EXT2_SPEEDS_SUPPORTED]);
	return 0;
}

/* Makes the end of the route the current node. A switch has its LID and capabilities on port 0. */
static int read_node(struct fabric_walk *walk)
{
	struct cable_end *node = &walk->node;
	struct mad_reply reply;
	const uint64_t *values = reply.values;
	int err = read_attribute(walk, MAD_NODE_INFO, 0, &reply);

	*node = (struct cable_end){};
	if (err)
		return err;
	node->type = (enum node_type)values[MAD_NODE_TYPE];
	node->guid = values[MAD_NODE_GUID];
	node->port_guid = values[MAD_PORT_GUID];
	node->port = (uint8_t)values[MAD_LOCAL_PORT];
	walk->port_count = (uint8_t)values[MAD_PORT_COUNT];

	err = read_attribute(walk, MAD_NODE_DESCRIPTION, 0, &reply);
	if (err)
		return err;
	node->name = arena_string(walk->port->arena, reply.description);

	err = read_attribute(walk, MAD_PORT_INFO, node->type == NODE_SWITCH ? 0 : node->port,
			     &reply);
	if (err)
		return err;
	node->lid = values[MAD_LID] <= LID_UNICAST_MAX ? (uint16_t)values[MAD_LID] : 0;
	node->sm_lid = values[MAD_SM_LID] <= LID_UNICAST_MAX ? (uint16_t)values[MAD_SM_LID] : 0;
	node->lmc = (uint8_t)values[MAD_LMC];
	walk->has_ext_speeds = values[MAD_CAPABILITIES] & CAPABILITY_EXT_SPEEDS;
	walk->has_ext2_speeds = values[MAD_CAPABILITIES] & CAPABILITY_MASK2 &&
				values[MAD_CAPABILITIES2] & CAPABILITY2_EXT2_SPEEDS;
	return 0;
}

/* Adds a cable at the current node, with the verdict that holds if a read fails. */
static struct cable *add_cable(struct fabric_walk *walk)
{
	struct fabric_path *path = walk->path;
	struct cable *cable = arena_alloc(walk->port->arena, sizeof(*cable));

	if (!cable)
		return nullptr;
	*cable = (struct cable){ .local = walk->node,
				 .walk_verdict = CABLE_NO_REPLY,
				 .hop = walk->route.hop_count + 1 };
	cable->local.port = walk->route.hop_count ? 0 : walk->port->number;
	*(path->last_cable ? &path->last_cable->next : &path->cables) = cable;
	path->last_cable = cable;
	return cable;
}

static bool is_loop(const struct fabric_walk *walk)
{
	FOR_EACH_CABLE(cable, walk->path)
		if (cable->local.guid == walk->node.guid)
			return true;
	return walk->route.hop_count == ROUTE_HOPS_MAX;
}

static enum cable_verdict classify_arrival(const struct fabric_walk *walk)
{
	const struct cable_end *node = &walk->node;

	if (!walk->path->lid || cable_end_has_lid(node, walk->path->lid))
		return CABLE_OK;
	if (node->type != NODE_SWITCH)
		return node->lid ? CABLE_MISROUTED : CABLE_INACTIVE;
	return is_loop(walk) ? CABLE_LOOP : CABLE_OK;
}

/* Fills in @cable, which starts at the current node, and moves to its other end. */
static int cross_cable(struct fabric_walk *walk, struct cable *cable)
{
	uint8_t exit_port = cable->local.port;
	struct mad_reply reply;
	int err;

	if (walk->route.hop_count) {
		err = read_attribute(walk, MAD_FORWARDING_TABLE, walk->path->lid, &reply);
		if (err)
			return err;
		exit_port = (uint8_t)reply.values[MAD_NEXT_PORT];
		if (!exit_port || exit_port == PORT_NO_ROUTE || exit_port > walk->port_count) {
			cable->walk_verdict = CABLE_NO_ROUTE;
			return 0;
		}
	}
	err = read_port(walk, exit_port, &cable->local);
	if (err)
		return err;
	if (cable->local.state == PORT_DOWN) {
		cable->walk_verdict = CABLE_DOWN;
		return 0;
	}
	walk->route.hops[walk->route.hop_count++] = exit_port;
	err = read_node(walk);
	cable->remote = walk->node;
	err = err ?: read_port(walk, walk->node.port, &cable->remote);
	if (!err)
		cable->walk_verdict = classify_arrival(walk);
	return err;
}

static int walk_path(struct fabric_walk *walk)
{
	uint16_t lid = walk->path->lid;
	int err = read_node(walk);
	struct cable *cable;

	if (!err && lid && cable_end_has_lid(&walk->node, lid))
		return 0;
	do {
		cable = add_cable(walk);
		if (!cable)
			return host_fail_no_memory(walk->port->host);
		err = err ?: cross_cable(walk, cable);
	} while (cable->walk_verdict == CABLE_OK && lid && !cable_end_has_lid(&walk->node, lid));
	return err;
}

/* The kernel's state is enough, so this needs no access to MADs. */
static int add_down_cable(struct fabric_walk *walk)
{
	struct cable *cable = add_cable(walk);

	if (!cable)
		return host_fail_no_memory(walk->port->host);
	cable->local.name = arena_string(walk->port->arena, walk->port->device->name);
	cable->local.state = walk->port->state;
	cable->local.physical_state = walk->port->physical_state;
	cable->walk_verdict = CABLE_DOWN;
	return 0;
}

int fabric_port_add_path(struct fabric_port *port, uint16_t lid, enum path_role role)
{
	struct fabric_path *path = arena_alloc(port->arena, sizeof(*path));
	struct fabric_walk walk = { port, path, { port->number } };
	struct host *host = port->host;
	int err;

	if (!path)
		return host_fail_no_memory(host);
	*path = (struct fabric_path){ .port = port->number, .lid = lid, .role = role };
	if (port->state == PORT_DOWN) {
		err = add_down_cable(&walk);
	} else {
		err = host_check_mad_access(host, port->device, port->number, port->sm_disabled);
		if (err)
			return err;
		err = walk_path(&walk);
	}
	if (err == -ENODATA)
		return diag_wrap(host->diag, err, "the capture lacks the path to LID %u", lid);
	if (host_is_fatal(host, err))
		return host_get_fatal_error(host) ?: err;
	*(port->last_path ? &port->last_path->next : &port->paths) = path;
	port->last_path = path;
	return 0;
}

/* Counters that cannot be read are absent. */
static int sample_end(struct fabric_port *port, const struct mad_route *route,
		      struct cable_end *end, bool second, uint64_t window)
{
	const struct mad_request request = { MAD_PORT_COUNTERS, *route, end->lid, end->port };
	struct cable_counters *counters = &end->counters;
	struct mad_reply reply;
	int err;

	if (!end->lid || !end->port || counters->sample_count != second)
		return 0;
	err = host_read_mad(
		port->host, port->device, &request,
		second ? sample_after(counters->times[0], window) : (struct fact_sample){}, &reply);
	if (err)
		return host_is_fatal(port->host, err) ? err : 0;
	counters->times[second] = reply.values[MAD_SAMPLE_TIME];
	for (enum mad_field counter = 0; counter < MAD_COUNTER_COUNT; counter++)
		counters->values[second][counter] = (uint32_t)reply.values[counter];
	counters->sample_count++;
	return 0;
}

int fabric_port_sample_counters(struct fabric_port *port, bool second, uint64_t window)
{
	FOR_EACH_FABRIC_PATH(path, port->state == PORT_ACTIVE ? port->paths : nullptr) {
		struct mad_route route = { port->number };

		FOR_EACH_CABLE(cable, path) {
			int err = sample_end(port, &route, &cable->local, second, window);

			route.hops[route.hop_count++] = cable->local.port;
			err = err ?: sample_end(port, &route, &cable->remote, second, window);
			if (err)
				return err;
		}
	}
	return 0;
}
