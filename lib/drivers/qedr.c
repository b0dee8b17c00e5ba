// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

const struct driver qedr_driver = {
	.name = "qedr",
	.uverbs_id = 11,
	.bus_drivers = { "qede" },
	.mtu_headers = ROCE_HEADERS, /* On iWARP too. */
	.query_qp = {
		.mask = QP_MASK_ALL,
		.fills = QP_PORT | QP_RQPN | QP_PSNS | QP_MTU | QP_DRAINING | QP_PKEY_INDEX | QP_ACCESS |
			 QP_GRH | QP_READ_DEPTHS | QP_RETRIES | QP_CAPS | QP_FLOW_LABEL,
		.psns = PSNS_LIVE,
		.gaps = { { WHEN_IWARP, QP_ALL_BUT(QP_PORT | QP_ACCESS | QP_READ_DEPTHS | QP_CAPS) } },
	},
};
