// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

/* Linux 7.3 has the byte counters; 6.12 does not. */
static const struct counter_kind counters[] = {
	{ "rcvd_bytes", RCV_BYTES },
	{ "sent_bytes", XMIT_BYTES },
	{ "rcvd_pkts", RCV_PACKETS },
	{ "sent_pkts", XMIT_PACKETS },
	{ "completer_retry_err", MEANS_RETRANSMIT },
	{ "rcvd_seq_err", MEANS_OUT_OF_SEQUENCE },
	{ "out_of_seq_request", MEANS_OUT_OF_SEQUENCE },
	{ "duplicate_request", MEANS_DUPLICATE },
	{ "retry_exceeded_err", MEANS_RETRIES_EXCEEDED },
	{ "retry_rnr_exceeded_err", MEANS_RNR_RETRIES_EXCEEDED },
	{ "send_rnr_err", MEANS_NO_RECEIVE_BUFFER },
	{ "rcvd_rnr_err", MEANS_PEER_NOT_READY },
	{ "link_downed", MEANS_LINK_DOWN },
	{},
};

const struct driver rxe_driver = {
	.name = "rxe",
	.uverbs_id = 14,
	.mtu_headers = 80,
	.software_protocol = "roce",
	.link_add_hint = "; its module is rdma_rxe",
	.counters = counters,
	.query_qp = {
		.mask = QP_MASK_ALL,
		.fills = QP_ALL_BUT(QP_LID | QP_SL | QP_STATIC_RATE),
		.psns = PSNS_LIVE,
		.gaps = { { WHEN_SRQ, QP_RECV_CAPS } },
	},
};
