// SPDX-License-Identifier: MIT
#include "base/cleanup.h"
#include "base/clock.h"
#include "model/address.h"
#include "views/explain/ends.h"
#include "views/explain/explain.h"

static const struct name suspects[] = {
	{ SUSPECT_LOCAL, "local" },
	{ SUSPECT_PEER, "peer" },
	{ SUSPECT_PEER_OR_NETWORK, "peer-or-network" },
	{ SUSPECT_EITHER_END, "either-end" },
	{ SUSPECT_EARLIER_ERROR, "earlier-error" },
	{},
};

static const struct log_entry *get_log_entry(const struct row *row)
{
	return ((const struct explained_error *)row->item)->entry;
}

static const struct log_record *get_record(const struct row *row)
{
	return &get_log_entry(row)->record;
}

static bool get_logged_number(struct row *row, const struct field *field, struct value *value)
{
	value->number = get_record(row)->numbers[field->at];
	return log_has(get_record(row), (enum log_number)field->at);
}

static bool get_logged_text(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, get_record(row)->texts[field->at]) && value->length;
}

static bool get_nonzero(struct row *row, const struct field *field, struct value *value)
{
	return get_member(row, field, value) && value->number;
}

static bool get_logged_link(struct row *row, const struct field *field, struct value *value)
{
	const struct log_record *record = get_record(row);

	if (!log_has(record, LOG_PORT) || !*record->texts[LOG_DEVICE])
		return get_logged_text(row, field, value);
	return value_set_text(value, arena_printf(&row->arena, "%s/%u", record->texts[LOG_DEVICE],
						  record->numbers[LOG_PORT]));
}

static bool get_logged_gid(struct row *row, const struct field *field, struct value *value)
{
	struct address address;

	return explain_parse_address(&address, get_record(row)->texts[field->at]) &&
	       value_set_address(value, row, &address);
}

static bool get_peer(struct row *row, const struct field *field, struct value *value)
{
	const struct log_record *record = get_record(row);
	const struct value *gid = row_get(row, "peer-gid");
	CLEANUP(buf_free) struct buf text = {};

	if (*record->texts[LOG_PEER])
		return get_logged_text(row, field, value);
	if (record->numbers[LOG_PEER_LID] && record->numbers[LOG_PEER_LID] < LID_MULTICAST &&
	    !(gid->type && gid->address->ipv4))
		buf_printf(&text, "lid %u", record->numbers[LOG_PEER_LID]);
	else if (gid->type)
		value_format(&text, gid);
	value_set_text(value, arena_string(&row->arena, buf_get_string(&text)));
	row->arena.failed |= text.failed;
	return value->length;
}

static bool get_errno_words(struct row *row, const struct field *field, struct value *value)
{
	return log_has(get_record(row), LOG_ERRNO) &&
	       value_set_text(value,
			      arena_string(&row->arena,
					   strerror((int)get_record(row)->numbers[LOG_ERRNO])));
}

static bool get_consequence(struct row *row, const struct field *field, struct value *value)
{
	value->number = get_log_entry(row)->consequence;
	return true;
}

static bool get_kind(struct row *row, const struct field *field, struct value *value)
{
	value->number = get_record(row)->kind;
	return true;
}

static bool get_entry_number(struct row *row, const struct field *field, struct value *value)
{
	memcpy(&value->number, (const char *)get_log_entry(row) + field->at, sizeof(value->number));
	return value->number;
}

static bool get_uptime(struct row *row, const struct field *field, struct value *value)
{
	value->real = (double)get_record(row)->uptime / (double)SECOND;
	return get_record(row)->uptime;
}

static bool get_file(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, get_log_entry(row)->file);
}

static bool get_message(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, get_record(row)->message) && value->length;
}

/* What such a line suggests by itself, such as the memlock limit, would contradict the other. */
static const struct explanation *get_explanation(const struct row *row)
{
	static const struct explanation superseded = {
		"Another row reports this failure with more detail.", SUSPECT_EARLIER_ERROR
	};

	return get_log_entry(row)->superseded ? &superseded : find_explanation(get_record(row));
}

static bool get_meaning(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, get_explanation(row)->meaning);
}

static bool get_suspect(struct row *row, const struct field *field, struct value *value)
{
	value->number = get_explanation(row)->suspect;
	return value->number != SUSPECT_UNKNOWN;
}

static bool get_next(struct row *row, const struct field *field, struct value *value)
{
	const struct explanation *explanation = get_explanation(row);
	const char *command = explanation->command, *link = row_get_text(row, "link");

	if (command && link && explanation->scope == SCOPE_LINK)
		command = arena_printf(&row->arena, "%s link %s", command, link);
	return value_set_text(value, command);
}

static bool get_findings(struct row *row, const struct field *field, struct value *value)
{
	const struct explained_error *explained = row->item;

	*value = field->at ? explained->peer.findings : explained->local.findings;
	return value->type;
}

#define LOGGED_NUMBER(which) .get = get_logged_number, .at = LOG_##which
#define LOGGED_TEXT(which) TEXT, .get = get_logged_text, .at = LOG_##which
#define ENTRY_NUMBER(member) .get = get_entry_number, .at = offsetof(struct log_entry, member)
#define IN_JSON EXTRA, .flags = FIELD_JSON_ALWAYS
/* Paragraphs on a terminal have this level, and the columns that scripts read do not. */
#define IN_PARAGRAPH .level = LEVEL_DRIVER, .flags = FIELD_JSON_ALWAYS
#define OWN(member) MEMBER(struct explained_error, member)
#define OWN_IF(getter, member) .get = (getter), .at = MEMBER_AT(struct explained_error, member)
#define ON_ITS_LINE(label) .before = "\n    " label, .after = ""
#define EACH_ON_ITS_LINE(label) ON_ITS_LINE(label), .between = "\n    " label

const struct field explain_fields[] = {
	{ "time", "When it was first logged, if the line has a date", TYPE_TIME,
	  ENTRY_NUMBER(record.time), IN_PARAGRAPH },
	{ "uptime", "Seconds since boot in a line of the kernel's log", REAL, .get = get_uptime,
	  IN_PARAGRAPH },
	{ "file", "Log that has it", TEXT, .get = get_file, IN_PARAGRAPH },
	{ "line", "Line of the log on which it first stands", NUMBER, ENTRY_NUMBER(record.line) },
	{ "kind", "What kind of error it is", ENUM(log_kinds), .get = get_kind, IN_PARAGRAPH },
	{ "host", "Host that logged it", LOGGED_TEXT(HOST) },
	{ "rank", "Rank that logged it", NUMBER, LOGGED_NUMBER(RANK), IN_PARAGRAPH },
	{ "link", "RDMA device, and its port if the log gives one", TEXT, .get = get_logged_link,
	  .at = LOG_DEVICE },
	{ "port", "That port", NUMBER, LOGGED_NUMBER(PORT), IN_JSON },
	{ "pci", "PCI address of the adapter, in a driver's message", LOGGED_TEXT(PCI),
	  IN_PARAGRAPH },
	{ "netdev", "Interface whose link went down", LOGGED_TEXT(NETDEV), IN_PARAGRAPH },
	{ "controller", "NVMe controller", LOGGED_TEXT(CONTROLLER), IN_PARAGRAPH },
	{ "gid", "GID of this end", ADDRESS, .get = get_logged_gid, .at = LOG_GID, IN_JSON },
	{ "gid-index", "Index of that GID", NUMBER, LOGGED_NUMBER(GID_INDEX), IN_JSON },
	{ "lqpn", "Number of the QP", NUMBER, LOGGED_NUMBER(LQPN) },
	{ "opcode", "Kind of work request that failed", LOGGED_TEXT(OPCODE) },
	{ "status", "Status of the work completion", ENUM(wc_statuses), LOGGED_NUMBER(STATUS),
	  HIGH_PRIORITY },
	{ "vendor-err", "The adapter's own code, which only its vendor can interpret", NUMBER,
	  .style = STYLE_HEX, LOGGED_NUMBER(VENDOR_ERROR) },
	{ "event", "Asynchronous event that reported the error", ENUM(async_events),
	  LOGGED_NUMBER(EVENT) },
	{ "cm-event", "Event of rdma_cm that reported the error", ENUM(cm_events),
	  LOGGED_NUMBER(CM_EVENT), IN_PARAGRAPH },
	{ "reject-reason", "The connection manager's reason for a rejection", NUMBER,
	  LOGGED_NUMBER(REJECT_REASON), IN_PARAGRAPH },
	{ "command", "Firmware command that failed", LOGGED_TEXT(COMMAND), IN_PARAGRAPH },
	{ "command-status", "The firmware's status for it", NUMBER, .style = STYLE_HEX,
	  LOGGED_NUMBER(COMMAND_STATUS), IN_JSON },
	{ "syndrome", "The firmware's own code, which only its vendor can interpret", NUMBER,
	  .style = STYLE_HEX, LOGGED_NUMBER(SYNDROME), IN_JSON },
	{ "call", "Function of verbs, rdma_cm or libfabric that failed", LOGGED_TEXT(CALL) },
	{ "failure", "Its errno, in words", TEXT, .get = get_errno_words },
	{ "errno", "Its errno", NUMBER, LOGGED_NUMBER(ERRNO), EXTRA },
	{ "peer", "Address, name or LID of the other end; NCCL gives that of its socket", TEXT,
	  .get = get_peer, .at = LOG_PEER },
	{ "peer-gid", "GID of the other end", ADDRESS, .get = get_logged_gid, .at = LOG_PEER_GID,
	  DETAIL },
	{ "peer-dev", "RDMA device of the other end, if the log gives it", LOGGED_TEXT(PEER_DEVICE),
	  IN_PARAGRAPH },
	{ "rqpn", "Number of the QP at the other end", NUMBER, LOGGED_NUMBER(RQPN), DETAIL },
	{ "pid", "Process that logged it", NUMBER, LOGGED_NUMBER(PID), DETAIL },
	{ "count", "How often it stands in the log", NUMBER, ENTRY_NUMBER(count) },
	{ "consequence", "Whether it only follows from another error, as a flush does", BOOL,
	  .get = get_consequence, IN_JSON },
	{ "process", "With --from, the process that owns the QP or logged the error", NUMBER,
	  OWN_IF(get_nonzero, process) },
	{ "process-name", "Name of that process", TEXT, OWN(process_name) },
	{ "job", "Its Slurm job, Kubernetes pod, container or systemd unit", TEXT, OWN(job) },
	{ "peer-host", "With --from, the host of the other end", TEXT, OWN(peer.host) },
	{ "peer-link", "Its RDMA device and port", TEXT, OWN(peer.link) },
	{ "message", "Start of the log's text, without its prefixes", TEXT, .get = get_message,
	  ON_ITS_LINE("log: "), IN_PARAGRAPH },
	{ "meaning", "What the error means", TEXT, .get = get_meaning, ON_ITS_LINE("") },
	{ "suspect", "Where the cause is likely to be", ENUM(suspects), .get = get_suspect,
	  ON_ITS_LINE("suspect: ") },
	{ "findings", "With --from, what doctor and conn find on the host that logged it",
	  LIST_OF(TYPE_TEXT), .get = get_findings, EACH_ON_ITS_LINE("here: ") },
	{ "peer-findings", "With --from, what doctor and conn find on the peer's host",
	  LIST_OF(TYPE_TEXT), .get = get_findings, .at = true, EACH_ON_ITS_LINE("at the peer: ") },
	{ "next", "Command to run next, on the host that logged it", TEXT, .get = get_next,
	  .flags = FIELD_COMMAND, ON_ITS_LINE("next: ") },
	{},
};
