// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

/* The names with spaces are those of newer kernels, which also drop "tcp" from some. */
static const struct counter_kind counters[] = {
	{ "ip[46]InOctets", RCV_BYTES },
	{ "ip[46]OutOctets", XMIT_BYTES },
	{ "ip[46]InPkts", RCV_PACKETS },
	{ "ip[46]OutPkts", XMIT_PACKETS },
	{ "cnpSent", MEANS_CNP_SENT },
	{ "cnpHandled", MEANS_CNP_RECEIVED },
	{ "cnpIgnored", MEANS_CNP_RECEIVED },
	{ "RxECNMrkd", MEANS_ECN_MARKED },
	{ "*RetransSegs", MEANS_RETRANSMIT },
	{ "RTO", MEANS_TIMEOUT },
	{ "Nak Sequence Error*", MEANS_OUT_OF_SEQUENCE },
	{ "Rcvd Out of order packets", MEANS_OUT_OF_SEQUENCE, UNIT_PACKETS },
	{ "RNR sent", MEANS_NO_RECEIVE_BUFFER },
	{ "RNR received", MEANS_PEER_NOT_READY },
	{ "ip[46]InDiscards", MEANS_DISCARD },
	{ "ip[46]InTruncatedPkts", MEANS_CORRUPT_PACKET, UNIT_PACKETS },
	{ "CRC errors", MEANS_CORRUPT_PACKET },
	{ "ip[46]OutNoRoutes", MEANS_NO_ROUTE },
	{},
};

/* Counters of ice. */
static const struct counter_kind netdev_counters[] = {
	{ "rx_priority_[0-7]_xoff.nic", PAUSES_RECEIVED },
	{ "tx_priority_[0-7]_xoff.nic", PAUSES_SENT },
	{ "link_xoff_rx.nic", PAUSES_RECEIVED },
	{ "link_xoff_tx.nic", PAUSES_SENT },
	{ "rx_dropped.nic", MEANS_DISCARD, UNIT_PACKETS },
	{ "rx_crc_errors.nic", MEANS_CORRUPT_PACKET, UNIT_PACKETS },
	{ "illegal_bytes.nic", MEANS_PHYSICAL_ERROR, UNIT_PACKETS },
	{ "mac_local_faults.nic", MEANS_PHYSICAL_ERROR },
	{ "mac_remote_faults.nic", MEANS_PHYSICAL_ERROR },
	{},
};

const struct driver irdma_driver = {
	.name = "irdma",
	.uverbs_id = 9,
	.mtu_headers = MTU_NO_HEADERS,
	.bus_drivers = { "ice", "i40e", "idpf" },
	.guesses_speed = true,
	.counters = counters,
	.netdev_counters = netdev_counters,
	.query_qp = {
		.mask = QP_MASK_ALL,
		/*
		 * pkey_index holds the P_Key itself. Linux 7.3 fills min_rnr_timer, but 6.12 leaves
		 * it 0, which is a valid code.
		 */
		.fills = QP_PORT | QP_RQPN | QP_PSNS | QP_MTU | QP_QKEY | QP_ACCESS | QP_READ_DEPTHS |
			 QP_RETRY_CNT | QP_RNR_RETRY | QP_CAPS,
		.psns = PSNS_COPIED,
		.gaps = { { WHEN_IWARP, QP_ALL_BUT(QP_PORT | QP_ACCESS | QP_CAPS) } },
	},
};
