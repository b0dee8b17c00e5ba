// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

const struct driver mthca_driver = {
	.name = "mthca",
	.uverbs_id = 5,
	.bus_drivers = { "ib_mthca" },
	.query_qp = {
		.mask = QP_MASK_ALL,
		.fills = QP_ALL,
		.psns = PSNS_LIVE,
		.gaps = {
			{ WHEN_RESET, QP_ALL_BUT(QP_SIG_ALL | QP_CAPS) },
			{ WHEN_UNCONNECTED, QP_PATHS },
		},
	},
};
