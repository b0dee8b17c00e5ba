// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

/* The firmware defines the names, and "outouf" is its spelling. */
static const struct counter_kind counters[] = {
	{ "rx_rdma_[um]cast_bytes", RCV_BYTES },
	{ "tx_rdma_[um]cast_bytes", XMIT_BYTES },
	{ "rx_rdma_[um]cast_pkts", RCV_PACKETS },
	{ "tx_rdma_[um]cast_pkts", XMIT_PACKETS },
	{ "tx_rdma_cnp_pkts", MEANS_CNP_SENT, UNIT_PACKETS },
	{ "rx_rdma_cnp_pkts", MEANS_CNP_RECEIVED, UNIT_PACKETS },
	{ "rx_rdma_ecn_pkts", MEANS_ECN_MARKED, UNIT_PACKETS },
	{ "tx_rdma_retx_pkts", MEANS_RETRANSMIT, UNIT_PACKETS },
	{ "tx_rdma_*ack_timeout", MEANS_TIMEOUT },
	{ "*_pkt_seq_err", MEANS_OUT_OF_SEQUENCE },
	{ "req_rx_impl_nak_seq_err", MEANS_OUT_OF_SEQUENCE },
	{ "resp_rx_*outouf_seq", MEANS_OUT_OF_SEQUENCE },
	{ "req_rx_dup_response", MEANS_DUPLICATE },
	{ "resp_rx_dup_request", MEANS_DUPLICATE },
	{ "req_tx_retry_excd_err", MEANS_RETRIES_EXCEEDED },
	{ "resp_rx_outof_buf", MEANS_NO_RECEIVE_BUFFER },
	{ "resp_tx_rnr_retry_err", MEANS_NO_RECEIVE_BUFFER },
	{ "req_rx_rnr_retry_err", MEANS_PEER_NOT_READY },
	{ "*_acc_err", MEANS_ACCESS_ERROR },
	{ "req_rx_inval_pkts", MEANS_INVALID_REQUEST, UNIT_PACKETS },
	{ "req_rx_rmt_req_err", MEANS_INVALID_REQUEST },
	{ "resp_rx_inval_request", MEANS_INVALID_REQUEST },
	{ "resp_rx_loc_len_err", MEANS_INVALID_REQUEST },
	{ "resp_rx_outof_atomic", MEANS_INVALID_REQUEST },
	{ "resp_tx_rmt_inval_req_err", MEANS_INVALID_REQUEST },
	{ "*_rx_cqe_flush", MEANS_FLUSH },
	{ "*_rx_cqe_err", MEANS_COMPLETION_ERROR },
	{},
};

/* PFC frames are summed over all priorities. */
static const struct counter_kind netdev_counters[] = {
	{ "frames_rx_pripause", PAUSES_RECEIVED },
	{ "frames_tx_pripause", PAUSES_SENT },
	{ "frames_rx_pause", PAUSES_RECEIVED },
	{ "frames_tx_pause", PAUSES_SENT },
	{ "rx_pripause_[0-7]_1us_count", PAUSE_TIME_RECEIVED },
	{ "tx_pripause_[0-7]_1us_count", PAUSE_TIME_SENT },
	{ "rx_pause_1us_count", PAUSE_TIME_RECEIVED },
	{ "frames_rx_dropped", MEANS_DISCARD, UNIT_PACKETS },
	{ "frames_rx_bad_fcs", MEANS_CORRUPT_PACKET, UNIT_PACKETS },
	{},
};

const struct driver ionic_driver = {
	.name = "ionic",
	.uverbs_id = 21,
	.guesses_speed = true,
	.default_speed = 400,
	.counters = counters,
	.netdev_counters = netdev_counters,
	.query_qp = {
		/*
		 * With QP_MASK_AV the driver dereferences a pointer that is null unless the QP is
		 * RC. A handle does not identify the QP type, so the bit is never set.
		 */
		.mask = QP_MASK_ALL & ~QP_MASK_AV,
		.fills = QP_ALL_BUT(QP_PORT | QP_PATHS | QP_MIG_STATE),
		.psns = PSNS_LIVE,
		/* One word is both the Q_Key and the remote QPN. */
		.gaps = { { WHEN_UD, QP_RQPN } },
	},
};
