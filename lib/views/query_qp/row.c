// SPDX-License-Identifier: MIT
/* Builds a row from a Query QP reply and the netlink attributes of its QP, and filters it. */
#include "objects/resource/devx.h"
#include "source/uverbs/devx.h"
#include "views/query_qp/internal.h"

static void put_if_known(struct row *row, const char *name, uint32_t number)
{
	if (number != MATCH_UNKNOWN)
		row_put(row, name, value_from_number(number));
}

/* A driver's own QP, or one of unknown type, may have any attribute. */
static uint32_t get_type_attributes(const struct qp_scan *scan, uint32_t type)
{
	const uint32_t reliable = QP_READ_DEPTHS | QP_RETRIES;
	const uint32_t connected = reliable | QP_RQPN | QP_RQ_PSN | QP_ACCESS | QP_PATHS;
	uint32_t filled = query_qp_fills(scan->query, qp_type_get_conditions(type));

	switch (type) {
	case QP_TYPE_RC:
	case QP_TYPE_XRC_INI:
	case QP_TYPE_XRC_TGT:
		return filled & ~QP_QKEY;
	case QP_TYPE_UC:
		return filled & ~(QP_QKEY | reliable);
	case QP_TYPE_UD:
		return filled & ~connected;
	case QP_TYPE_RAW_PACKET:
		return filled & ~(QP_QKEY | connected);
	default:
		return filled;
	}
}

void fill_qp_row(struct qp_scan *scan, const struct qp_identity *identity,
		 const struct qp_response *response)
{
	uint32_t attributes = identity->attributes;
	struct row *row = &scan->listing->row;

	if (response) {
		attributes &= qp_reply_get_filled(&response->reply, scan->query, scan->conditions);
		scan->item = (struct queried_qp){ response->reply, attributes };
	}
	row_clear(row);
	put_if_known(row, "lqpn", identity->lqpn);
	put_if_known(row, "type", identity->type);
	put_if_known(row, "pid", identity->pid);
	put_if_known(row, "state", identity->traits.state);
	put_if_known(row, "rqpn", attributes & QP_RQPN ? identity->traits.rqpn : MATCH_UNKNOWN);
	row_put(row, "subtype", value_from_text(identity->subtype));
	row->item = response ? &scan->item : nullptr;
	row->has_port = identity->traits.port && identity->traits.port != MATCH_UNKNOWN;
	row->port = row->has_port ? identity->traits.port : 0;
}

struct qp_identity identify_qp(const struct qp_scan *scan, size_t index, uint32_t process)
{
	const struct listed_qp *qp = BUF_ITEMS(&scan->qps, struct listed_qp) + index;
	const struct match_row *row = BUF_ITEMS(&scan->rows, struct match_row) + index;
	struct qp_identity identity = {
		.lqpn = qp->lqpn,
		.type = qp->type,
		.pid = row->process ? qp->pid : process,
		.traits = row->before,
		.subtype = qp->subtype,
		.attributes = get_type_attributes(scan, qp->type),
	};

	identity.traits.port = qp->port;
	if (range_set_has(&scan->on_srqs, qp->lqpn))
		identity.attributes &= query_qp_fills(scan->query, WHEN_SRQ);
	return identity;
}

struct qp_identity identify_unlisted(const struct qp_scan *scan, uint32_t process, uint32_t port)
{
	return (struct qp_identity){ .lqpn = MATCH_UNKNOWN,
				     .type = QP_TYPE_DRIVER,
				     .pid = process,
				     .traits = { .state = QP_STATE_RTR, .port = port },
				     .subtype = scan->query->retry.unlisted,
				     .attributes = scan->query->retry.fills };
}

static uint32_t get_number_or_unknown(const struct attrs *attrs, size_t type)
{
	uint64_t number;

	return attrs_get_number(attrs, type, &number) ? (uint32_t)number : MATCH_UNKNOWN;
}

static int emit_devx_qp(const struct attrs *attrs, void *data)
{
	struct listing *listing = data;
	struct row *row = &listing->row;
	const struct qp_dump_listener *listener = listing->results.qp_dump;
	const struct qp_response response = { devx_row_get_qp(attrs)->reply };
	struct qp_scan scan = { listing,
				.query = device_get_query_qp_table(listing->host, row->device) };
	struct qp_identity identity = {
		.lqpn = get_number_or_unknown(attrs, NLDEV_RES_LQPN),
		.type = get_number_or_unknown(attrs, NLDEV_RES_TYPE),
		.pid = get_number_or_unknown(attrs, NLDEV_RES_PID),
		.traits = { .state = response.reply.response.qp_state,
			    .rqpn = response.reply.response.dest_qp_num,
			    .port = get_number_or_unknown(attrs, NLDEV_PORT_INDEX) },
		.subtype = attrs_get_string(attrs, NLDEV_RES_SUBTYPE),
	};

	identity.attributes = get_type_attributes(&scan, identity.type);
	if (listener) {
		fill_qp_row(&scan, &identity, nullptr);
		row->attrs = attrs;

		int err = listener->visit(row, listener->data);
		row->attrs = nullptr;
		if (err)
			return err;
	}
	fill_qp_row(&scan, &identity, &response);
	row_put(row, "devx", (struct value){ TYPE_BOOL, .number = true });

	int err = listing_emit(listing);
	row->item = nullptr;
	return err;
}

int list_devx_qps(struct listing *listing)
{
	return listing_read_devx_rows(listing, false, emit_devx_qp);
}

struct common_identity {
	const struct qp_scan *scan;
	const struct match_reply *reply;
	struct qp_identity identity;
	bool started;
};

static void intersect_identity(struct match_row *row, void *data)
{
	struct common_identity *state = data;
	const struct match_reply *reply = state->reply;
	struct qp_identity other, *common = &state->identity;
	bool first = !state->started;

	if (!match_is_possible(row, reply))
		return;
	other = identify_qp(state->scan,
			    (size_t)(row - BUF_ITEMS(&state->scan->rows, struct match_row)),
			    reply->processes[0]);
	if (row->fits > reply->fits)
		other.type = MATCH_UNKNOWN;
	common->type = first || common->type == other.type ? other.type : MATCH_UNKNOWN;
	common->pid = first || common->pid == other.pid ? other.pid : reply->processes[0];
	common->traits.port = first || common->traits.port == other.traits.port ?
				      other.traits.port :
				      reply->traits.port;
	common->attributes &= other.attributes;
	state->started = true;
}

struct qp_identity identify_unmatched(const struct qp_scan *scan, const struct match_reply *reply)
{
	struct common_identity state = {
		.scan = scan,
		.reply = reply,
		.identity = { .lqpn = MATCH_UNKNOWN,
			      .type = MATCH_UNKNOWN,
			      .pid = reply->processes[0],
			      .traits = reply->traits,
			      .attributes = QP_ALL },
	};

	match_index_each(&scan->index, reply, true, intersect_identity, &state);
	return state.identity;
}

bool qp_is_selected(struct qp_scan *scan, bool kernel_owned)
{
	struct listing *listing = scan->listing;
	struct row *row = &listing->row;
	uint64_t lqpn = 0, process;

	if (!kernel_owned && !attrs_get(row->attrs, NLDEV_RES_PID) &&
	    row_get_number(row, "process", &process))
		row_put(row, "pid", value_from_number(process));
	if (!qp_passes_early_filters(listing))
		return false;
	if (kernel_owned && scan->totals->selects_by_id && row_get_number(row, "lqpn", &lqpn))
		diag_report(
			listing->diag, DIAG_INCOMPLETE,
			"%s: QP %llu belongs to the kernel (%s), so it has no descriptor to query it by; try 'rdmatool res show qp'",
			row_get_text(row, "link"), (unsigned long long)lqpn,
			attrs_get_string(row->attrs, NLDEV_RES_KERN_NAME));
	else
		scan->totals->kernel_qps += kernel_owned;
	return true;
}
