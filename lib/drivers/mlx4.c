// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

/* The names are initials: lle is a local length error, tree transport retries exceeded. */
static const struct counter_kind counters[] = {
	{ "[rs]q_num_wrfe", MEANS_FLUSH },
	{ "[rs]q_num_lle", MEANS_INVALID_REQUEST },
	{ "[rs]q_num_lqpoe", MEANS_INVALID_REQUEST },
	{ "[rs]q_num_rire", MEANS_INVALID_REQUEST },
	{ "[rs]q_num_lpe", MEANS_ACCESS_ERROR },
	{ "[rs]q_num_rae", MEANS_ACCESS_ERROR },
	{ "sq_num_mwbe", MEANS_ACCESS_ERROR },
	{ "sq_num_bre", MEANS_COMPLETION_ERROR },
	{ "sq_num_roe", MEANS_COMPLETION_ERROR },
	{ "sq_num_tree", MEANS_RETRIES_EXCEEDED },
	{ "sq_num_rree", MEANS_RNR_RETRIES_EXCEEDED },
	{ "rq_num_rnr", MEANS_NO_RECEIVE_BUFFER },
	{ "rq_num_udsdprd", MEANS_NO_RECEIVE_BUFFER },
	{ "sq_num_rnr", MEANS_PEER_NOT_READY },
	{ "[rs]q_num_oos", MEANS_OUT_OF_SEQUENCE },
	{ "rq_num_dup", MEANS_DUPLICATE },
	{ "sq_num_to", MEANS_TIMEOUT },
	{ "num_cqovf", MEANS_CQ_OVERFLOW },
	{},
};

const struct driver mlx4_driver = {
	.name = "mlx4",
	.uverbs_id = 2,
	.gpu_memory = GPU_MEMORY_PEER_MODULE,
	.rss_query_errno = EOPNOTSUPP,
	.bus_drivers = { "mlx4_core" },
	.counters = counters,
	.query_qp = {
		.mask = QP_MASK_ALL,
		/* User space lays out the send queue, so the kernel lacks its sizes. */
		.fills = QP_ALL_BUT(QP_SEND_CAPS),
		.psns = PSNS_LIVE,
		.gaps = {
			{ WHEN_RESET, QP_ALL_BUT(QP_SIG_ALL | QP_RECV_CAPS) },
			{ WHEN_UNCONNECTED, QP_PATHS },
		},
	},
};
