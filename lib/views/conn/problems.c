// SPDX-License-Identifier: MIT
#include "views/conn/problems.h"

#include "analysis/connections/qp_set.h"
#include "analysis/findings/text.h"
#include "base/cleanup.h"

void conn_causes_update(struct conn_causes *causes, const struct conn_end *end)
{
	struct findings *findings = &causes->findings;

	findings->items.length = causes->text.length = 0;
	if (!findings->arena.failed)
		arena_reset(&findings->arena);
	conn_find_causes(end, findings);
	for (size_t i = 0; i < findings_count(findings); i++) {
		if (causes->text.length)
			buf_add_string(&causes->text, "; ");
		finding_format_summary(&causes->text, findings_get(findings, i));
	}
}

struct value conn_causes_list_codes(const struct conn_causes *causes, struct arena *arena)
{
	size_t count = findings_count(&causes->findings);
	struct value *items = arena_alloc(arena, (count + 1) * sizeof(*items));

	for (size_t i = 0; items && i < count; i++)
		items[i] = value_from_text(
			finding_types[findings_get(&causes->findings, i)->code].code);
	return (struct value){ .type = TYPE_LIST, .length = items ? count : 0, .items = items };
}

void conn_causes_free(struct conn_causes *causes)
{
	findings_free(&causes->findings);
	buf_free(&causes->text);
}

static constexpr enum finding_code NO_PROBLEM = FINDING_CODE_COUNT;

/* In the order of the findings. */
static const enum finding_code problem_codes[] = { FINDING_QPS_UNCLASSIFIED, FINDING_QPS_STUCK,
						   FINDING_QPS_FAILED,	     FINDING_QPS_ORPHANED,
						   FINDING_QPS_PEER_STUCK,   FINDING_QPS_WAITING };

static enum finding_code get_problem(const struct conn_end *end, bool with_failed)
{
	const struct conn_end *peer = end->peer;

	if (end->verdict == VERDICT_STUCK)
		return FINDING_QPS_STUCK;
	if (end->verdict == VERDICT_FAILED && with_failed)
		return FINDING_QPS_FAILED;
	/* doctor's qp-disconnected reports the QPs in RTS whose cm_id is disconnected. */
	if (end->verdict == VERDICT_ORPHANED &&
	    !(end->samples.disconnected && end->samples.state == QP_STATE_RTS))
		return FINDING_QPS_ORPHANED;
	/* The fault may be on this host, which has no other finding about the connection. */
	if (peer && peer->verdict == VERDICT_STUCK &&
	    peer->device->topology->host != end->device->topology->host)
		return FINDING_QPS_PEER_STUCK;
	if (end->verdict == VERDICT_WAITING)
		return FINDING_QPS_WAITING;
	return end->verdict == VERDICT_UNKNOWN ? FINDING_QPS_UNCLASSIFIED : NO_PROBLEM;
}

static bool is_selected(const struct conn_end *end, struct conn_selection selection)
{
	return !end->gone && (!selection.process || end->owner->process == selection.process) &&
	       (!selection.within ||
		listing_admits(selection.within, end->device->topology->identity.name,
			       end->port ? (int64_t)end->port : PORT_ANY));
}

struct problem_group {
	enum finding_code code;
	const struct conn_end *first;
	uint64_t count;
};

struct problem_groups {
	struct map indexes; /* Of size_t, into .items. */
	struct buf items;   /* Of struct problem_group. */
};

static void free_groups(struct problem_groups *groups)
{
	map_free(&groups->indexes);
	buf_free(&groups->items);
}

static bool count_end(struct problem_groups *groups, enum finding_code code,
		      const struct conn_end *end)
{
	uintptr_t key[] = { code, (uintptr_t)end->device, end->port, (uintptr_t)end->owner,
			    code == FINDING_QPS_PEER_STUCK ? (uintptr_t)end->remote_port : 0 };
	bool added;
	/* The QPs without a verdict form one group. */
	size_t *index = map_add(&groups->indexes, key,
				code == FINDING_QPS_UNCLASSIFIED ? sizeof(*key) : sizeof(key),
				sizeof(*index), &added);

	if (index && added) {
		*index = BUF_COUNT(&groups->items, struct problem_group);
		buf_add(&groups->items, &(struct problem_group){ .code = code, .first = end },
			sizeof(struct problem_group));
	}
	if (!index || groups->items.failed)
		return false;
	BUF_ITEMS(&groups->items, struct problem_group)[*index].count++;
	return true;
}

static void add_problem(struct findings *findings, const struct problem_group *group)
{
	const struct conn_end *end = group->first;
	CLEANUP(conn_causes_free) struct conn_causes causes = {};
	struct qp_set qps = { .suspect = conn_get_suspect(end),
			      .owner = end->owner->name,
			      .count = group->count,
			      .first_lqpn = end->lqpn,
			      .has_first_lqpn = true };
	bool is_local = !end->remote_port || end->remote_port->device->host == qps.suspect.host;
	struct value evidence;

	conn_causes_update(&causes, end);
	evidence = EVIDENCE(
		{ "cause",
		  value_from_text(causes.text.length ? buf_get_string(&causes.text) : nullptr) },
		{ "local-proof", value_from_bool(is_local) },
		{ "codes", conn_causes_list_codes(&causes, &causes.findings.arena) });
	if (end->remote_port)
		qps.peer = suspect_from_port(end->remote_port);
	if (group->code == FINDING_QPS_UNCLASSIFIED)
		qps = (struct qp_set){ .suspect = suspect_from_host(qps.suspect.host),
				       .count = group->count };
	qp_set_add_finding(&qps, findings, group->code, evidence);
	findings->arena.failed |= conn_causes_has_failed(&causes);
}

void conn_find_problems(const struct topology_host *host, struct conn_selection selection,
			struct findings *findings)
{
	CLEANUP(free_groups) struct problem_groups groups = {};

	FOR_EACH_END_OF_HOST(end, host) {
		enum finding_code code = get_problem(end, selection.with_failed);

		if (code != NO_PROBLEM && is_selected(end, selection) &&
		    !count_end(&groups, code, end))
			findings->arena.failed = true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(problem_codes); i++)
		for (size_t j = 0; j < BUF_COUNT(&groups.items, struct problem_group); j++)
			if (BUF_ITEMS(&groups.items, struct problem_group)[j].code ==
			    problem_codes[i])
				add_problem(findings,
					    &BUF_ITEMS(&groups.items, struct problem_group)[j]);
}
