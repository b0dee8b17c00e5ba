// SPDX-License-Identifier: MIT
/* Makes one QP's findings. They are made on demand, since there may be a million QPs. */
#include "analysis/connections/connections.h"

struct suspect conn_get_suspect(const struct conn_end *end)
{
	struct suspect suspect = suspect_from_device(end->device->topology);

	suspect.port = conn_get_port(end);
	suspect.pid = end->owner->process;
	return suspect;
}

static struct suspect get_remote_suspect(const struct conn_end *end)
{
	if (end->peer)
		return conn_get_suspect(end->peer);
	return end->remote_port ? suspect_from_port(end->remote_port) : (struct suspect){};
}

static void add_finding(struct findings *findings, enum finding_code code,
			const struct conn_end *suspect, struct value evidence)
{
	findings_add(findings, code, conn_get_suspect(suspect), evidence,
		     get_remote_suspect(suspect));
}

/* The name of the host of @remote, which is absent if there is only one host. */
static struct value get_host_name(const struct conn_end *end, struct suspect remote)
{
	return value_from_text(remote.host && end->device->named_by_host ? remote.host->name :
									   nullptr);
}

static struct value round_seconds(uint64_t time)
{
	uint64_t tenths = (time + SECOND / 20) / (SECOND / 10);

	return value_from_real((double)tenths / 10);
}

static void add_evidence(struct findings *findings, const struct conn_end *end,
			 struct classification result)
{
	const struct qp_samples *qp = &end->samples;
	uint32_t packets =
		result.code == FINDING_QP_PEER_AMBIGUOUS ? end->candidate_lead : result.packets;
	bool is_short = result.code == FINDING_QP_WINDOW_TOO_SHORT;

	/* Most QPs are healthy, and their findings have no values to copy. */
	if (!strchr(finding_types[result.code].summary, '{')) {
		add_finding(findings, result.code, end, (struct value){});
		return;
	}
	add_finding(findings, result.code, end,
		    EVIDENCE({ "packets", value_if(packets, value_from_number(packets)) },
			     { "rqpn", value_from_number(end->rqpn) },
			     { "peer-host", get_host_name(end, get_remote_suspect(end)) },
			     { "resends", value_if(conn_attribute_resends(end),
						   value_from_number(qp->span->resends.count)) },
			     { "seconds", value_if(is_short, round_seconds(result.stall_time)) },
			     { "required-seconds",
			       value_if(is_short, round_seconds(get_required_stall_time(qp))) }));
}

static void add_path_faults(struct findings *findings, const struct conn_end *end, bool remote)
{
	const struct conn_path *path = end->path;
	struct value evidence;

	if (!path || (!path->gid_removed && path->next_hop == NEXT_HOP_FINE))
		return;
	evidence = EVIDENCE(
		{ "remote", value_from_bool(remote) }, { "lqpn", value_from_number(end->lqpn) },
		{ "destination", value_from_address(path->has_peer ? &path->peer : nullptr) });
	if (path->gid_removed)
		add_finding(findings, FINDING_PATH_GID_REMOVED, end, evidence);
	if (path->next_hop == NEXT_HOP_NO_ROUTE)
		add_finding(findings, FINDING_PATH_NO_ROUTE, end, evidence);
	if (path->next_hop == NEXT_HOP_NO_NEIGHBOUR)
		add_finding(findings, FINDING_PATH_NO_NEIGHBOUR, end, evidence);
}

static void add_setting_faults(struct findings *findings, const struct conn_end *end)
{
	const struct conn_end *peer = end->peer, *bottleneck = conn_find_mtu_bottleneck(end);

	if (peer && peer->path_mtu && end->path_mtu && peer->path_mtu != end->path_mtu)
		add_finding(findings, FINDING_PATH_MTUS_DIFFER, end,
			    EVIDENCE({ "path-mtu", value_from_number(end->path_mtu) },
				     { "peer-path-mtu", value_from_number(peer->path_mtu) }));
	if (bottleneck)
		add_finding(findings, FINDING_PATH_MTU_TOO_LARGE, bottleneck,
			    EVIDENCE({ "remote", value_from_bool(bottleneck != end) },
				     { "path-mtu", value_from_number(end->path_mtu) },
				     { "payload-limit",
				       value_from_number(bottleneck->path->payload_limit) }));
	if (end->claimant) {
		struct suspect claimant = conn_get_suspect(end->claimant);

		findings_add(findings, FINDING_PATH_ENDS_DISAGREE, conn_get_suspect(end),
			     EVIDENCE({ "rqpn", value_from_number(end->claimant->lqpn) },
				      { "peer-host", get_host_name(end, claimant) }),
			     claimant);
	}
	add_path_faults(findings, end, false);
	if (peer)
		add_path_faults(findings, peer, true);
}

/* Why packets that are known to be outstanding are not accepted. */
static void add_receiver_faults(struct findings *findings, const struct conn_end *end)
{
	const struct qp_samples *peer = end->peer ? &end->peer->samples : nullptr;

	/* The target of plain RDMA writes never posts a receive either. */
	if (peer && peer->queue.no_receives && qp_may_wait_for_receive(&end->samples, peer))
		add_finding(findings, FINDING_PEER_NO_RECEIVES, end->peer, (struct value){});
	if (!end->samples.timeout)
		add_finding(findings, FINDING_QP_NO_TIMEOUT, end, (struct value){});
}

/* Whether the code only says which evidence is missing, although the device resent packets. */
static bool has_unmentioned_resends(const struct conn_end *end)
{
	return end->verdict == VERDICT_UNKNOWN && end->code != FINDING_QP_PORT_RESENDS &&
	       end->code != FINDING_QP_CAPTURE_STALE && conn_attribute_resends(end);
}

bool conn_may_be_stuck(const struct conn_end *end)
{
	switch (end->code) {
	case FINDING_QP_WINDOW_TOO_SHORT:
	case FINDING_QP_RESENDING:
	case FINDING_QP_RNR_AMBIGUOUS:
	case FINDING_QP_RETRIES_NOT_COUNTED:
		return true;
	default:
		/* Traffic with some loss is the likelier source of resends. */
		return (end->code == FINDING_QP_PEER_AMBIGUOUS && end->candidate_lead) ||
		       ((end->code == FINDING_QP_PORT_RESENDS || has_unmentioned_resends(end)) &&
			!end->samples.span->senders.moving);
	}
}

void conn_find_causes(const struct conn_end *end, struct findings *findings)
{
	enum finding_code missing_peer =
		end->remote == REMOTE_ABSENT ? FINDING_QP_PEER_ABSENT : FINDING_QP_PEER_UNLISTED;
	struct classification result = conn_classify_end(end);
	bool is_rnr = end->verdict == VERDICT_WAITING || end->code == FINDING_QP_RECEIVER_STOPPED;

	add_evidence(findings, end, result);
	if (end->verdict == VERDICT_MOVING || end->verdict == VERDICT_NONE ||
	    end->code == FINDING_QP_CAPTURE_STALE)
		return;
	if (result.peer_missing && result.code != missing_peer)
		add_evidence(findings, end, (struct classification){ missing_peer });
	if (has_unmentioned_resends(end))
		add_evidence(findings, end, (struct classification){ FINDING_QP_PORT_RESENDS });
	add_setting_faults(findings, end);
	if (!is_rnr &&
	    (end->verdict == VERDICT_STUCK || result.code == FINDING_QP_WINDOW_TOO_SHORT))
		add_receiver_faults(findings, end);
	if (end->peer && end->peer->owner->stopped)
		add_finding(findings, FINDING_PEER_STOPPED, end->peer, (struct value){});
	if (result.code == FINDING_QP_WINDOWS_DISJOINT)
		add_finding(findings, FINDING_NEEDS_COMMON_WINDOW, end, (struct value){});
}
