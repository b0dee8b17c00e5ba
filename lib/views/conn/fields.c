// SPDX-License-Identifier: MIT
/* The fields of 'conn'. A row's item is its struct conn_end. */
#include "views/conn/internal.h"

const struct name verdicts[] = {
	{ VERDICT_STUCK, "stuck", .bad = true },
	{ VERDICT_FAILED, "failed", .bad = true },
	{ VERDICT_ORPHANED, "orphaned", .bad = true },
	{ VERDICT_WAITING, "waiting" },
	{ VERDICT_UNKNOWN, "unknown" },
	{ VERDICT_MOVING, "moving" },
	{ VERDICT_QUIET, "quiet" },
	{ VERDICT_IDLE, "idle" },
	{},
};

/* For a field's .at: which of two, and then which end. */
enum {
	LOCAL,
	REMOTE
};
enum {
	SENT,
	RECEIVED
};
#define OF_PEER 0x100

static const struct conn_end *select_end(const struct row *row, const struct field *field)
{
	const struct conn_end *end = row->item;

	return end && field->at & OF_PEER ? end->peer : end;
}

static bool set_number(struct value *value, uint64_t number, uint64_t absent)
{
	value->number = number;
	return number != absent;
}

/* Defines a getter from an expression over @end, @field and @value. */
#define GETTER(name, expression)                                               \
	static bool get_end_##name(struct row *row, const struct field *field, \
				   struct value *value)                        \
	{                                                                      \
		const struct conn_end *end = select_end(row, field);           \
                                                                               \
		return end && (expression);                                    \
	}

GETTER(host, value_set_text(value, end->device->topology->host->name))
GETTER(netns, value_set_text(value, end->netns))
GETTER(lqpn, set_number(value, end->lqpn, UINT64_MAX))
GETTER(rqpn, set_number(value, end->rqpn, RQPN_UNKNOWN))
GETTER(type, set_number(value, end->samples.type, UINT64_MAX))
GETTER(state, set_number(value, end->samples.state, UINT64_MAX))
GETTER(verdict, set_number(value, end->verdict, VERDICT_NONE))
GETTER(mtu, set_number(value, end->path_mtu, 0))
GETTER(dscp, set_number(value, end->dscp, SETTING_UNKNOWN))
GETTER(timeout, set_number(value, end->samples.timeout, SETTING_UNKNOWN))
GETTER(lid, (end->path) && set_number(value, end->path->peer_lid, 0))
GETTER(owner, set_number(value, end->owner->kind, UINT64_MAX))
GETTER(process, set_number(value, end->owner->process, 0))
GETTER(rank, (end->owner->has_rank) && set_number(value, end->owner->rank, UINT64_MAX))
GETTER(code, value_set_text(value, finding_types[end->code].code))
GETTER(rate, set_number(value, field->at == SENT ? end->tx_rate : end->rx_rate, RATE_UNKNOWN))
GETTER(user, value_set_text(value, end->owner->user))
GETTER(job, value_set_text(value, end->owner->job))
GETTER(pod, value_set_text(value, end->owner->pod))
GETTER(cgroup, value_set_text(value, end->owner->cgroup))
GETTER(controller, value_set_text(value, end->controller))
GETTER(socket, (end->cm) && value_set_address(value, row, &end->cm[field->at]))
GETTER(remote_host,
       (end->remote_port) && value_set_text(value, end->remote_port->device->host->name))
GETTER(remote_link, (end->remote_port) && value_set_text(value, end->remote_port->link))
GETTER(psn, (end->samples.has_psns) &&
		    set_number(value,
			       field->at == SENT ? end->samples.sq_psn[1] : end->samples.rq_psn[1],
			       UINT64_MAX))

static bool get_name(struct row *row, const struct field *field, struct value *value)
{
	const struct conn_end *end = select_end(row, field);

	if (end && end->owner->kind == OWNED_BY_KERNEL)
		value->style = STYLE_KERNEL;
	return end && value_set_text(value, end->owner->name);
}

static bool get_ip(struct row *row, const struct field *field, struct value *value)
{
	const struct conn_end *end = row->item;
	const struct conn_path *path = end ? end->path : nullptr;

	if (!path || !path->is_ip)
		return false;
	value->address = field->at == LOCAL ? &path->local : &path->peer;
	return field->at == LOCAL ? path->has_local : path->has_peer;
}

static bool get_peer(struct row *row, const struct field *field, struct value *value)
{
	const struct value *ip = row_get(row, "peer-ip"), *lid = row_get(row, "peer-lid");

	if (ip->type)
		return value_set_text(value, row_format(row, ip));
	return lid->type && value_set_text(value, arena_printf(&row->arena, "lid:%u",
							       (unsigned int)lid->number));
}

static bool get_cause(struct row *row, const struct field *field, struct value *value)
{
	struct conn_causes *causes = &conn_get_view(row->listing)->causes;

	if (!row->item)
		return false;
	conn_causes_update(causes, row->item);
	row->arena.failed |= conn_causes_has_failed(causes);
	return causes->text.length &&
	       value_set_text(value, arena_string(&row->arena, buf_get_string(&causes->text)));
}

static bool get_codes(struct row *row, const struct field *field, struct value *value)
{
	struct conn_causes *causes = &conn_get_view(row->listing)->causes;

	if (!row->item)
		return false;
	conn_causes_update(causes, row->item);
	row->arena.failed |= conn_causes_has_failed(causes);
	*value = conn_causes_list_codes(causes, &row->arena);
	return value->length;
}

#define END(name) .get = get_end_##name
#define RATE NUMBER, .unit = "packets per second", END(rate)

const struct field conn_fields[] = {
	{ "host", "Name of the host, or of its capture if that is missing or not unique", TEXT,
	  END(host), EXTRA },
	{ "netns", "Its network namespace, with --netns or --all-netns", TEXT, END(netns), EXTRA },
	LINK_FIELDS,
	{ "lqpn", "Number of the QP", NUMBER, END(lqpn), HIGH_PRIORITY },
	{ "rqpn", "Number of the QP at the other end", NUMBER, END(rqpn) },
	{ "type", "Transport service", ENUM(qp_types), END(type), DETAIL },
	{ "state", "State of the QP", ENUM(qp_states), END(state) },
	{ "verdict", "What the two samples prove", ENUM(verdicts), END(verdict), HIGH_PRIORITY },
	{ "process", "Id of the process that is the owner", NUMBER, END(process) },
	{ "pid", "The same id", NUMBER, END(process), EXTRA },
	{ "process-name", "Name of that process or of the kernel user, or else 'unknown'", TEXT,
	  .get = get_name, HIGH_PRIORITY },
	{ "rank", "Its rank, if the environment has that of PyTorch, MPI or Slurm", NUMBER,
	  END(rank), HIGH_PRIORITY, EXTRA, .flags = FIELD_JSON_ALWAYS | FIELD_ON_TERMINAL },
	{ "user", "User that the process runs as", TEXT, END(user), EXTRA },
	{ "job", "Its Slurm job, Kubernetes pod, container or systemd unit", TEXT, END(job),
	  LOW_PRIORITY },
	{ "pod", "Its Kubernetes pod, as NAMESPACE/NAME", TEXT, END(pod), EXTRA },
	{ "cgroup", "Its control group", TEXT, END(cgroup), EXTRA },
	{ "owner", "Kind of owner", ENUM(owner_kinds), END(owner), EXTRA },
	{ "controller", "NVMe controller whose queue it is, if only one fits its addresses", TEXT,
	  END(controller), LOW_PRIORITY },

	{ "local-ip", "Local IP address", ADDRESS, .get = get_ip, .at = LOCAL, LOW_PRIORITY },
	{ "peer", "IP address of the other end, or else its LID as lid:N", TEXT, .get = get_peer,
	  .json = "peer-ip,peer-lid", HIGH_PRIORITY },
	{ "peer-ip", "IP address of the other end, without a port", ADDRESS, .get = get_ip,
	  .at = REMOTE, EXTRA },
	{ "peer-lid", "LID of the other end, on InfiniBand", NUMBER, END(lid), EXTRA },
	{ "local-addr", "Local address and port, if it has a cm_id", ADDRESS, END(socket),
	  .at = LOCAL, EXTRA },
	{ "peer-addr", "Remote address and port, if it has a cm_id", ADDRESS, END(socket),
	  .at = REMOTE, EXTRA },
	{ "path-mtu", "Largest payload of a packet", SIZE, END(mtu), LOW_PRIORITY },
	{ "dscp", "DSCP of its packets, on RoCE v2", NUMBER, END(dscp), LOW_PRIORITY },
	{ "tx-pps", "How fast its send PSN moved between the samples", RATE, .at = SENT },
	{ "rx-pps", "How fast its receive PSN moved between the samples", RATE, .at = RECEIVED },
	{ "sq-psn", "Next packet sequence number to send", NUMBER, END(psn), .at = SENT, DETAIL },
	{ "rq-psn", "Next packet sequence number expected", NUMBER, END(psn), .at = RECEIVED,
	  DETAIL },
	{ "timeout", "Code of the wait for an acknowledgement; 0 waits for ever", NUMBER,
	  END(timeout), DETAIL },

	{ "peer-host", "Host that it sends to, if that is in view", TEXT, END(remote_host) },
	{ "peer-link", "Device and port that it sends to, if that is in view", TEXT,
	  END(remote_link) },
	{ "peer-process", "Id of the process that owns its other end", NUMBER, END(process),
	  .at = OF_PEER },
	{ "peer-rank", "Rank of that process", NUMBER, END(rank), .at = OF_PEER, EXTRA },
	{ "peer-process-name", "Name of that process or of the kernel user", TEXT, .get = get_name,
	  .at = OF_PEER, DETAIL },
	{ "peer-state", "State of its other end; present only if each names the other",
	  ENUM(qp_states), END(state), .at = OF_PEER },
	{ "code", "Stable code of the evidence for the verdict", TEXT, END(code), EXTRA,
	  .flags = FIELD_JSON_ALWAYS },
	{ "cause", "The evidence for the verdict, and the faults that could explain it", TEXT,
	  .get = get_cause, LOW_PRIORITY, .flags = FIELD_BELOW_ROW },
	{ "codes", "Stable codes of that evidence and of those faults", LIST_OF(TYPE_TEXT),
	  .get = get_codes, EXTRA },
	{},
};
