// SPDX-License-Identifier: MIT
/* What is not an established connection: rdma_cm requests, QPs in INIT, datagrams and ARP. */
#include "analysis/diagnosis/internal.h"
#include "base/cleanup.h"

/* A request to connect is answered within a round trip, and a scheduling delay. */
static constexpr uint64_t CONNECT_TIME_MAX = SECOND;

static bool has_sent_datagrams(const struct conn_end *end)
{
	return !end->gone && end->owner->process && end->samples.type == QP_TYPE_UD &&
	       end->samples.sq_psn[0];
}

const struct topology_port *diagnosis_find_datagram_port(const struct topology_host *host)
{
	const struct topology_port *found = nullptr;

	FOR_EACH_END_OF_HOST(end, host) {
		if (!has_sent_datagrams(end))
			continue;
		if (found && found != conn_get_port(end))
			return nullptr;
		found = conn_get_port(end);
	}
	return found;
}

static void add_connecting(struct diagnosis *diagnosis, struct map *paths,
			   const struct conn_end *end)
{
	const struct sample_span *span = end->samples.span;
	struct suspect local = conn_get_suspect(end), peer = find_remote_suspect(diagnosis, end);
	const uintptr_t key[] = { (uintptr_t)local.port, (uintptr_t)peer.port };
	bool *reported = diagnosis_add_entry(diagnosis, paths, key, sizeof(key), sizeof(*reported));
	struct fit_end ends[2] = {};

	if (!reported || MOVE(*reported, true) || !end->cm)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		ends[i] = (struct fit_end){ .address = end->cm[i], .has_address = true };
		ends[i].address.has_port = false;
	}
	diagnosis_add_symptom(
		diagnosis,
		(struct symptom){
			{ { FINDING_CONNECT_UNANSWERED, local,
			    EVIDENCE({ "lqpn", value_from_number(end->lqpn) },
				     { "destination", value_from_address(&end->cm[1]) }),
			    peer } },
			SYMPTOM_NO_DELIVERY,
			span->until - span->from >= CONNECT_TIME_MAX ? CONFIDENCE_LIKELY :
								       CONFIDENCE_POSSIBLE,
			.ends = ends,
		});
}

/* The QPs of one port whose processes have no connection that advances. */
struct waiting_port {
	const struct conn_end *first_in_init, *datagram_sender;
	uint64_t init_count;
	bool connected; /* One of them is connected to another port. */
};

/* The ports that wait in a setup over datagrams, which is how UCX connects its QPs. */
struct wireup {
	size_t port_count, isolated_count;
	const struct topology_port *first, *last, *isolated;
};

static struct waiting_port scan_port(const struct diagnosis *diagnosis,
				     const struct topology_port *port)
{
	struct waiting_port waiting = {};

	FOR_EACH_END(end, port->device->connections) {
		if (end->gone || end->device->span.stale || end->port != port->number ||
		    !end->owner->process ||
		    diagnosis_get_usage(diagnosis, conn_get_suspect(end)) == USAGE_WORKING)
			continue;
		if (end->code == FINDING_QP_LEFT_IN_INIT && !waiting.init_count++)
			waiting.first_in_init = end;
		if (has_sent_datagrams(end) &&
		    (!waiting.datagram_sender || qp_get_packets_sent(&end->samples)))
			waiting.datagram_sender = end;
		waiting.connected |= qp_is_connected(&end->samples) && end->remote_port != port;
	}
	return waiting;
}

static bool is_in_wireup(const struct waiting_port *waiting)
{
	return waiting->init_count && waiting->datagram_sender;
}

static struct wireup find_wireup(const struct diagnosis *diagnosis)
{
	struct wireup wireup = {};

	FOR_EACH_HOST(host, diagnosis->topology) {
		FOR_EACH_PORT(port, host) {
			struct waiting_port waiting = scan_port(diagnosis, port);

			if (!is_in_wireup(&waiting))
				continue;
			wireup.first = wireup.first ?: port;
			wireup.last = port;
			wireup.port_count++;
			wireup.isolated_count += !waiting.connected;
			wireup.isolated = waiting.connected ? wireup.isolated : port;
		}
	}
	return wireup;
}

/*
 * A QP in INIT names no peer. Two waiting ports wait for each other, and more wait for the one
 * among them that has not connected to any.
 */
static const struct topology_port *infer_peer(const struct wireup *wireup,
					      const struct topology_port *port)
{
	const struct topology_port *peer = wireup->isolated_count == 1 ? wireup->isolated : nullptr;

	if (wireup->port_count == 2)
		peer = port == wireup->first ? wireup->last : wireup->first;
	return peer && peer->device->host != port->device->host ? peer : nullptr;
}

static void add_waiting_port(struct diagnosis *diagnosis, const struct wireup *wireup,
			     const struct topology_port *port)
{
	struct waiting_port waiting = scan_port(diagnosis, port);
	bool is_mutual =
		is_in_wireup(&waiting) && wireup->first->device->host != wireup->last->device->host;
	const struct topology_port *peer = is_mutual ? infer_peer(wireup, port) : nullptr;

	if (waiting.datagram_sender &&
	    (!waiting.connected || qp_get_packets_sent(&waiting.datagram_sender->samples)))
		diagnosis_add_gap(diagnosis, FINDING_GAP_DATAGRAMS, port->device->host);
	if (!waiting.init_count)
		return;
	diagnosis_add_symptom(
		diagnosis,
		(struct symptom){
			{ { FINDING_SETUP_STALLED, conn_get_suspect(waiting.first_in_init),
			    EVIDENCE({ "count", value_from_number(waiting.init_count) },
				     { "datagrams", value_from_bool(waiting.datagram_sender) }),
			    peer ? suspect_from_port(peer) : (struct suspect){} } },
			waiting.datagram_sender ? SYMPTOM_NO_DELIVERY : SYMPTOM_CONSEQUENCE,
			is_mutual ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE,
		});
}

/*
 * An entry stays failed long after the fault, so it counts only if the peer has no traffic. Any
 * program can try an address that no capture has, so that one needs an error in the host's log.
 */
static void add_failed_neighbour(struct diagnosis *diagnosis, const struct topology_port *port,
				 const struct neighbour *entry)
{
	struct fit_end ends[2] = { {}, { .address = entry->address, .has_address = true } };
	bool has_error = has_logged_error(diagnosis, port->device->host);
	struct topology_port *holder;
	enum resolution resolution;
	struct suspect peer;

	if (entry->state >= NEIGHBOUR_STALE || (!diagnosis->symptoms && diagnosis->moving_count))
		return;
	resolution = topology_resolve(diagnosis->topology, nullptr,
				      (struct destination){ &entry->address }, &holder);
	if (resolution == RESOLVED_CERTAIN)
		peer = suspect_from_port(holder);
	else if (resolution == RESOLVED_NONE && has_error)
		peer = diagnosis_get_placeholder_peer(diagnosis, &entry->address);
	else
		return;
	if (!has_error && diagnosis_get_usage(diagnosis, peer) == USAGE_WORKING)
		return;
	diagnosis_add_symptom(
		diagnosis,
		(struct symptom){
			{ { FINDING_NEIGHBOUR_FAILED, suspect_from_port(port),
			    EVIDENCE({ "destination", value_from_address(&entry->address) }),
			    peer } },
			SYMPTOM_NO_DELIVERY,
			CONFIDENCE_POSSIBLE,
			.past = true,
			.ends = ends });
}

static void add_failed_neighbours(struct diagnosis *diagnosis, const struct topology_port *port)
{
	for (auto interface = port->network ? port->network->interfaces : nullptr; interface;
	     interface = interface->next)
		for (const struct neighbour *entry = interface->neighbours; entry;
		     entry = entry->next)
			add_failed_neighbour(diagnosis, port, entry);
}

void diagnosis_set_received_count(struct diagnosis *diagnosis, const struct topology_port *port,
				  uint64_t count)
{
	struct port_loss *loss = diagnosis_get_loss(diagnosis, port);

	if (!loss)
		return;
	loss->has_received_count = true;
	loss->received_count = count;
}

/* The ports that send datagrams and nothing else, by whether they receive any packet. */
struct datagram_ports {
	size_t counts[2];
	const struct topology_port *last[2];
};

/* nullptr unless @port is one of those. */
static const struct port_loss *find_datagram_traffic(struct diagnosis *diagnosis,
						     const struct topology_port *port)
{
	struct waiting_port waiting = scan_port(diagnosis, port);
	const struct port_loss *loss;

	if (!waiting.datagram_sender || waiting.connected)
		return nullptr;
	loss = diagnosis_get_loss(diagnosis, port);
	return loss && loss->has_received_count &&
			       (loss->received_count ||
				qp_get_packets_sent(&waiting.datagram_sender->samples)) ?
		       loss :
		       nullptr;
}

/*
 * Ports that retransmit datagrams and receive nothing are cut off from a peer. If only one port
 * receives, that one's responses are lost. If only one does not, the packets to it are.
 */
static void add_lost_datagrams(struct diagnosis *diagnosis)
{
	struct datagram_ports ports = {};
	const struct topology_port *culprit;
	bool receives;

	FOR_EACH_HOST(host, diagnosis->topology) {
		FOR_EACH_PORT(port, host) {
			const struct port_loss *traffic = find_datagram_traffic(diagnosis, port);

			if (!traffic)
				continue;
			ports.counts[traffic->received_count != 0]++;
			ports.last[traffic->received_count != 0] = port;
		}
	}
	receives = ports.counts[true] == 1;
	culprit = ports.counts[receives] == 1 && ports.counts[!receives] ? ports.last[receives] :
									   nullptr;
	FOR_EACH_HOST(host, diagnosis->topology) {
		FOR_EACH_PORT(port, host) {
			if (!culprit || port == culprit || !find_datagram_traffic(diagnosis, port))
				continue;
			diagnosis_add_symptom(
				diagnosis,
				(struct symptom){
					{ { FINDING_DATAGRAMS_UNANSWERED,
					    suspect_from_port(receives ? port : culprit),
					    {},
					    suspect_from_port(receives ? culprit : port) } },
					SYMPTOM_NO_DELIVERY,
					CONFIDENCE_POSSIBLE,
					LOSS_INBOUND,
					.circumstantial = !receives });
		}
	}
}

void add_stalled_setups(struct diagnosis *diagnosis)
{
	CLEANUP(map_free) struct map paths = {};
	struct wireup wireup = find_wireup(diagnosis);

	FOR_EACH_CURRENT_END(end, diagnosis)
		if (end->code == FINDING_QP_CONNECTING)
			add_connecting(diagnosis, &paths, end);
	FOR_EACH_HOST(host, diagnosis->topology)
		FOR_EACH_PORT(port, host)
			add_waiting_port(diagnosis, &wireup, port);
	add_lost_datagrams(diagnosis);
	FOR_EACH_HOST(host, diagnosis->topology)
		FOR_EACH_PORT(port, host)
			add_failed_neighbours(diagnosis, port);
}
