// SPDX-License-Identifier: MIT
/*
 * Loss that only slows connections down. Counters name no peer. So a port's retransmissions belong
 * to the only peer that it sends to, or else to the peer that has counted the most loss too.
 */
#include <sys/param.h>

#include "analysis/diagnosis/internal.h"
#include "base/cleanup.h"
#include "drivers/counters.h"

/* Packets for each event. Any fabric has stray loss, and go-back-N makes 0.1% costly. */
static constexpr uint64_t STRAY_PACKETS = 100'000;
static constexpr uint64_t COSTLY_PACKETS = 1000;
static constexpr uint64_t COSTLY_EVENTS_MIN = 4;

/* A rate of loss that is this many times lower than that of a lossy path has another cause. */
static constexpr double BACKGROUND_RATIO = 10;

/* One of several peers, or the only one. */
struct chosen_peer {
	struct suspect suspect;
	bool exists, is_one_of_several;
};

/* The peers of a lossy port. */
struct loss_peers {
	struct chosen_peer worst, destination;
	uint64_t worst_event_count;
};

static const struct port_loss *find_loss(const struct diagnosis *diagnosis,
					 const struct topology_port *port)
{
	return map_find(&diagnosis->losses, &(uintptr_t){ (uintptr_t)port }, sizeof(uintptr_t));
}

/* An RNR NAK also makes the sender retransmit, and the receiver see packets out of sequence. */
static uint64_t count_events(const struct diagnosis *diagnosis, const struct topology_port *port)
{
	const struct port_loss *loss = port ? find_loss(diagnosis, port) : nullptr;
	const struct conn_device *device = port ? port->device->connections : nullptr;
	uint64_t count = loss && !loss->stalled && !loss->is_background ?
				 loss->resend_count + loss->gap_count :
				 0;

	if (!count || count * STRAY_PACKETS < loss->packet_count ||
	    (device && (device->span.rnr_received.count || device->span.rnr_sent.count)))
		return 0;
	return count;
}

static bool is_costly(uint64_t event_count, uint64_t packet_count)
{
	return packet_count && event_count >= COSTLY_EVENTS_MIN &&
	       event_count * COSTLY_PACKETS >= packet_count;
}

/* Events for each packet, or 0 if no packet was counted. */
static double get_loss_rate(const struct diagnosis *diagnosis, const struct topology_port *port)
{
	const struct port_loss *loss = find_loss(diagnosis, port);

	return loss && loss->packet_count ?
		       (double)count_events(diagnosis, port) / (double)loss->packet_count :
		       0;
}

static bool has_outage(const struct diagnosis *diagnosis)
{
	FOR_EACH_SYMPTOM(symptom, diagnosis)
		if (symptom->kind == SYMPTOM_NO_DELIVERY &&
		    symptom->confidence >= CONFIDENCE_LIKELY)
			return true;
	return false;
}

/*
 * A few late timers on other ports must not spread one port's loss over its rail, or make their
 * paths count as failed beside one that delivers nothing. The reference is the second highest
 * rate, because a port with many peers counts the sum of what they count.
 */
static void mark_background_loss(struct diagnosis *diagnosis)
{
	double highest = 0, second_highest = 0;
	bool is_outage = has_outage(diagnosis);

	FOR_EACH_HOST(host, diagnosis->topology) {
		FOR_EACH_PORT(port, host) {
			double rate = get_loss_rate(diagnosis, port);

			second_highest = MAX(second_highest, MIN(rate, highest));
			highest = MAX(highest, rate);
		}
	}
	FOR_EACH_HOST(host, diagnosis->topology) {
		FOR_EACH_PORT(port, host) {
			double rate = get_loss_rate(diagnosis, port);
			struct port_loss *loss =
				rate > 0 ? diagnosis_get_loss(diagnosis, port) : nullptr;

			if (loss && (is_outage || rate * BACKGROUND_RATIO < second_highest))
				loss->is_background = !is_costly(count_events(diagnosis, port),
								 loss->packet_count);
		}
	}
}

static void count_packets(struct diagnosis *diagnosis, const struct conn_end *end)
{
	const struct topology_port *port = conn_get_port(end);
	const struct qp_samples *samples = &end->samples;
	uint64_t resend_count = samples->span->resends.count;
	struct port_loss *loss = resend_count || find_loss(diagnosis, port) ?
					 diagnosis_get_loss(diagnosis, port) :
					 nullptr;

	if (!loss)
		return;
	loss->packet_count +=
		qp_get_packets_sent(samples) + psn_subtract(samples->rq_psn[0], samples->rq_psn[1]);
	/* A capture may have a second sample of this sum alone. */
	if (!loss->resend_count && !loss->gap_count)
		loss->resend_count = resend_count;
}

static struct loss_peers *find_peers(const struct map *lossy_ports,
				     const struct topology_port *port)
{
	return map_find(lossy_ports, &(uintptr_t){ (uintptr_t)port }, sizeof(uintptr_t));
}

static void offer_peer(struct chosen_peer *chosen, struct suspect peer, bool is_better)
{
	chosen->is_one_of_several |= chosen->exists && chosen->suspect.port != peer.port;
	if (!chosen->exists || is_better)
		chosen->suspect = (struct suspect){ peer.host, peer.device, peer.port };
	chosen->exists = true;
}

static void add_peer(struct diagnosis *diagnosis, struct map *lossy_ports,
		     const struct conn_end *end)
{
	struct suspect peer = find_remote_suspect(diagnosis, end);
	uint64_t event_count = count_events(diagnosis, peer.port);
	struct loss_peers *peers = diagnosis_add_entry(
		diagnosis, lossy_ports, &(uintptr_t){ (uintptr_t)conn_get_port(end) },
		sizeof(uintptr_t), sizeof(*peers));

	if (!peers || peer.port == conn_get_port(end))
		return;
	offer_peer(&peers->worst, peer, event_count > peers->worst_event_count);
	if (event_count > peers->worst_event_count)
		peers->worst_event_count = event_count;
	if (qp_get_packets_sent(&end->samples))
		offer_peer(&peers->destination, peer, false);
}

static bool has_sole_destination(const struct loss_peers *peers, const struct port_loss *loss)
{
	return loss->resend_count && peers->destination.exists &&
	       !peers->destination.is_one_of_several;
}

/* The peer to which the loss of @port is attributed. It has no .host if there is none. */
static struct suspect attribute_loss(const struct loss_peers *peers, const struct port_loss *loss)
{
	if (has_sole_destination(peers, loss))
		return peers->destination.suspect;
	return peers->worst_event_count || !peers->worst.is_one_of_several ? peers->worst.suspect :
									     (struct suspect){};
}

/* Whether the loss that @port has counted may be on its path to @peer. */
static bool may_be_lossy(const struct diagnosis *diagnosis, const struct map *lossy_ports,
			 const struct topology_port *port, const struct topology_port *peer)
{
	const struct loss_peers *peers = find_peers(lossy_ports, port);

	return peers && (attribute_loss(peers, find_loss(diagnosis, port)).port == peer ||
			 count_events(diagnosis, peer) || peer->device->host->peer_only);
}

static void add_working_path(struct diagnosis *diagnosis, const struct map *lossy_ports,
			     struct map *paths, const struct conn_end *end)
{
	const struct topology_port *port = conn_get_port(end);
	const struct topology_port *peer = find_remote_suspect(diagnosis, end).port;
	const uintptr_t key[] = { (uintptr_t)port, (uintptr_t)peer };
	bool added = false;

	/* Of two ends that advance, one adds the path. */
	if (!peer || peer == port ||
	    (end->peer && end->peer->verdict == VERDICT_MOVING &&
	     (uintptr_t)end->peer < (uintptr_t)end) ||
	    may_be_lossy(diagnosis, lossy_ports, port, peer) ||
	    may_be_lossy(diagnosis, lossy_ports, peer, port))
		return;
	diagnosis->arena.failed |= !map_add(paths, key, sizeof(key), 0, &added);
	if (!added)
		return;
	diagnosis_add_working_path(diagnosis, port, peer);
	diagnosis_add_working_path(diagnosis, peer, port);
}

static bool counts_duplicates(const struct topology_port *port)
{
	const struct driver *driver = port ? port->device->driver : nullptr;

	for (auto kind = driver ? driver->counters : nullptr; kind && kind->pattern; kind++)
		if (kind->meaning == MEANS_DUPLICATE)
			return true;
	return false;
}

/* A retransmission that arrives as a duplicate shows that the response was lost, or was late. */
static enum loss_direction find_direction(const struct diagnosis *diagnosis,
					  const struct port_loss *loss,
					  const struct topology_port *peer)
{
	const struct port_loss *remote = find_loss(diagnosis, peer);

	if (!loss->counter || !counts_duplicates(peer))
		return LOSS_UNKNOWN;
	if (!remote || 2 * remote->duplicate_count < loss->resend_count)
		return LOSS_OUTBOUND;
	return loss->gap_count || remote->gap_count ? LOSS_UNKNOWN : LOSS_INBOUND;
}

static void add_loss_symptom(struct diagnosis *diagnosis, const struct topology_port *port,
			     const struct loss_peers *peers)
{
	const struct port_loss *loss = find_loss(diagnosis, port);
	uint64_t event_count = count_events(diagnosis, port);
	struct symptom symptom = {
		{ { FINDING_LOSS_COUNTED, suspect_from_port(port),
		    EVIDENCE({ "events", value_from_number(event_count) },
			     { "packets", value_from_number(loss->packet_count) },
			     { "counter", value_from_text(loss->counter) }),
		    attribute_loss(peers, loss) } },
		SYMPTOM_LOSS,
		CONFIDENCE_POSSIBLE,
		.cause_code = FINDING_PACKETS_RETRANSMITTED,
	};

	if (has_sole_destination(peers, loss))
		symptom.direction =
			find_direction(diagnosis, loss, peers->destination.suspect.port);
	if ((loss->gap_count || symptom.direction == LOSS_OUTBOUND) &&
	    is_costly(event_count, loss->packet_count))
		symptom.confidence = CONFIDENCE_LIKELY;
	diagnosis_add_symptom(diagnosis, symptom);
}

void add_moving_paths(struct diagnosis *diagnosis)
{
	CLEANUP(map_free) struct map lossy_ports = {}, paths = {};

	FOR_EACH_CURRENT_END(end, diagnosis)
		if (end->verdict == VERDICT_MOVING)
			count_packets(diagnosis, end);
	mark_background_loss(diagnosis);
	FOR_EACH_CURRENT_END(end, diagnosis)
		if (end->verdict == VERDICT_MOVING && count_events(diagnosis, conn_get_port(end)))
			add_peer(diagnosis, &lossy_ports, end);
	FOR_EACH_CURRENT_END(end, diagnosis)
		if (end->verdict == VERDICT_MOVING)
			add_working_path(diagnosis, &lossy_ports, &paths, end);
	/* A port without such a connection may have QPs that were not sampled. */
	FOR_EACH_HOST(host, diagnosis->topology)
		FOR_EACH_PORT(port, host)
			if (count_events(diagnosis, port))
				add_loss_symptom(diagnosis, port,
						 find_peers(&lossy_ports, port) ?:
							 &(struct loss_peers){});
}
