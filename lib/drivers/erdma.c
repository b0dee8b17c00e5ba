// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

/* The vendor's driver uses the prefix "hw_", and adds counters of connections and verbs. */
static const struct counter_kind counters[] = {
	{ "rx_bytes_cnt", RCV_BYTES },
	{ "hw_rx_bytes_cnt", RCV_BYTES },
	{ "tx_bytes_cnt", XMIT_BYTES },
	{ "hw_tx_bytes_cnt", XMIT_BYTES },
	{ "rx_packets_cnt", RCV_PACKETS },
	{ "hw_rx_packets_cnt", RCV_PACKETS },
	{ "tx_packets_cnt", XMIT_PACKETS },
	{ "hw_tx_packets_cnt", XMIT_PACKETS },
	{ "*_drop_cnt", MEANS_DISCARD },
	{ "verbs_*_failed_cnt", MEANS_VERB_FAILED },
	{ "connect_failed_cnt", MEANS_CONNECT_FAILED },
	{ "connect_timeout_cnt", MEANS_CONNECT_FAILED },
	{ "accept_failed_cnt", MEANS_CONNECT_FAILED },
	{},
};

const struct driver erdma_driver = {
	.name = "erdma",
	.uverbs_id = 19,
	.mtu_headers = MTU_NO_HEADERS,
	.guesses_speed = true,
	.counters = counters,
	.query_qp = {
		.mask = QP_MASK_ALL,
		.fills = QP_RQPN | QP_PSNS | QP_MTU | QP_DRAINING | QP_PKEY_INDEX | QP_ACCESS |
			 QP_GRH | QP_SL | QP_READ_DEPTHS | QP_CAPS | QP_FLOW_LABEL,
		.psns = PSNS_LIVE,
		.gaps = {
			{ WHEN_IWARP, QP_ALL_BUT(QP_MTU | QP_ACCESS | QP_READ_DEPTHS | QP_CAPS) },
			{ WHEN_UNCONNECTED, QP_PATHS },
		},
	},
};
