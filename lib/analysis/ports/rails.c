// SPDX-License-Identifier: MIT
/*
 * Finds the compute rails of a host whose site has not stated them:
 *
 *  1. candidates.c excludes spares and the management port.
 *  2. The other ports are grouped by model, and the group with the most bandwidth has the rails.
 *  3. A few ports of that group leave it if they differ from a typical number of rails.
 *  4. Groups of other models join if they complete the rails, or are on the same network.
 */
#include "analysis/ports/rails.h"

#include <sys/param.h>

#include "base/cleanup.h"

static constexpr uint64_t PLAUSIBLE_RATE_MIN = 100 * GIGA;

struct group {
	const struct topology_port *first;
	const struct topology_port *fastest; /* Of those that have a link, or nullptr. */
	unsigned int port_count, adapter_count;
	bool configured, near_gpu;
	uint64_t bandwidth;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_MEMBER(port, group)                              \
	FOR_EACH_CANDIDATE(port, (group)->first->device->host)    \
		if (!ports_have_same_group(port, (group)->first)) \
			continue;                                 \
		else
/* NOLINTEND(bugprone-macro-parentheses) */

static bool is_first_candidate(const struct topology_port *port, bool of_adapter)
{
	FOR_EACH_CANDIDATE(other, port->device->host) {
		if (ports_have_same_group(port, other) &&
		    (!of_adapter || ports_have_same_adapter(port, other)))
			return other == port;
	}
	return false;
}

/*
 * A port that is down reports no real speed, and one that is slow too little, so the nominal speed
 * of the model counts too. It does not for a few Ethernet links away from the GPUs, which often run
 * below it by design.
 */
static uint64_t estimate_bandwidth(const struct group *group)
{
	const struct topology_port *port = group->first;
	bool infiniband = port_is_infiniband(port), many = group->adapter_count >= MANY_ADAPTERS;
	uint64_t bandwidth = (group->fastest ? group->fastest->rate : 0) * group->port_count;
	unsigned int doubt_count;

	if (infiniband || many || !bandwidth || (group->near_gpu && group->adapter_count > 1))
		bandwidth = MAX(bandwidth, port_get_nominal_rate(port) * group->adapter_count);
	if (group->near_gpu)
		bandwidth *= 2;
	if (group->configured || many)
		return bandwidth;
	/* Unused adapters may be spares, above all a single one, and Ethernet ones without a link.
	 */
	doubt_count =
		(group->adapter_count == 1) + (!infiniband && !group->near_gpu && !group->fastest);
	return bandwidth * (2 - doubt_count) / 2;
}

static struct group describe_group(const struct topology_port *first)
{
	struct group group = { first };

	FOR_EACH_MEMBER(port, &group) {
		group.port_count++;
		group.adapter_count += is_first_candidate(port, true);
		group.configured |= port_is_configured(port);
		group.near_gpu |= port->device->near_gpu;
		if (port_has_link(port) && (!group.fastest || port->rate > group.fastest->rate))
			group.fastest = port;
	}
	group.bandwidth = estimate_bandwidth(&group);
	return group;
}

static int compare_groups(const struct group *a, const struct group *b)
{
	return COMPARE(a->bandwidth, b->bandwidth)		   ?:
		       COMPARE(a->adapter_count, b->adapter_count) ?:
		       COMPARE(a->configured, b->configured)	   ?:
		       COMPARE(port_is_infiniband(a->first), port_is_infiniband(b->first));
}

static bool is_power_of_two(unsigned int count)
{
	return count && !(count & (count - 1));
}

/* Servers are built with 4, 8, 16 or 32 rails, and with at most half as many other ports. */
static bool is_typical_split(unsigned int rail_count, unsigned int other_count)
{
	return is_power_of_two(rail_count) && rail_count >= MANY_ADAPTERS && other_count &&
	       other_count <= rail_count / 2;
}

/* Whether @port differs from the rail @reference. What is unknown does not differ. */
typedef bool differs_fn(const struct topology_port *port, const struct topology_port *reference);

static bool differs_in_gpu_distance(const struct topology_port *port,
				    const struct topology_port *reference)
{
	return reference->device->near_gpu && !port->device->near_gpu;
}

static bool differs_in_subnet(const struct topology_port *port,
			      const struct topology_port *reference)
{
	return port->sm_lid && reference->sm_lid &&
	       (port->sm_lid != reference->sm_lid ||
		port->subnet_prefix != reference->subnet_prefix);
}

static bool differs_in_default_route(const struct topology_port *port,
				     const struct topology_port *reference)
{
	return port->default_route == DEFAULT_ROUTE_HERE &&
	       reference->default_route == DEFAULT_ROUTE_ELSEWHERE;
}

static bool differs_in_mtu(const struct topology_port *port, const struct topology_port *reference)
{
	return port->layer == LAYER_ETHERNET && port->netdev && reference->netdev &&
	       port->netdev->mtu != reference->netdev->mtu;
}

static bool is_unidentified(const struct topology_port *port)
{
	return !port->device->model && !port->device->firmware;
}

/* Among adapters of a known model a slow port is a faulty rail, unless the GPUs have theirs. */
static bool differs_in_speed(const struct topology_port *port,
			     const struct topology_port *reference)
{
	return (port->device->host->gpu_count || is_unidentified(port)) && port_has_link(port) &&
	       port_has_link(reference) && port->rate && port->rate < reference->rate;
}

static bool differs_in_use(const struct topology_port *port, const struct topology_port *reference)
{
	return port_shows_use(reference) && !port_shows_use(port) &&
	       (port_is_disabled(port) || port->device->host->gpu_count);
}

static const struct rail_difference {
	differs_fn *differs;
	enum role_reason reason;
} differences[] = {
	{ differs_in_gpu_distance, REASON_GPU_DISTANCE },
	{ differs_in_subnet, REASON_OTHER_SUBNET },
	{ differs_in_default_route, REASON_DEFAULT_ROUTE },
	{ differs_in_use, REASON_UNUSED },
	{ differs_in_mtu, REASON_OTHER_MTU },
	{ differs_in_speed, REASON_OTHER_SPEED },
};

static const struct rail_difference *find_difference(const struct topology_port *port,
						     const struct topology_port *reference,
						     size_t difference_count)
{
	for (size_t i = 0; i < difference_count; i++)
		if (differences[i].differs(port, reference))
			return &differences[i];
	return nullptr;
}

/* Two equal groups of unidentified adapters count as two models, if both have a plausible speed. */
static bool has_two_models(const struct group *group, const struct topology_port *reference)
{
	unsigned int slower_count = 0;

	FOR_EACH_MEMBER(port, group) {
		if (!is_unidentified(port) || port->rate < PLAUSIBLE_RATE_MIN)
			return false;
		slower_count += differs_in_speed(port, reference);
	}
	return slower_count > 1 && 2 * slower_count == group->port_count;
}

/* Removes the ports that have one of the first @difference_count differences from @reference. */
static bool split_group(struct group *group, const struct topology_port *reference,
			size_t difference_count)
{
	unsigned int gpu_count = reference->device->host->gpu_count, other_count = 0, rail_count;

	FOR_EACH_MEMBER(port, group)
		other_count += find_difference(port, reference, difference_count) != nullptr;
	rail_count = group->port_count - other_count;

	bool has_rail_for_each_gpu = difference_count == 1 && other_count &&
				     rail_count == gpu_count && is_power_of_two(gpu_count);

	if (!is_typical_split(rail_count, other_count) && !has_rail_for_each_gpu &&
	    !(difference_count == ARRAY_SIZE(differences) && has_two_models(group, reference)))
		return false;
	FOR_EACH_MEMBER(port, group) {
		const struct rail_difference *found =
			find_difference(port, reference, difference_count);

		port->role_reason = found ? found->reason : REASON_NONE;
	}
	group->port_count = rail_count;
	return true;
}

/* The strongest evidence that gives a typical split decides. */
static void remove_minority(struct group *group)
{
	for (size_t count = 1; count <= ARRAY_SIZE(differences); count++) {
		FOR_EACH_MEMBER(reference, group) {
			if (split_group(group, reference, count))
				return;
		}
	}
}

bool ports_differ_in_network(const struct topology_port *a, const struct topology_port *b)
{
	return differs_in_subnet(a, b) || differs_in_mtu(a, b) || differs_in_default_route(a, b) ||
	       differs_in_default_route(b, a);
}

/* The nominal speed alone is no evidence: a driver has one default for many models. */
static bool have_same_chip(const struct topology_port *a, const struct topology_port *b)
{
	const char *model = a->device->model, *other = b->device->model;

	return a->device->driver == b->device->driver && a->adapter.speed &&
	       a->adapter.speed == b->adapter.speed && (!model || !other || !strcmp(model, other));
}

/* A replaced adapter may have another board or firmware, but it has the same chip. */
static bool belongs_to_rails(const struct group *group, const struct group *rails)
{
	const struct topology_port *port = group->fastest ?: group->first;
	const struct topology_port *rail = rails->fastest ?: rails->first;

	if (port->layer != rail->layer || (rails->near_gpu && !group->near_gpu) ||
	    is_typical_split(rails->port_count, group->port_count))
		return false;
	if (have_same_chip(port, rail) && !differs_in_default_route(port, rail) &&
	    !is_power_of_two(rails->port_count) &&
	    is_power_of_two(rails->port_count + group->port_count) &&
	    (group->fastest || group->configured || group->near_gpu || !port->device->board))
		return true;
	return group->fastest && rails->fastest && group->configured && port->rate >= rail->rate &&
	       !differs_in_subnet(port, rail) && !differs_in_default_route(port, rail) &&
	       !differs_in_mtu(port, rail);
}

static void mark_rails(const struct group *group, enum role_reason reason)
{
	FOR_EACH_MEMBER(port, group) {
		if (!port->role_reason)
			port_set_role(port, ROLE_COMPUTE, reason);
	}
}

static void explain_exclusion(const struct group *group, const struct group *rails)
{
	FOR_EACH_MEMBER(port, group) {
		const struct rail_difference *found =
			find_difference(port, rails->fastest ?: rails->first, 2);

		port->role_reason = found ? found->reason : REASON_NONE;
	}
}

void assign_rail_roles(struct topology_host *host)
{
	CLEANUP(buf_free) struct buf list = {};

	exclude_candidates(host);
	FOR_EACH_CANDIDATE(port, host) {
		if (is_first_candidate(port, false))
			buf_add(&list, (struct group[]){ describe_group(port) },
				sizeof(struct group));
	}
	host->topology->arena.failed |= list.failed;

	struct group *groups = BUF_ITEMS(&list, struct group), *rails = groups;
	size_t group_count = BUF_COUNT(&list, struct group);

	if (!group_count)
		return;
	for (size_t i = 1; i < group_count; i++)
		if (compare_groups(&groups[i], rails) > 0)
			rails = &groups[i];
	remove_minority(rails);
	mark_rails(rails, rails->near_gpu  ? REASON_NEAR_GPU :
			  group_count == 1 ? REASON_ONLY_NETWORK :
					     REASON_MOST_BANDWIDTH);
	for (struct group *group = groups; group < groups + group_count; group++) {
		if (group == rails)
			continue;
		if (belongs_to_rails(group, rails)) {
			mark_rails(group, REASON_MATCHES_RAILS);
			rails->port_count += group->port_count;
		} else {
			explain_exclusion(group, rails);
		}
	}
}
