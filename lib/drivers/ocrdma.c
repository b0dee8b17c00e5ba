// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

const struct driver ocrdma_driver = {
	.name = "ocrdma",
	.uverbs_id = 7,
	.bus_drivers = { "be2net" },
	.guesses_speed = true,
	.query_qp = {
		.mask = QP_MASK_ALL,
		/*
		 * The driver converts path_mtu and qp_access_flags incorrectly, swaps the two read
		 * depths, zeroes min_rnr_timer, and leaves qkey uninitialized unless the QP is UD.
		 */
		.fills = QP_PORT | QP_RQPN | QP_PSNS | QP_DRAINING | QP_PKEY_INDEX | QP_GRH | QP_SL |
			 QP_TIMEOUT | QP_RETRY_CNT | QP_RNR_RETRY | QP_CAPS | QP_FLOW_LABEL,
		.psns = PSNS_LIVE,
		/* Without a receive queue, max_recv_wr underflows. */
		.gaps = { { WHEN_SRQ, QP_RECV_CAPS } },
	},
};
