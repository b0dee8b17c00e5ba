// SPDX-License-Identifier: MIT
/* The predicates that decide whether a Query QP reply can belong to a netlink row. */
#include "views/query_qp/match.h"

/* A PSN that has advanced by more than this may have wrapped, so it constrains nothing. */
static constexpr uint32_t PSN_ADVANCE_MAX = 1U << 20;
/* The assumed maximum by which a retransmission decreases the send PSN. */
static constexpr uint32_t PSN_RESEND_MAX = 1U << 16;

static bool shares_process(const struct match_row *row, const struct match_reply *reply)
{
	for (size_t i = 0; row->process && i < reply->process_count; i++)
		if (reply->processes[i] == row->process)
			return true;
	return !row->process;
}

static bool compute_psn_range(uint32_t before, uint32_t after, uint32_t slack, uint32_t *first,
			      uint32_t *span)
{
	uint32_t advance = (after - before + slack) & PSN_MASK;

	*first = (before - slack) & PSN_MASK;
	*span = advance + slack;
	return before != MATCH_UNKNOWN && advance <= PSN_ADVANCE_MAX;
}

static bool has_changed(const struct match_row *row)
{
	return row->before.state != row->after.state || row->before.rqpn != row->after.rqpn;
}

bool match_get_psn_range(const struct match_row *row, uint32_t *first, uint32_t *span)
{
	const struct qp_traits *before = &row->before, *after = &row->after;
	bool busy = before->sq_psn != after->sq_psn || before->rq_psn != after->rq_psn;

	return row->stable && !has_changed(row) &&
	       compute_psn_range(before->sq_psn, after->sq_psn,
				 busy && row->resends ? PSN_RESEND_MAX : 0, first, span);
}

uint32_t match_get_rqpn(const struct match_row *row)
{
	return row->stable && !has_changed(row) ? row->before.rqpn : MATCH_UNKNOWN;
}

static bool fits_port_and_psns(const struct match_row *row, const struct qp_traits *reply)
{
	uint32_t first, span;

	if (row->before.port != MATCH_UNKNOWN && reply->port && reply->port != row->before.port)
		return false;
	if (compute_psn_range(row->before.rq_psn, row->after.rq_psn, 0, &first, &span) &&
	    ((reply->rq_psn - first) & PSN_MASK) > span)
		return false;
	return !match_get_psn_range(row, &first, &span) ||
	       ((reply->sq_psn - first) & PSN_MASK) <= span;
}

static bool traits_fit(const struct match_row *row, const struct qp_traits *traits, bool strict)
{
	const struct qp_traits *before = &row->before;

	/* A QP that changed may have been in any state meanwhile, and unconnected. */
	if (has_changed(row))
		return before->rqpn == MATCH_UNKNOWN || !traits->rqpn ||
		       traits->rqpn == before->rqpn || traits->rqpn == row->after.rqpn;
	return traits->state == before->state &&
	       (before->rqpn == MATCH_UNKNOWN || traits->rqpn == before->rqpn) &&
	       (!strict || fits_port_and_psns(row, traits));
}

bool match_allows(const struct match_row *row, const struct qp_traits *traits)
{
	return traits_fit(row, traits, true);
}

bool match_fits(const struct match_row *row, const struct match_reply *reply, bool strict)
{
	if (row->tied || !shares_process(row, reply) || (row->pathless && reply->has_path))
		return false;
	return !row->stable || traits_fit(row, &reply->traits, strict);
}

bool match_is_possible(const struct match_row *row, const struct match_reply *reply)
{
	return row->stable && !row->reply && match_fits(row, reply, true);
}
