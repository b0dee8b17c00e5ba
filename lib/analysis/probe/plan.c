// SPDX-License-Identifier: MIT
#include "analysis/probe/plan.h"

/* A port with few peers sends more to each, so that it sends about this many packets. */
static constexpr uint32_t PORT_PACKETS_MIN = 7 * PROBE_BATCH_LENGTH;
static constexpr uint32_t CONCLUSIVE_LOSS_COUNT = 12;
static constexpr uint8_t RAIL_UNASSIGNED = UINT8_MAX;

enum rail_match : uint8_t {
	MATCH_BY_NAME,
	MATCH_BY_SUBNET,
	MATCH_BY_POSITION,
};

bool probe_endpoints_share_subnet(const struct probe_endpoint *a, const struct probe_endpoint *b)
{
	uint64_t high = a->gid_high ^ b->gid_high, low = a->gid_low ^ b->gid_low;
	int common_length = __builtin_clzg(high, 64 + __builtin_clzg(low, 64));

	return a->prefix_length && a->prefix_length == b->prefix_length &&
	       common_length >= a->prefix_length;
}

bool probe_endpoints_are_compatible(const struct probe_endpoint *a, const struct probe_endpoint *b)
{
	if (a->transport != b->transport)
		return false;
	if (a->transport == PROBE_INFINIBAND)
		return a->gid_high == b->gid_high && a->sm_lid == b->sm_lid;
	return probe_endpoint_is_ipv4(a) == probe_endpoint_is_ipv4(b);
}

static bool matches_rail(const struct probe_port *port, const struct probe_port *reference,
			 enum rail_match match)
{
	if (match == MATCH_BY_NAME)
		return port->number == reference->number &&
		       !strcmp(port->device_name, reference->device_name);
	return match == MATCH_BY_POSITION ||
	       probe_endpoints_share_subnet(&port->endpoint, &reference->endpoint);
}

static size_t count_ports(const struct probe_host *host)
{
	size_t port_count = 0;

	FOR_EACH_PROBE_PORT(port, host)
		port_count++;
	return port_count;
}

static void match_ports(struct probe_run *run, const struct probe_host *host,
			const struct probe_host *reference_host)
{
	uint64_t assigned_rails = 0;

	FOR_EACH_PROBE_PORT(port, host)
		port->rail_index = RAIL_UNASSIGNED;
	for (int match = MATCH_BY_NAME; match <= MATCH_BY_POSITION; match++) {
		FOR_EACH_PROBE_PORT(port, host) {
			FOR_EACH_PROBE_PORT(reference, reference_host) {
				if (port->rail_index != RAIL_UNASSIGNED ||
				    assigned_rails >> reference->index & 1 ||
				    !matches_rail(port, reference, match))
					continue;
				port->rail_index = reference->index;
				assigned_rails |= UINT64_C(1) << reference->index;
				run->rails[reference->index].host_count++;
			}
		}
	}
}

void probe_assign_rails(struct probe_run *run)
{
	const struct probe_host *reference = run->hosts[0];

	FOR_EACH_PROBE_HOST(host, run)
		if (count_ports(host) > count_ports(reference))
			reference = host;
	FOR_EACH_PROBE_PORT(port, reference)
		run->rails[port->index] =
			(struct probe_rail){ RECORD_RAIL, port->device_name, port->number };
	FOR_EACH_PROBE_HOST(host, run)
		match_ports(run, host, reference);
}

int probe_plan_rings(struct probe_run *run)
{
	FOR_EACH_PROBE_HOST(host, run) {
		FOR_EACH_PROBE_PORT(port, host) {
			struct probe_rail *rail = &run->rails[port->rail_index];

			if (probe_find_rail_port(host, port->rail_index) != port)
				return -EINVAL;
			if (!rail->ring)
				rail->ring =
					arena_alloc(&run->arena, run->host_count * sizeof(port));
			if (!rail->ring)
				return -ENOMEM;
			if (port->obstacle)
				continue;
			port->ring_position = rail->ring_length;
			rail->ring[rail->ring_length++] = port;
		}
	}
	return 0;
}

static size_t add_peer(struct probe_port **peers, size_t peer_count, const struct probe_port *port,
		       struct probe_port *peer)
{
	if (!peer || peer == port || peer->obstacle)
		return peer_count;
	for (size_t i = 0; i < peer_count; i++)
		if (peers[i] == peer)
			return peer_count;
	peers[peer_count] = peer;
	return peer_count + 1;
}

/* The port @offset hosts and @offset rails on from @port. */
static struct probe_port *find_diagonal_port(const struct probe_run *run,
					     const struct probe_port *port, int offset)
{
	const struct probe_host *host =
		run->hosts[(port->host->index + run->host_count + offset) % run->host_count];
	uint32_t rail_count = PROBE_PORTS_MAX;

	while (rail_count > 1 && !run->rails[rail_count - 1].records)
		rail_count--;
	if (!host || rail_count == 1)
		return nullptr;
	return probe_find_rail_port(host, (port->rail_index + rail_count + offset) % rail_count);
}

size_t probe_list_peers(const struct probe_run *run, const struct probe_port *port,
			struct probe_port *peers[static PROBE_PEERS_MAX])
{
	const struct probe_rail *rail = &run->rails[port->rail_index];
	uint32_t length = rail->ring_length, position = port->ring_position;
	size_t count = 0;

	if (port->obstacle)
		return 0;
	for (uint32_t stride = 1; 2 * stride <= length; stride *= stride == 1 ? 2 : 4) {
		count = add_peer(peers, count, port, rail->ring[(position + stride) % length]);
		count = add_peer(peers, count, port,
				 rail->ring[(position + length - stride) % length]);
	}
	FOR_EACH_PROBE_PORT(sibling, port->host)
		count = add_peer(peers, count, port, sibling);
	count = add_peer(peers, count, port, find_diagonal_port(run, port, 1));
	return add_peer(peers, count, port, find_diagonal_port(run, port, -1));
}

bool probe_needs_batch(uint32_t sent_count, uint32_t received_count, size_t peer_count)
{
	uint32_t loss_count = sent_count > received_count ? sent_count - received_count : 0;

	if (!loss_count)
		return sent_count * peer_count < PORT_PACKETS_MIN;
	return sent_count == PROBE_BATCH_LENGTH ||
	       (loss_count < CONCLUSIVE_LOSS_COUNT && sent_count < PROBE_PACKETS_MAX);
}
