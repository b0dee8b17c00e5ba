// SPDX-License-Identifier: MIT
/* Creates and updates the record of each QP from the rows of the two samples. */
#include "source/uverbs/devx.h"
#include "views/conn/internal.h"
#include "views/views.h"

static uint32_t get_number_or(const struct attrs *attrs, size_t type, uint32_t fallback)
{
	uint64_t number;

	return attrs_get_number(attrs, type, &number) ? (uint32_t)number : fallback;
}

/* A record with the QP's netlink attributes as both samples. */
static struct conn_end parse_end(struct conn_sampler *sampler, const struct attrs *attrs)
{
	uint32_t filled = qp_row_get_filled(
		attrs, device_get_query_qp_table(sampler->host, sampler->live), sampler->live);
	uint32_t sent = get_number_or(attrs, NLDEV_RES_SQ_PSN, 0);
	uint32_t expected = get_number_or(attrs, NLDEV_RES_RQ_PSN, 0);

	return (struct conn_end){
		.samples = { .span = &sampler->device->span,
			     .sq_psn = { sent, sent },
			     .rq_psn = { expected, expected },
			     .type = (uint8_t)get_number_or(attrs, NLDEV_RES_TYPE, QP_TYPE_DRIVER),
			     .state =
				     (uint8_t)get_number_or(attrs, NLDEV_RES_STATE, QP_STATE_RESET),
			     .timeout = SETTING_UNKNOWN,
			     .retry_cnt = SETTING_UNKNOWN,
			     .rnr_retry = SETTING_UNKNOWN,
			     .has_psns = (filled & QP_PSNS) == QP_PSNS &&
					 attrs_get(attrs, NLDEV_RES_SQ_PSN) },
		.device = sampler->device,
		.lqpn = get_number_or(attrs, NLDEV_RES_LQPN, 0),
		.rqpn = filled & QP_RQPN ? get_number_or(attrs, NLDEV_RES_RQPN, RQPN_UNKNOWN) :
					   RQPN_UNKNOWN,
		.pdn = get_number_or(attrs, NLDEV_RES_PDN, 0),
		.port = get_number_or(attrs, NLDEV_PORT_INDEX, 0),
		.tx_rate = RATE_UNKNOWN,
		.rx_rate = RATE_UNKNOWN,
		.dscp = SETTING_UNKNOWN,
		.sl = SETTING_UNKNOWN,
	};
}

/* A DEVX QP has no raw dump, but each of its samples is a whole context. */
static void update_devx_end(struct conn_end *end, const struct devx_qp *qp)
{
	struct send_progress progress = devx_qp_get_progress(qp);
	struct qp_samples *samples = &end->samples;
	bool is_first = !end->devx_times[0];
	struct send_queue earlier = samples->queue;

	end->device->has_devx_qps = true;
	end->devx_times[!is_first] = qp->time;
	samples->queue = (struct send_queue){
		.read = !is_first && samples->type == QP_TYPE_RC &&
			samples->state == QP_STATE_RTS && samples->has_psns && !samples->changed &&
			samples->sq_psn[0] == samples->sq_psn[1] &&
			samples->rq_psn[0] == samples->rq_psn[1],
		.stalled = earlier.queued && progress.unacknowledged == earlier.unacknowledged,
		.no_receives = !progress.receives && (is_first || earlier.no_receives),
		.has_receives = progress.receives > 0 && (is_first || earlier.has_receives),
		.queued = progress.queued,
		.unacknowledged = progress.unacknowledged,
	};
}

/* The QPs 0 and 1 of several ports share their numbers. */
static uint32_t make_end_key(const struct conn_end *end)
{
	return end->samples.type <= QP_TYPE_GSI ? make_port_key(end->port, end->lqpn) : end->lqpn;
}

static struct conn_end *find_indexed_end(const struct conn_sampler *sampler, uint32_t key)
{
	const size_t *index = map_find(&sampler->by_lqpn, &key, sizeof(key));

	return index ? BUF_ITEMS(&sampler->device->ends, struct conn_end) + *index : nullptr;
}

int index_end(struct conn_sampler *sampler, const struct conn_end *end, size_t at)
{
	uint32_t key = make_end_key(end);
	size_t *index = map_add(&sampler->by_lqpn, &key, sizeof(key), sizeof(*index), nullptr);

	if (!index)
		return host_fail_no_memory(sampler->host);
	*index = at;
	return 0;
}

static int add_end(struct conn_sampler *sampler, struct conn_end *end, const struct attrs *attrs)
{
	struct buf *ends = &sampler->device->ends;

	end->owner = describe_owner(sampler, attrs);
	if (!end->owner)
		return host_fail_no_memory(sampler->host);
	end->samples.kernel = end->owner->kind == OWNED_BY_KERNEL;
	end->samples.stopped = end->owner->stopped;
	if (devx_row_get_qp(attrs))
		update_devx_end(end, devx_row_get_qp(attrs));
	buf_add(ends, end, sizeof(*end));
	if (ends->failed)
		return host_fail_no_memory(sampler->host);
	return index_end(sampler, end, BUF_COUNT(ends, struct conn_end) - 1);
}

int handle_first_sample(struct row *qp, void *data)
{
	struct conn_sampler *sampler = data;
	struct conn_end end = parse_end(sampler, qp->attrs);
	const char *netns = row_get_text(qp, "netns");

	if (!netns || !sampler->netns || strcmp(netns, sampler->netns) != 0)
		sampler->netns = arena_string(sampler->arena, netns);
	end.netns = sampler->netns;
	if (qp_has_connected_type(&end.samples) && end.samples.state != QP_STATE_RESET)
		describe_cm_id(sampler, &end, qp);
	return add_end(sampler, &end, qp->attrs);
}

int handle_reply(struct row *reply, void *data)
{
	uint64_t lqpn;
	struct conn_end *end = row_get_number(reply, "lqpn", &lqpn) ?
				       find_indexed_end(data, (uint32_t)lqpn) :
				       nullptr;

	if (end)
		describe_reply(data, end, reply);
	return 0;
}

int handle_second_sample(const struct attrs *attrs, void *data)
{
	struct conn_sampler *sampler = data;
	struct conn_end now = parse_end(sampler, attrs),
			*end = find_indexed_end(sampler, make_end_key(&now));

	if (!end || end->samples.type != now.samples.type || end->pdn != now.pdn) {
		now.samples.changed = true;
		return add_end(sampler, &now, attrs);
	}
	if (end->rqpn != now.rqpn && now.samples.state != QP_STATE_ERR) {
		end->rqpn = now.rqpn;
		end->path = nullptr;
		end->samples.changed = true;
	}
	end->samples.changed |= end->samples.state != now.samples.state;
	end->samples.state = now.samples.state;
	end->samples.sq_psn[1] = now.samples.sq_psn[1];
	end->samples.rq_psn[1] = now.samples.rq_psn[1];
	end->port = now.port;
	end->gone = end->samples.unread = false;
	if (devx_row_get_qp(attrs))
		update_devx_end(end, devx_row_get_qp(attrs));
	return 0;
}
