// SPDX-License-Identifier: MIT
#include "source/uverbs/qp_reply.h"

#include "base/util.h"

static_assert(sizeof(struct qp_reply) == 136, "captures hold these");

#define PART(member, attributes)                      \
	{ offsetof(struct qp_reply, response.member), \
	  sizeof(((struct qp_reply *)0)->response.member), (attributes) }

#define PATH_PART(member, attributes) \
	PART(dest.member, attributes), PART(alt_dest.member, (attributes) | QP_ALT_PATH)

/* A member of the response that has no row here is never shown or saved. */
static const struct reply_part {
	uint8_t offset, size;
	uint32_t needs; /* It is valid only if the driver fills all of these attributes. */
} parts[] = {
	PATH_PART(dgid, QP_GRH),
	PATH_PART(flow_label, QP_GRH | QP_FLOW_LABEL),
	PATH_PART(sgid_index, QP_GRH),
	PATH_PART(hop_limit, QP_GRH),
	PATH_PART(traffic_class, QP_GRH),
	PATH_PART(is_global, QP_GRH),
	PATH_PART(port_num, QP_GRH),
	PATH_PART(dlid, QP_LID),
	PATH_PART(src_path_bits, QP_LID),
	PATH_PART(sl, QP_SL),
	PATH_PART(static_rate, QP_STATIC_RATE),
	PART(max_send_wr, QP_SEND_CAPS),
	PART(max_recv_wr, QP_RECV_CAPS),
	PART(max_send_sge, QP_SEND_CAPS),
	PART(max_recv_sge, QP_RECV_CAPS),
	PART(max_inline_data, QP_SEND_CAPS),
	PART(qkey, QP_QKEY),
	PART(rq_psn, QP_RQ_PSN),
	PART(sq_psn, QP_SQ_PSN),
	PART(dest_qp_num, QP_RQPN),
	PART(qp_access_flags, QP_ACCESS),
	PART(pkey_index, QP_PKEY_INDEX),
	PART(alt_pkey_index, QP_ALT_PATH),
	PART(qp_state, 0),
	PART(path_mtu, QP_MTU),
	PART(path_mig_state, QP_MIG_STATE | QP_ALT_PATH),
	PART(sq_draining, QP_DRAINING),
	PART(max_rd_atomic, QP_RD_ATOMIC),
	PART(max_dest_rd_atomic, QP_DEST_RD_ATOMIC),
	PART(min_rnr_timer, QP_RNR_TIMER),
	PART(port_num, QP_PORT),
	PART(timeout, QP_TIMEOUT),
	PART(retry_cnt, QP_RETRY_CNT),
	PART(rnr_retry, QP_RNR_RETRY),
	PART(alt_port_num, QP_ALT_PATH),
	PART(alt_timeout, QP_ALT_PATH),
	PART(sq_sig_all, QP_SIG_ALL),
};

uint32_t qp_reply_get_lqpn(const struct qp_reply *reply)
{
	const uint8_t *bytes = &REPLY_MARKS(reply) + 1;

	return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16;
}

void qp_reply_set_lqpn(struct qp_reply *reply, uint32_t lqpn)
{
	REPLY_MARKS(reply) |= REPLY_EXACT;
	for (unsigned int i = 0; i < 3; i++)
		reply->response.reserved[1 + i] = (uint8_t)(lqpn >> 8 * i);
}

/* Copies our own additions to a response. */
static void copy_marks(struct qp_reply *to, const struct qp_reply *from)
{
	REPLY_MARKS(to) = REPLY_MARKS(from);
	if (REPLY_MARKS(from) & REPLY_EXACT)
		qp_reply_set_lqpn(to, qp_reply_get_lqpn(from));
}

struct context_details qp_reply_parse_context(struct qp_reply *reply, const struct devx *devx,
					      const uint8_t context[DEVX_CONTEXT_SIZE], bool roce)
{
	const struct qp_reply before = *reply;
	struct context_details details = devx->parse_context(context, roce, &reply->response);

	copy_marks(reply, &before);
	REPLY_MARKS(reply) |= REPLY_FROM_CONTEXT;
	return details;
}

bool device_is_roce(const struct device *device)
{
	const char *protocol = attrs_get_string(&device->attrs, NLDEV_DEV_PROTOCOL);

	return protocol && !strcmp(protocol, "roce");
}

unsigned int device_get_qp_conditions(const struct device *device)
{
	const char *protocol = attrs_get_string(&device->attrs, NLDEV_DEV_PROTOCOL);

	return protocol && !strcmp(protocol, "iw") ? WHEN_IWARP : 0;
}

unsigned int qp_type_get_conditions(uint32_t type)
{
	switch (type) {
	case QP_TYPE_UD:
		return WHEN_UD;
	case QP_TYPE_RAW_PACKET:
		return WHEN_RAW_PACKET;
	case QP_TYPE_DRIVER:
		return WHEN_DRIVER_QP;
	default:
		return 0;
	}
}

static uint32_t get_filled_by_driver(const struct qp_reply *reply, const struct query_qp *query,
				     unsigned int conditions)
{
	const struct ib_uverbs_query_qp_resp *response = &reply->response;

	if (REPLY_MARKS(reply) & REPLY_RETRIED)
		return query->retry.fills;
	if (REPLY_MARKS(reply) & REPLY_MAYBE_SRQ)
		conditions |= WHEN_SRQ;
	if (response->qp_state == QP_STATE_RESET)
		conditions |= WHEN_RESET;
	if (!response->dest_qp_num)
		conditions |= WHEN_UNCONNECTED;
	if (!response->dest.dlid)
		return query_qp_fills(query, conditions | WHEN_NO_LID) & ~QP_LID;
	return query_qp_fills(query, conditions);
}

uint32_t qp_reply_get_filled(const struct qp_reply *reply, const struct query_qp *query,
			     unsigned int conditions)
{
	uint32_t filled = get_filled_by_driver(reply, query, conditions);

	if (REPLY_MARKS(reply) & REPLY_FROM_CONTEXT)
		filled &= ~QP_SIG_ALL;
	return REPLY_MARKS(reply) & REPLY_NO_QKEY ? filled & ~QP_QKEY : filled;
}

uint32_t qp_row_get_filled(const struct attrs *row, const struct query_qp *query,
			   const struct device *device)
{
	unsigned int conditions = device_get_qp_conditions(device);
	uint64_t number;

	if (attrs_get_number(row, NLDEV_RES_STATE, &number) && number == QP_STATE_RESET)
		conditions |= WHEN_RESET;
	if (attrs_get_number(row, NLDEV_RES_TYPE, &number))
		conditions |= qp_type_get_conditions((uint32_t)number);
	return query_qp_fills(query, conditions);
}

bool qp_reply_has(uint32_t attributes, size_t offset)
{
	for (const struct reply_part *part = parts; part < parts + ARRAY_SIZE(parts); part++)
		if (offset >= part->offset && offset < part->offset + part->size)
			return !(part->needs & ~attributes);
	return false;
}

void qp_reply_blank(struct qp_reply *reply, uint32_t attributes)
{
	struct qp_reply valid = { .handle = reply->handle, .error = reply->error };

	copy_marks(&valid, reply);
	for (const struct reply_part *part = parts; part < parts + ARRAY_SIZE(parts); part++)
		if (!(part->needs & ~attributes))
			memcpy((char *)&valid + part->offset, (char *)reply + part->offset,
			       part->size);
	*reply = valid;
}
