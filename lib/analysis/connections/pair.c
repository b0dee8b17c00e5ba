// SPDX-License-Identifier: MIT
/* Finds each QP's peer: its destination leads to a port, and its remote QPN to a QP there. */
#include "analysis/connections/connections.h"
#include "analysis/mtu.h"
#include "base/cleanup.h"

struct conn_end *conn_find_end(const struct conn_device *device, uint32_t lqpn)
{
	size_t low = 0, count = device ? BUF_COUNT(&device->ends, struct conn_end) : 0,
	       high = count;
	struct conn_end *ends = device ? BUF_ITEMS(&device->ends, struct conn_end) : nullptr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (ends[middle].lqpn < lqpn)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count && ends[low].lqpn == lqpn ? &ends[low] : nullptr;
}

/* A GID identifies one port. An IPoIB address may be unknown, and then the LID applies. */
static struct destination get_destination(const struct conn_path *path)
{
	return (struct destination){ .address = path->has_peer ? &path->peer : nullptr,
				     .lid = !path->has_peer || path->is_ip ? path->peer_lid : 0 };
}

/* The ports that a QP may be sending to, in any subnet. */
static const struct address_holder *find_candidates(const struct conn_end *end)
{
	const struct topology *topology = end->device->topology->host->topology;
	struct destination to = end->path ? get_destination(end->path) : (struct destination){};
	const struct address_holder *holders =
		to.address ? topology_find_address(topology, to.address) : nullptr;

	return holders || !to.lid ? holders : topology_find_lid(topology, to.lid);
}

static bool names_port(const struct conn_end *end, const struct topology_port *port)
{
	for (const struct address_holder *at = find_candidates(end); at; at = at->next)
		if (at->port == port)
			return true;
	return false;
}

bool conn_is_destination(const struct topology_device *device)
{
	FOR_EACH_END_OF_TOPOLOGY(end, device->host->topology)
		for (const struct address_holder *at = find_candidates(end); at; at = at->next)
			if (at->port->device == device)
				return true;
	return false;
}

static bool can_pair(const struct conn_end *end)
{
	return !end->gone && end->path && qp_is_connected(&end->samples);
}

/* A QP whose source GID has been removed is named by an address that no port has. */
static bool names_end(const struct conn_end *other, const struct conn_end *end)
{
	if (!can_pair(other) || other->rqpn != end->lqpn)
		return false;
	return names_port(other, conn_get_port(end)) ||
	       (end->path->gid_removed && !end->path->has_local && !find_candidates(other));
}

static void set_peer(struct conn_end *end, struct conn_end *peer)
{
	struct topology_port *local = conn_get_port(end), *remote = conn_get_port(peer);

	end->peer = peer;
	end->remote = REMOTE_PAIRED;
	end->remote_port = remote;
	if (local && remote)
		topology_join_subnets(local, remote);
}

static bool is_stale(const struct topology_port *port)
{
	return port->device->host->stale;
}

/* The QP on @port that @end names and that names @end, or nullptr. */
static struct conn_end *find_mutual_end(const struct conn_end *end,
					const struct topology_port *port)
{
	struct conn_end *other = conn_find_end(port->device->connections, end->rqpn);

	if (!other || conn_get_port(other) != port || is_stale(port) != end->samples.span->stale)
		return nullptr;
	return names_end(other, end) ? other : nullptr;
}

static void pair_by_qpn(struct conn_end *end)
{
	struct conn_end *peer = nullptr;

	for (const struct address_holder *at = find_candidates(end); at; at = at->next) {
		struct conn_end *other = find_mutual_end(end, at->port);

		if (other && peer) {
			end->remote = REMOTE_AMBIGUOUS;
			return;
		}
		peer = other ?: peer;
	}
	if (peer)
		set_peer(end, peer);
	if (peer && !names_port(peer, conn_get_port(end)))
		set_peer(peer, end);
}

/* Rails may have equal LIDs and QPNs. Other pairs or the subnet managers can distinguish them. */
static void pair_by_subnet(const struct topology *topology, struct conn_end *end)
{
	struct topology_port *port;
	struct conn_end *peer;

	topology_resolve(topology, conn_get_port(end), get_destination(end->path), &port);
	peer = port ? find_mutual_end(end, port) : nullptr;
	if (peer)
		set_peer(end, peer);
}

static uint32_t get_candidate_lead(const struct conn_end *end)
{
	uint32_t min_lead = UINT32_MAX;

	for (const struct address_holder *at = find_candidates(end); at; at = at->next) {
		const struct conn_end *other = find_mutual_end(end, at->port);
		uint32_t lead = other && qp_can_compare_peer(&end->samples, &other->samples) ?
					qp_count_undelivered(&end->samples, &other->samples) :
					0;

		if (other && lead < min_lead)
			min_lead = lead;
	}
	return min_lead == UINT32_MAX ? 0 : min_lead;
}

struct socket_key {
	uint8_t addresses[2][16];
	uint16_t ports[2];
};

static struct socket_key make_socket_key(const struct address *local, const struct address *remote)
{
	struct socket_key key = { .ports = { local->port, remote->port } };

	memcpy(key.addresses[0], local->bytes, sizeof(local->bytes));
	memcpy(key.addresses[1], remote->bytes, sizeof(remote->bytes));
	return key;
}

/* iWARP has no remote QPN, so its ends name each other by the addresses and ports of TCP. */
static int pair_by_socket(struct map *sockets, struct conn_end *end)
{
	struct socket_key key = make_socket_key(&end->cm[0], &end->cm[1]);
	struct socket_key reversed = make_socket_key(&end->cm[1], &end->cm[0]);
	struct conn_end **own = map_add(sockets, &key, sizeof(key), sizeof(*own), nullptr), **other;

	if (!own)
		return -ENOMEM;
	*own = end;
	other = map_find(sockets, &reversed, sizeof(reversed));
	if (other && !(*other)->peer && (*other)->samples.span->stale == end->samples.span->stale) {
		set_peer(end, *other);
		set_peer(*other, end);
	}
	return 0;
}

/* Only a first sample finds DEVX QPs, so one that precedes that of @end may lack its peer. */
static bool may_hide_peer(const struct conn_device *remote, const struct conn_end *end)
{
	const struct sample_span *own = end->samples.span;

	return remote->hides_qps || (remote->has_devx_qps && remote->span.clock != own->clock &&
				     remote->span.from < own->from);
}

/* What the certain destination @remote of a QP without a peer has under the remote QPN. */
static enum remote_state inspect_remote_device(const struct conn_end *end,
					       const struct conn_device *remote)
{
	struct conn_end *other = conn_find_end(remote, end->rqpn);

	if (!remote || !remote->span.twice)
		return REMOTE_UNREADABLE;
	if (!other && remote->complete)
		return may_hide_peer(remote, end) ? REMOTE_UNLISTED : REMOTE_ABSENT;
	if (!other || other->gone || other->samples.changed || other->samples.unread)
		return REMOTE_UNREADABLE;
	if (other->samples.state < QP_STATE_RTR)
		return REMOTE_NOT_READY;
	if (other->rqpn == RQPN_UNKNOWN || !other->rqpn || other->rqpn == end->lqpn)
		return REMOTE_UNREADABLE;
	if (!other->peer && names_port(other, conn_get_port(end)))
		other->claimant = end;
	return REMOTE_NAMES_OTHER;
}

/* Sets the remote port of a QP without a peer, if it is certain, and what that port has. */
static void resolve_unpaired(const struct topology *topology, struct conn_end *end)
{
	struct topology_port *port;
	enum resolution resolution =
		topology_resolve(topology, conn_get_port(end), get_destination(end->path), &port);

	if (end->rqpn == RQPN_UNKNOWN)
		return;
	if (end->remote == REMOTE_AMBIGUOUS || resolution == RESOLVED_AMBIGUOUS) {
		end->remote = REMOTE_AMBIGUOUS;
		end->candidate_lead = get_candidate_lead(end);
		return;
	}
	if (!port)
		return;
	if (resolution == RESOLVED_CERTAIN)
		end->remote_port = port;
	if (is_stale(port))
		end->remote = REMOTE_STALE;
	else if (resolution == RESOLVED_CERTAIN)
		end->remote = inspect_remote_device(end, port->device->connections);
}

const struct conn_end *conn_find_mtu_bottleneck(const struct conn_end *end)
{
	const struct conn_end *ends[] = { end, end->peer };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (ends[i] && ends[i]->path &&
		    !mtu_fits(end->path_mtu, ends[i]->path->payload_limit))
			return ends[i];
	return nullptr;
}

static bool has_permanent_fault(const struct conn_end *end)
{
	const struct conn_end *peer = end->peer;

	if (conn_find_mtu_bottleneck(end) ||
	    (end->path && (end->path->gid_removed || end->path->next_hop == NEXT_HOP_NO_ROUTE)))
		return true;
	return peer && (peer->path->gid_removed ||
			(peer->path_mtu && end->path_mtu && peer->path_mtu != end->path_mtu));
}

static const struct qp_samples *get_comparable_peer(const struct conn_end *end)
{
	const struct qp_samples *peer = end->peer ? &end->peer->samples : nullptr;

	return qp_can_compare_peer(&end->samples, peer) ? peer : nullptr;
}

struct classification conn_classify_end(const struct conn_end *end)
{
	bool has_remote = end->remote >= REMOTE_PAIRED && end->remote_port;

	return classify_connection(&end->samples, end->remote,
				   has_remote ? &end->remote_port->device->connections->span :
						nullptr,
				   end->peer ? &end->peer->samples : nullptr);
}

enum attribution conn_attribute_resends(const struct conn_end *end)
{
	return attribute_resends(&end->samples, get_comparable_peer(end));
}

static int find_peers(struct topology *topology)
{
	CLEANUP(map_free) struct map sockets = {};

	FOR_EACH_END_OF_TOPOLOGY(end, topology) {
		end->peer = nullptr;
		end->claimant = nullptr;
		end->remote_port = nullptr;
		end->remote = end->path ? REMOTE_NOT_IN_VIEW : REMOTE_NO_PATH;
	}
	FOR_EACH_END_OF_TOPOLOGY(end, topology) {
		if (!can_pair(end) || end->peer)
			continue;
		if (end->rqpn != RQPN_UNKNOWN)
			pair_by_qpn(end);
		else if (end->cm && pair_by_socket(&sockets, end))
			return -ENOMEM;
	}
	FOR_EACH_END_OF_TOPOLOGY(end, topology)
		if (end->remote == REMOTE_AMBIGUOUS)
			pair_by_subnet(topology, end);
	/* A QP that several QPs name has no certain peer, and so neither have they. */
	FOR_EACH_END_OF_TOPOLOGY(end, topology) {
		if (end->peer && end->peer->peer != end) {
			end->peer = nullptr;
			end->remote = REMOTE_AMBIGUOUS;
			end->remote_port = nullptr;
		}
	}
	FOR_EACH_END_OF_TOPOLOGY(end, topology)
		if (can_pair(end) && !end->peer)
			resolve_unpaired(topology, end);
	return 0;
}

static void count_senders(struct conn_device *device)
{
	struct sender_counts *counts = &device->span.senders;

	*counts = (struct sender_counts){ .moving = device->hides_qps };
	FOR_EACH_END(end, device) {
		end->samples.permanent_fault = has_permanent_fault(end);
		end->samples.loopback = end->peer && end->remote_port == conn_get_port(end);
		if (end->gone)
			counts->moving += qp_is_connected(&end->samples);
		else
			count_sender(counts, &end->samples, get_comparable_peer(end));
	}
}

int conn_pair_ends(struct topology *topology)
{
	if (find_peers(topology))
		return -ENOMEM;
	FOR_EACH_HOST(host, topology)
		FOR_EACH_DEVICE(device, host)
			if (device->connections)
				count_senders(device->connections);
	FOR_EACH_END_OF_TOPOLOGY(end, topology) {
		end->code = conn_classify_end(end).code;
		end->verdict = get_verdict(end->code);
	}
	return topology->arena.failed ? -ENOMEM : 0;
}
