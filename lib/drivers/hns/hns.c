// SPDX-License-Identifier: MIT
#include "drivers/raw/layout.h"
#include "drivers/tables.h"

/* The driver has no byte counters. */
static const struct counter_kind counters[] = {
	{ "rx_pkt", RCV_PACKETS },
	{ "tx_pkt", XMIT_PACKETS },
	{ "tx_cnp_pkt", MEANS_CNP_SENT, UNIT_PACKETS },
	{ "rx_cnp_pkt", MEANS_CNP_RECEIVED, UNIT_PACKETS },
	{ "ecn_doorbell", MEANS_CONGESTION },
	{ "trp_get_mpt_err_pkt", MEANS_ACCESS_ERROR },
	{},
};

const struct driver hns_driver = {
	.name = "hns",
	.uverbs_id = 12,
	/* The GET_CHARDEV reply lacks the driver id. */
	.pci_vendor = 0x19e5,
	.pci_devices = { 0xa222, 0xa223, 0xa224, 0xa225, 0xa226, 0xa227, 0xa228, 0xa22f },
	.guesses_speed = true,
	.raw = &hns_decoder,
	.counters = counters,
	.query_qp = {
		.mask = QP_MASK_ALL,
		.fills = QP_PORT | QP_RQPN | QP_PSNS | QP_MTU | QP_SIG_ALL | QP_QKEY | QP_ACCESS | QP_GRH |
			 QP_SL | QP_READ_DEPTHS | QP_RETRIES | QP_CAPS | QP_FLOW_LABEL,
		.psns = PSNS_LIVE,
		.gaps = { { WHEN_RESET, QP_ALL_BUT(QP_SIG_ALL | QP_CAPS) } },
	},
};
