// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

const struct driver siw_driver = {
	.name = "siw",
	.uverbs_id = 18,
	.software_protocol = "iw",
	.link_add_hint = ", or siw cannot use that kind of interface",
	.query_qp = {
		.mask = QP_MASK_ALL,
		.fills = QP_MTU | QP_ACCESS | QP_READ_DEPTHS | QP_CAPS,
		.psns = PSNS_UNFILLED,
		.refusal = ENODEV,
		.cause = "the device has lost its network interface",
	},
};
