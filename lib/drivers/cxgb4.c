// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

/* Counters of the adapter's TCP engine, summed over all ports. There are no byte counters. */
static const struct counter_kind counters[] = {
	{ "ip[46]InSegs", RCV_PACKETS, .whole_device = true },
	{ "ip[46]OutSegs", XMIT_PACKETS, .whole_device = true },
	{ "ip[46]RetransSegs", MEANS_RETRANSMIT },
	{},
};

const struct driver cxgb4_driver = {
	.name = "cxgb4",
	.uverbs_id = 4,
	.guesses_speed = true,
	.counters = counters,
	.query_qp = {
		.mask = QP_MASK_ALL,
		.fills = QP_SIG_ALL | QP_CAPS,
		.psns = PSNS_UNFILLED,
	},
};
