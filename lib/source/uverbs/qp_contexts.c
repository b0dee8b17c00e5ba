// SPDX-License-Identifier: MIT
/* The attributes of Query QP, parsed from netlink's raw dumps instead. */
#include "source/fact_types.h"
#include "source/nldev/raw.h"
#include "source/uverbs/query_qp.h"

struct context_read {
	const struct device *device;
	const struct devx *devx;
	const struct qp_key *qps;
	size_t count;

	const struct qp_key *current;
	struct buf *replies;
};

/* A context that contradicts the QP's row is newer, or has an unexpected layout. */
static int parse_dump(const uint8_t *bytes, size_t length, void *data)
{
	const struct context_read *read = data;
	const struct qp_key *qp = read->current;
	uint8_t context[DEVX_CONTEXT_SIZE];
	struct qp_reply reply = {};

	if (!read->devx->extract_context(bytes, length, context))
		return 0;
	qp_reply_set_lqpn(&reply, qp->lqpn);
	REPLY_MARKS(&reply) |= REPLY_NO_HANDLE;

	struct context_details details =
		qp_reply_parse_context(&reply, read->devx, context, device_is_roce(read->device));
	if (details.type == qp->type && (!qp->rqpn || reply.response.dest_qp_num == qp->rqpn))
		buf_add(read->replies, &reply, sizeof(reply));
	return 0;
}

static int produce_contexts(struct host *host, const void *argument, const struct sink *sink)
{
	struct context_read read = *(const struct context_read *)argument;
	const struct raw_read raw = { &qp_table, CMD_RES_QP_GET_RAW, read.device, parse_dump,
				      &read };
	CLEANUP(buf_free) struct buf replies = {};

	read.replies = &replies;
	for (read.current = read.qps; read.current < read.qps + read.count; read.current++) {
		int err = host_read_raw_by_key(host, &raw, read.current->port, read.current->lqpn);

		if (err == -ENOENT) {
			struct qp_reply gone = { .error = ENOENT };

			qp_reply_set_lqpn(&gone, read.current->lqpn);
			buf_add(&replies, &gone, sizeof(gone));
		} else if (err == -EPERM || err == -EINVAL || err == -EOPNOTSUPP || err == -ETIME ||
			   (err && host_is_fatal(host, err))) {
			/* These errors would be the same for each QP. */
			return err;
		}
	}
	if (replies.failed)
		return host_fail_no_memory(host);
	return sink->write(replies.data, replies.length, sink->data);
}

const struct fact_type qp_contexts_fact = {
	.key = "qp-contexts <number> <number>",
	.form = FORM_QP_REPLIES,
	.produce = produce_contexts,
};

int device_read_qp_contexts(struct host *host, const struct device *device, uint32_t process,
			    const struct qp_key *qps, size_t count, struct buf *replies)
{
	struct context_read read = { device, device_get_query_qp_table(host, device)->devx, qps,
				     count };

	if (!read.devx)
		return host_fail_errno(host, -EOPNOTSUPP);

	int err = host_read_fact(host, FACT(qp_contexts_fact, &read, device->index, process),
				 replies);
	if (!err && replies->length % sizeof(struct qp_reply))
		return diag_fail(host->diag, -EBADMSG,
				 "the fact 'qp-contexts %u %u' ends in the middle of a reply",
				 device->index, process);
	return err;
}
