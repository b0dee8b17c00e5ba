// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

const struct driver vmw_pvrdma_driver = {
	.name = "vmw_pvrdma",
	.uverbs_id = 10,
	.mtu_headers = MTU_FROM_DEVICE,
	.query_qp = {
		/* The hypervisor fills only the attributes in the mask. */
		.mask = QP_MASK_ALL,
		/* QEMU's device corrupts the other attributes, and has the same ids as VMware's. */
		.fills = QP_RQPN | QP_PSNS | QP_MTU | QP_QKEY,
		.psns = PSNS_COPIED,
		.gaps = { { WHEN_RESET, QP_ALL } },
	},
};
