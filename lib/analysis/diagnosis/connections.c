// SPDX-License-Identifier: MIT
/* Turns the verdicts of conn into symptoms, and the faults that it finds into conditions. */
#include <limits.h>

#include "analysis/diagnosis/internal.h"
#include "base/cleanup.h"

/* Outstanding packets that make no progress for this long are no transient. */
static constexpr uint64_t LONG_STALL = 5 * SECOND;

/* Of the failed QPs of one port, those to this many peers become symptoms. */
static constexpr unsigned int CONSEQUENCES_MAX = 4;

static constexpr size_t QP_VALUES_MAX = 16;

struct connection_scan {
	struct diagnosis *diagnosis;
	struct findings causes; /* Of the current QP. */
	struct map counts;	/* Of unsigned int, for count_visit(). */
};

static void free_scan(struct connection_scan *scan)
{
	scan->diagnosis->arena.failed |= findings_has_failed(&scan->causes);
	findings_free(&scan->causes);
	map_free(&scan->counts);
}

/* How often it was called with these arguments before. */
static unsigned int count_visit(struct connection_scan *scan, enum finding_code code,
				const void *subject, const void *peer)
{
	const uintptr_t key[] = { code, (uintptr_t)subject, (uintptr_t)peer };
	unsigned int *count = diagnosis_add_entry(scan->diagnosis, &scan->counts, key, sizeof(key),
						  sizeof(*count));

	return count ? (*count)++ : UINT_MAX;
}

struct suspect find_remote_suspect(struct diagnosis *diagnosis, const struct conn_end *end)
{
	struct topology_port *port;

	if (end->peer)
		return conn_get_suspect(end->peer);
	if (end->remote_port)
		return suspect_from_port(end->remote_port);
	if (!end->path || !end->path->has_peer)
		return (struct suspect){};
	switch (topology_resolve(diagnosis->topology, nullptr,
				 (struct destination){ &end->path->peer }, &port)) {
	case RESOLVED_NONE:
		return diagnosis_get_placeholder_peer(diagnosis, &end->path->peer);
	case RESOLVED_CERTAIN:
		return suspect_from_port(port);
	default:
		return (struct suspect){};
	}
}

static void find_causes(struct connection_scan *scan, const struct conn_end *end)
{
	scan->causes.items.length = 0;
	if (!scan->causes.arena.failed)
		arena_reset(&scan->causes.arena);
	conn_find_causes(end, &scan->causes);
}

static bool has_cause(const struct connection_scan *scan, enum finding_code code)
{
	for (size_t i = 0; i < findings_count(&scan->causes); i++)
		if (findings_get(&scan->causes, i)->code == code)
			return true;
	return false;
}

/* Makes the end with the smaller path MTU the suspect. @values is storage for the evidence. */
static void orient_mtus(struct finding *finding, struct map_item values[static 2])
{
	struct value own = *value_get_entry(&finding->evidence, "path-mtu");
	struct value other = *value_get_entry(&finding->evidence, "peer-path-mtu");

	if (own.number < other.number)
		return;
	values[0] = (struct map_item){ "path-mtu", other };
	values[1] = (struct map_item){ "peer-path-mtu", own };
	finding->evidence = (struct value){ TYPE_MAP, .length = 2, .entries = values };
	finding->peer = MOVE(finding->suspect, finding->peer);
}

/* The sentences of conn are about one QP, so each fault has another for its port. */
static void add_qp_conditions(struct connection_scan *scan)
{
	static const enum finding_code codes[FINDING_CODE_COUNT] = {
		[FINDING_PATH_GID_REMOVED] = FINDING_ADDRESS_REMOVED,
		[FINDING_PATH_NO_ROUTE] = FINDING_ROUTE_MISSING,
		[FINDING_PATH_MTU_TOO_LARGE] = FINDING_MTU_TOO_SMALL,
		[FINDING_PATH_MTUS_DIFFER] = FINDING_QP_MTUS_DIFFER,
	};

	for (size_t i = 0; i < findings_count(&scan->causes); i++) {
		struct finding finding = *findings_get(&scan->causes, i);
		struct map_item values[2];
		bool of_path = finding.code == FINDING_PATH_NO_ROUTE ||
			       finding.code == FINDING_PATH_MTUS_DIFFER;

		if (finding.code == FINDING_PATH_MTUS_DIFFER)
			orient_mtus(&finding, values);
		finding.code = codes[finding.code];
		finding.suspect.pid = finding.peer.pid = 0;
		if (!of_path)
			finding.peer = (struct suspect){};
		if (!finding.code ||
		    count_visit(scan, finding.code, finding.suspect.port, finding.peer.port))
			continue;
		diagnosis_add_condition(
			scan->diagnosis,
			(struct condition){
				{ finding },
				SYMPTOM_NO_DELIVERY | SYMPTOM_PROTOCOL | SYMPTOM_CONSEQUENCE,
				finding.code == FINDING_QP_MTUS_DIFFER ? CONFIDENCE_LIKELY :
									 CONFIDENCE_PROVED,
				finding.code == FINDING_QP_MTUS_DIFFER ? CONFIDENCE_POSSIBLE :
									 CONFIDENCE_LIKELY,
				/* An adapter resolves the route only when the QP connects. */
				.inconclusive = finding.code == FINDING_ROUTE_MISSING });
	}
}

struct fit_end get_fit_end(const struct conn_end *end)
{
	if (!end->path)
		return (struct fit_end){};
	return (struct fit_end){ .address = end->path->local,
				 .has_address = end->path->has_local,
				 .has_dscp = end->dscp != SETTING_UNKNOWN,
				 .has_sl = end->sl != SETTING_UNKNOWN,
				 .dscp = end->dscp,
				 .sl = end->sl,
				 .gid_version = end->path->gid_version,
				 .has_path_mtu = end->path_mtu };
}

/* The evidence is the QP's verdict, with its number and its rank. */
static void add_qp_symptom(struct connection_scan *scan, const struct conn_end *end,
			   struct symptom symptom)
{
	struct suspect peer = find_remote_suspect(scan->diagnosis, end);
	struct finding *finding = &symptom.item.finding;
	struct map_item values[QP_VALUES_MAX] = {
		{ "lqpn", value_from_number(end->lqpn) },
		{ "job-rank", value_if(end->owner->has_rank, value_from_number(end->owner->rank)) },
	};
	uint32_t count = 2;
	struct fit_end ends[2] = {};

	if ((symptom.kind == SYMPTOM_CONSEQUENCE &&
	     count_visit(scan, FINDING_QPS_BROKEN, conn_get_port(end), nullptr) >=
		     CONSEQUENCES_MAX) ||
	    count_visit(scan, end->code, conn_get_port(end), peer.port))
		return;
	find_causes(scan, end);
	if (!findings_count(&scan->causes))
		return;
	*finding = *findings_get(&scan->causes, 0);
	for (uint32_t i = 0; i < finding->evidence.length && count < QP_VALUES_MAX; i++)
		values[count++] = finding->evidence.entries[i];
	finding->evidence = (struct value){ TYPE_MAP, .length = count, .entries = values };
	finding->peer = peer;
	if (end->path) {
		ends[0] = get_fit_end(end);
		ends[1] = end->peer ? get_fit_end(end->peer) :
				      (struct fit_end){ .address = end->path->peer,
							.has_address = end->path->has_peer,
							.has_path_mtu = end->path_mtu };
	}
	symptom.ends = ends;
	if (symptom.kind == SYMPTOM_NO_DELIVERY && symptom.confidence < CONFIDENCE_LIKELY &&
	    has_cause(scan, FINDING_PATH_NO_NEIGHBOUR))
		symptom.confidence = CONFIDENCE_LIKELY;
	diagnosis_add_symptom(scan->diagnosis, symptom);
	add_qp_conditions(scan);
}

/* The port resends, and only other QPs' traffic keeps conn from suspecting this one. */
static bool may_be_resending(const struct conn_end *end)
{
	return end->verdict == VERDICT_UNKNOWN && !end->peer && qp_is_stalled(&end->samples) &&
	       end->samples.state == QP_STATE_RTS && end->samples.span->resends.count;
}

static void add_stall(struct connection_scan *scan, const struct conn_end *end)
{
	const struct sample_span *span = end->samples.span;
	struct symptom symptom = { .kind = SYMPTOM_NO_DELIVERY,
				   .confidence = CONFIDENCE_POSSIBLE,
				   .cause_code = FINDING_PEER_UNRESPONSIVE };
	struct port_loss *loss = diagnosis_get_loss(scan->diagnosis, conn_get_port(end));

	/* The count is the whole device's, and a connection that is proved stuck accounts for it.
	 */
	if (end->code == FINDING_QP_PORT_RESENDS && loss && loss->has_stuck_connection)
		return;
	/* Without the remote QP, the peer's process may have exited, or its host may be down. */
	if (end->verdict == VERDICT_STUCK)
		symptom.confidence = end->peer ? CONFIDENCE_PROVED : CONFIDENCE_LIKELY;
	else if (end->code == FINDING_QP_WINDOW_TOO_SHORT && span->until - span->from >= LONG_STALL)
		symptom.confidence = CONFIDENCE_LIKELY;
	if (end->code == FINDING_QP_UNDELIVERED)
		symptom.direction = LOSS_OUTBOUND;
	else if (end->code == FINDING_QP_ACKS_LOST)
		symptom.direction = LOSS_INBOUND;
	symptom.circumstantial = end->verdict != VERDICT_STUCK && !conn_may_be_stuck(end);
	if (loss && !symptom.circumstantial)
		loss->stalled = true;
	add_qp_symptom(scan, end, symptom);
}

/* A process that logged an error of its own is gone because of that error. */
static void add_orphan(struct connection_scan *scan, const struct conn_end *end, bool owner_works)
{
	const struct topology_host *remote =
		end->remote_port ? end->remote_port->device->host : nullptr;
	enum confidence confidence =
		end->owner->process && !owner_works ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE;
	struct port_loss *loss = diagnosis_get_loss(scan->diagnosis, conn_get_port(end));

	if (loss)
		loss->stalled = true;
	add_qp_symptom(scan, end,
		       (struct symptom){ .kind = SYMPTOM_CONSEQUENCE,
					 .confidence = CONFIDENCE_POSSIBLE,
					 .cause_code = FINDING_QPS_BROKEN });
	if (end->code != FINDING_QP_PEER_ABSENT || !remote ||
	    has_logged_error(scan->diagnosis, remote) ||
	    count_visit(scan, FINDING_PEER_GONE, remote, nullptr))
		return;
	diagnosis_add_condition(
		scan->diagnosis,
		(struct condition){ { { FINDING_PEER_GONE, suspect_from_host(remote) } },
				    SYMPTOM_NO_DELIVERY | SYMPTOM_CONSEQUENCE,
				    confidence });
}

/* A QP in RTR only responds, so its peer's verdict covers the connection. */
static bool is_at_rest(const struct conn_end *end)
{
	return end->verdict == VERDICT_IDLE || end->code == FINDING_QP_ALL_RECEIVED ||
	       (end->verdict == VERDICT_QUIET && end->peer && end->samples.state == QP_STATE_RTR);
}

static void add_inactive(struct connection_scan *scan, const struct conn_end *end, bool owner_works)
{
	struct diagnosis *diagnosis = scan->diagnosis;
	const struct topology_host *host = end->device->topology->host;

	if (end->path && end->path->gid_removed &&
	    !count_visit(scan, FINDING_PATH_GID_REMOVED, conn_get_port(end), nullptr)) {
		find_causes(scan, end);
		add_qp_conditions(scan);
	}
	if (end->remote_port == conn_get_port(end) || end->code == FINDING_QP_PEER_AHEAD)
		return;
	if (is_at_rest(end))
		diagnosis->resting_count += end->owner->process != 0;
	else if (owner_works)
		return;
	else if (end->code == FINDING_QP_PEER_NOT_IN_VIEW || end->code == FINDING_QP_PEER_STALE)
		diagnosis_add_gap(diagnosis, FINDING_GAP_PEERS, host);
	else if (end->code == FINDING_QP_ONE_SAMPLE)
		diagnosis_add_gap(diagnosis, FINDING_GAP_QUERY, host);
	else
		diagnosis_add_gap(diagnosis, FINDING_GAP_VERDICTS, host);
}

/* A peer that is not ready may be busy. One that sends datagrams meanwhile awaits a response. */
static bool is_resending_datagrams(const struct topology_port *port)
{
	const struct conn_device *device = port ? port->device->connections : nullptr;

	FOR_EACH_END(end, device)
		if (end->samples.type == QP_TYPE_UD && end->owner->process &&
		    qp_get_packets_sent(&end->samples))
			return true;
	return false;
}

static void add_end(struct connection_scan *scan, const struct conn_end *end)
{
	bool owner_works =
		end->owner->process &&
		diagnosis_get_usage(scan->diagnosis, conn_get_suspect(end)) == USAGE_WORKING;

	if (end->code == FINDING_QP_RECEIVER_STOPPED || end->verdict == VERDICT_WAITING)
		add_qp_symptom(scan, end,
			       (struct symptom){ .kind = SYMPTOM_NO_RECEIVE,
						 .confidence = end->verdict == VERDICT_STUCK ?
								       CONFIDENCE_LIKELY :
								       CONFIDENCE_POSSIBLE,
						 .cause_code = FINDING_RECEIVER_NOT_READY });
	else if (end->verdict == VERDICT_STUCK || conn_may_be_stuck(end) || may_be_resending(end))
		add_stall(scan, end);
	else if (end->code == FINDING_QP_PEER_UNREADY && !owner_works && end->owner->process)
		add_qp_symptom(scan, end,
			       (struct symptom){ .kind = SYMPTOM_NO_DELIVERY,
						 .confidence = CONFIDENCE_POSSIBLE,
						 .circumstantial =
							 !is_resending_datagrams(end->remote_port),
						 .cause_code = FINDING_PEER_UNRESPONSIVE });
	else if (end->verdict == VERDICT_FAILED)
		add_qp_symptom(scan, end,
			       (struct symptom){ .kind = SYMPTOM_CONSEQUENCE,
						 .confidence = CONFIDENCE_POSSIBLE,
						 .cause_code = FINDING_QPS_BROKEN });
	else if (end->verdict == VERDICT_ORPHANED)
		add_orphan(scan, end, owner_works);
	else if (end->verdict != VERDICT_MOVING && end->verdict != VERDICT_NONE)
		add_inactive(scan, end, owner_works);
}

/* A process that has only set up a QP, or is stopped with all its peers, holds up no other. */
static void mark_end(struct diagnosis *diagnosis, const struct conn_end *end)
{
	bool is_loopback = end->remote_port == conn_get_port(end);
	bool has_sent =
		end->owner->process && end->samples.type == QP_TYPE_UD && end->samples.sq_psn[0];
	struct suspect suspect = conn_get_suspect(end);
	bool is_stuck =
		end->verdict == VERDICT_STUCK || (end->peer && end->peer->verdict == VERDICT_STUCK);
	struct port_loss *loss = is_stuck ? diagnosis_get_loss(diagnosis, suspect.port) : nullptr;

	if (loss)
		loss->has_stuck_connection = true;
	if (end->verdict == VERDICT_MOVING && !is_loopback) {
		diagnosis->moving_count++;
		record_working_class(diagnosis, end);
		diagnosis_mark_usage(diagnosis, suspect, USAGE_WORKING);
		return;
	}
	if (!qp_is_connected(&end->samples) && !has_sent)
		return;
	if (end->peer && end->peer->owner->stopped && end->owner->stopped)
		suspect.pid = 0;
	diagnosis_mark_usage(diagnosis, suspect, USAGE_USED);
}

void diagnosis_add_connections(struct diagnosis *diagnosis)
{
	CLEANUP(free_scan) struct connection_scan scan = { diagnosis };

	FOR_EACH_CURRENT_END(end, diagnosis)
		mark_end(diagnosis, end);
	FOR_EACH_CURRENT_END(end, diagnosis)
		add_end(&scan, end);
	add_stalled_setups(diagnosis);
	add_moving_paths(diagnosis);
}
