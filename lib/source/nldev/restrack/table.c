// SPDX-License-Identifier: MIT
#include "source/nldev/restrack/table.h"

#define RESOURCE(kind, text, word, number)                                              \
	.name = (text), .counted_as = (text), .noun = (word), .id = NLDEV_RES_##number, \
	.command = CMD_RES_##kind##_GET, .nest = NLDEV_RES_##kind,                      \
	.entry = NLDEV_RES_##kind##_ENTRY

const struct table qp_table = { RESOURCE(QP, "qp", "QP", LQPN), .per_port = true };
const struct table cm_id_table = { RESOURCE(CM_ID, "cm_id", "cm_id", CM_IDN), .per_port = true,
				   .cyclic = true };
const struct table cq_table = { RESOURCE(CQ, "cq", "CQ", CQN), .cyclic = true };
const struct table mr_table = { RESOURCE(MR, "mr", "MR", MRN), .cyclic = true };
const struct table pd_table = { RESOURCE(PD, "pd", "PD", PDN), .cyclic = true };
const struct table ctx_table = { RESOURCE(CTX, "ctx", "context", CTXN), .cyclic = true,
				 .since = "5.13" };
const struct table srq_table = { RESOURCE(SRQ, "srq", "SRQ", SRQN), .cyclic = true,
				 .lists_qps = true, .since = "5.13" };

const struct table counter_table = {
	.name = "counter",
	.noun = "counter",
	.command = CMD_STAT_GET,
	.statistic = NLDEV_RES_QP,
	.nest = NLDEV_STAT_COUNTER,
	.entry = NLDEV_STAT_COUNTER_ENTRY,
	.id = NLDEV_STAT_COUNTER_ID,
	.per_port = true,
	.lists_qps = true,
};

const struct table mr_counter_table = {
	.name = "mr-counter",
	.noun = "MR",
	.counted_as = "mr",
	.command = CMD_STAT_GET,
	.statistic = NLDEV_RES_MR,
	.nest = NLDEV_RES_MR,
	.entry = NLDEV_RES_MR_ENTRY,
	.id = NLDEV_RES_MRN,
	.cyclic = true,
	.since = "5.5",
};

bool table_get_key(const struct table *table, const struct attrs *row, uint32_t *key)
{
	struct range keys;

	if (!table_get_keys(table, row, &keys))
		return false;
	*key = keys.first <= 1 ? keys.last : keys.first;
	return true;
}

struct nlmsghdr *table_build_request(union request *request, const struct table_read *read,
				     uint16_t flags)
{
	const struct table *table = read->table;
	struct nlmsghdr *message =
		request_start_device(request, table->command, flags, read->device->index);

	if (table->statistic)
		mnl_attr_put_u32(message, NLDEV_STAT_RES, table->statistic);
	/* Linux 6.1 refuses a request for statistics that has an attribute it does not know. */
	if (read->driver_qps && !table->statistic)
		mnl_attr_put_u8(message, NLDEV_DRIVER_DETAILS, 1);
	return message;
}

int table_each_row(struct host *host, const struct table *table, const void *bytes, size_t length,
		   attrs_fn *visit, void *data)
{
	struct messages messages = { bytes, length };
	struct attrs attrs;
	int err = 0;

	while (!err && (err = messages_next_attrs(&messages, &attrs, table->nest, host->diag)) > 0)
		err = nest_each(attrs_get(&attrs, table->nest), table->entry, visit, data,
				host->diag);
	return err;
}
