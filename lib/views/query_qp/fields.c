// SPDX-License-Identifier: MIT
/* The fields of 'res query qp'. */
#include "model/address.h"
#include "objects/resource/devx.h"
#include "views/query_qp/internal.h"

#define RESPONSE(member) offsetof(struct queried_qp, reply.response.member)

/* In a field's .at: its value comes from the reply. */
#define NEEDS_REPLY ((size_t)1 << 30)

static const struct name access_flags[] = {
	{ 0, "LOCAL_WRITE" },	   { 1, "REMOTE_WRITE" },
	{ 2, "REMOTE_READ" },	   { 3, "REMOTE_ATOMIC" },
	{ 4, "MW_BIND" },	   { 8, "FLUSH_GLOBAL" },
	{ 9, "FLUSH_PERSISTENT" }, {},
};

static bool is_known_before_query(const struct field *field)
{
	return !(field->at & NEEDS_REPLY);
}

bool qp_passes_early_filters(struct listing *listing)
{
	return !listing_find_failed_filter(listing, is_known_before_query);
}

/* The only accessor of the reply, so a getter works only in a field with NEEDS_REPLY. */
static const struct queried_qp *get_queried_qp(const struct row *row, const struct field *field)
{
	return is_known_before_query(field) ? nullptr : row->item;
}

static bool is_global(const struct ib_uverbs_qp_dest *path)
{
	static const uint8_t unset[sizeof(path->dgid)];

	return path->is_global && memcmp(path->dgid, unset, sizeof(unset)) != 0;
}

static size_t get_member_offset(const struct field *field)
{
	return (field->at & ~NEEDS_REPLY) >> 4;
}

static bool get_reply(struct row *row, const struct field *field, struct value *value)
{
	return get_queried_qp(row, field) &&
	       get_member(row,
			  &(struct field){ .type = field->type, .at = field->at & ~NEEDS_REPLY },
			  value);
}

static bool get_handle(struct row *row, const struct field *field, struct value *value)
{
	return get_reply(row, field, value) &&
	       !(REPLY_MARKS(&get_queried_qp(row, field)->reply) & REPLY_NO_HANDLE);
}

static bool get_filled(struct row *row, const struct field *field, struct value *value)
{
	return get_reply(row, field, value) &&
	       qp_reply_has(get_queried_qp(row, field)->attributes,
			    get_member_offset(field) - offsetof(struct queried_qp, reply));
}

static bool get_global(struct row *row, const struct field *field, struct value *value)
{
	return get_filled(row, field, value) &&
	       is_global(&get_queried_qp(row, field)->reply.response.dest);
}

static bool get_alternate(struct row *row, const struct field *field, struct value *value)
{
	return get_filled(row, field, value) &&
	       get_queried_qp(row, field)->reply.response.alt_port_num;
}

static bool get_alternate_global(struct row *row, const struct field *field, struct value *value)
{
	return get_alternate(row, field, value) &&
	       is_global(&get_queried_qp(row, field)->reply.response.alt_dest);
}

/* field->path names a field that is present when this one is. */
static bool get_gid(struct row *row, const struct field *field, struct value *value)
{
	struct address address;

	if (!get_queried_qp(row, field) || !row_get(row, field->path)->type)
		return false;
	address_set(&address, (const char *)get_queried_qp(row, field) + get_member_offset(field),
		    sizeof(address.bytes));
	return value_set_address(value, row, &address);
}

static bool get_mtu(struct row *row, const struct field *field, struct value *value)
{
	if (!get_filled(row, field, value) || value->number < 1 || value->number > 5)
		return false;
	value->number = 128U << value->number;
	return true;
}

static bool get_priority_part(struct row *row, const struct field *field, struct value *value)
{
	return qp_get_priority_part(row, (enum qp_priority_part)(field->at & ~NEEDS_REPLY),
				    &value->number);
}

/* The code 0 means no timeout. */
static bool get_timeout(struct row *row, const struct field *field, struct value *value)
{
	uint64_t code = get_filled(row, field, value) ? value->number : 0;

	if (!code || code > 31)
		return false;
	value->real = (double)(4096ULL << code) / 1e6;
	return true;
}

/* 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12 ms and so on, with the longest under the code 0. */
static bool get_rnr_delay(struct row *row, const struct field *field, struct value *value)
{
	uint64_t code = get_filled(row, field, value) ? value->number : UINT64_MAX;

	if (code > 31)
		return false;
	code = code ? code : 32;
	value->real = code == 1 ? 0.01 : (double)((2 + code % 2) << (code / 2 - 1)) / 100;
	return true;
}

/* As MEMBER(), but present only where @getter finds that the attribute is valid. */
#define FROM_REPLY(getter, member)                                                                \
	.get = get_##getter, .at = NEEDS_REPLY | offsetof(struct queried_qp, reply.member) << 4 | \
				   sizeof(((struct qp_reply *)0)->member)
#define REPLY_MEMBER(getter, member) FROM_REPLY(getter, response.member)
#define FILLED(member) REPLY_MEMBER(filled, member)
#define GID_AT(member, with)                                                                    \
	ADDRESS, .style = STYLE_GID, .get = get_gid, .at = NEEDS_REPLY | RESPONSE(member) << 4, \
		.path = (with)
#define PRIORITY_PART(part) .get = get_priority_part, .at = NEEDS_REPLY | (part), EXTRA
#define NEW_LINE .flags = FIELD_NEW_LINE
#define MILLISECONDS REAL, .unit = "milliseconds", .before = "(", .after = " ms) "

const struct field qp_query_fields[] = {
	LINK_FIELDS,
	{ "lqpn", "Number of the QP; absent unless exactly one fits the reply", NUMBER,
	  ATTR(RES_LQPN) },
	{ "rqpn", "Number of the QP at the other end", NUMBER, ATTR(RES_RQPN) },
	{ "type", "Transport service", ENUM(qp_types), ATTR(RES_TYPE) },
	{ "subtype", "Kind of a driver's own QP, such as DCI or DCT", TEXT, ATTR(RES_SUBTYPE),
	  EXTRA },
	{ "state", "State of the QP", ENUM(qp_states), ATTR(RES_STATE) },
	{ "cm-idn", "Id of its cm_id", NUMBER, .get = get_cm_id },
	{ "pid", "Id of the thread that created it, or else of a process that holds it", NUMBER,
	  ATTR(RES_PID), .also = "process" },
	{ "comm", "Name of that thread", TEXT, .get = get_comm, EXTRA },
	PROCESS_FIELDS(OWNER_IN_ATTRS, LEVEL_ALWAYS, LEVEL_EXTRA),
	PEER_FIELDS(LEVEL_EXTRA),
	{ "handle", "Its handle within its context, as in struct ibv_qp", NUMBER,
	  FROM_REPLY(handle, handle) },
	DEVX_FIELD,

	{ "sq-psn", "Next packet sequence number to send", NUMBER, FILLED(sq_psn), NEW_LINE },
	{ "rq-psn", "Next packet sequence number expected", NUMBER, FILLED(rq_psn) },
	{ "path-mtu", "Largest payload of a packet", SIZE, REPLY_MEMBER(mtu, path_mtu) },
	{ "sq-sig-all", "Whether every send makes a completion", BOOL, FILLED(sq_sig_all) },
	{ "sq-draining", "Whether sends are still finishing in the state SQD", BOOL,
	  FILLED(sq_draining), DETAIL },

	{ "pkey-index", "Index of its P_Key", NUMBER, FILLED(pkey_index), NEW_LINE },
	{ "qkey", "Q_Key that datagrams must carry", NUMBER, .style = STYLE_HEX, FILLED(qkey) },
	{ "access", "What the other end may do", FLAGS(access_flags), FILLED(qp_access_flags) },

	{ "dgid", "GID of the other end", GID_AT(dest.dgid, "sgid-index"), NEW_LINE },
	{ "sgid-index", "Index of the local GID", NUMBER, REPLY_MEMBER(global, dest.sgid_index) },
	{ "traffic-class", "Traffic class: on RoCE v2, DSCP times 4 plus ECN", NUMBER,
	  REPLY_MEMBER(global, dest.traffic_class) },
	{ "dscp", "DSCP of its packets, on RoCE v2", NUMBER, PRIORITY_PART(QP_DSCP) },
	{ "ecn", "ECN bits that it requests; an adapter may set its own", NUMBER,
	  PRIORITY_PART(QP_ECN) },
	{ "prio", "Ethernet priority that this DSCP gets, if that is certain", NUMBER,
	  PRIORITY_PART(QP_PRIORITY) },
	{ "lossless", "Whether that priority has PFC on, if that is certain", BOOL,
	  PRIORITY_PART(QP_LOSSLESS) },
	{ "hop-limit", "Hop limit, or TTL", NUMBER, REPLY_MEMBER(global, dest.hop_limit) },
	{ "flow-label", "Flow label", NUMBER, REPLY_MEMBER(global, dest.flow_label) },

	{ "dlid", "LID of the other end, on InfiniBand", NUMBER, FILLED(dest.dlid), NEW_LINE },
	{ "sl", "Service level", NUMBER, FILLED(dest.sl) },
	{ "src-path-bits", "Low bits of the local LID", NUMBER, FILLED(dest.src_path_bits),
	  DETAIL },
	{ "static-rate", "Rate limit, as in enum ibv_rate; 0 is none", NUMBER,
	  FILLED(dest.static_rate), DETAIL },
	{ "max-rd-atomic", "Reads and atomics that it may have outstanding", NUMBER,
	  FILLED(max_rd_atomic) },
	{ "max-dest-rd-atomic", "Reads and atomics that it serves at once", NUMBER,
	  FILLED(max_dest_rd_atomic) },

	{ "timeout", "Code of the wait for an acknowledgement; 0 waits for ever", NUMBER,
	  FILLED(timeout), NEW_LINE },
	{ "timeout-ms", "Wait for an acknowledgement, unless it is for ever", MILLISECONDS,
	  REPLY_MEMBER(timeout, timeout) },
	{ "retry-cnt", "Resends after a timeout", NUMBER, FILLED(retry_cnt) },
	{ "rnr-retry", "Resends when the receiver is not ready; 7 is for ever", NUMBER,
	  FILLED(rnr_retry) },
	{ "min-rnr-timer", "Code of the delay that it requests when it is not ready", NUMBER,
	  FILLED(min_rnr_timer) },
	{ "min-rnr-timer-ms", "Delay that it requests when it is not ready", MILLISECONDS,
	  REPLY_MEMBER(rnr_delay, min_rnr_timer) },

	{ "alt-port", "Port of the alternate path", NUMBER, REPLY_MEMBER(alternate, alt_port_num),
	  NEW_LINE },
	{ "alt-pkey-index", "Index of the alternate path's P_Key", NUMBER,
	  REPLY_MEMBER(alternate, alt_pkey_index) },
	{ "alt-timeout", "Code of the alternate path's timeout", NUMBER,
	  REPLY_MEMBER(alternate, alt_timeout) },
	{ "alt-dlid", "LID at the end of the alternate path", NUMBER,
	  REPLY_MEMBER(alternate, alt_dest.dlid) },
	{ "alt-sl", "Service level of the alternate path", NUMBER,
	  REPLY_MEMBER(alternate, alt_dest.sl) },
	{ "alt-src-path-bits", "Low bits of the alternate path's local LID", NUMBER,
	  REPLY_MEMBER(alternate, alt_dest.src_path_bits), DETAIL },
	{ "alt-static-rate", "Rate limit of the alternate path", NUMBER,
	  REPLY_MEMBER(alternate, alt_dest.static_rate), DETAIL },
	{ "path-mig-state", "State of automatic path migration", ENUM(path_mig_states),
	  REPLY_MEMBER(alternate, path_mig_state) },

	{ "alt-dgid", "GID at the end of the alternate path",
	  GID_AT(alt_dest.dgid, "alt-sgid-index"), NEW_LINE },
	{ "alt-sgid-index", "Index of the alternate path's local GID", NUMBER,
	  REPLY_MEMBER(alternate_global, alt_dest.sgid_index) },
	{ "alt-traffic-class", "Traffic class of the alternate path", NUMBER,
	  REPLY_MEMBER(alternate_global, alt_dest.traffic_class) },
	{ "alt-hop-limit", "Hop limit of the alternate path", NUMBER,
	  REPLY_MEMBER(alternate_global, alt_dest.hop_limit) },
	{ "alt-flow-label", "Flow label of the alternate path", NUMBER,
	  REPLY_MEMBER(alternate_global, alt_dest.flow_label) },

	{ "max-recv-wr", "Depth of the receive queue", NUMBER, FILLED(max_recv_wr), NEW_LINE },
	{ "max-recv-sge", "Buffers in one receive", NUMBER, FILLED(max_recv_sge) },
	{ "max-send-wr", "Depth of the send queue", NUMBER, FILLED(max_send_wr) },
	{ "max-send-sge", "Buffers in one send", NUMBER, FILLED(max_send_sge) },
	{ "max-inline-data", "Largest inline send", SIZE, FILLED(max_inline_data) },
	{},
};
