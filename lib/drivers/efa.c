// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

/* SRD retransmits during normal operation. */
static const struct counter_kind counters[] = {
	{ "rx_bytes", RCV_BYTES },
	{ "tx_bytes", XMIT_BYTES },
	{ "rx_pkts", RCV_PACKETS },
	{ "tx_pkts", XMIT_PACKETS },
	{ "retrans_bytes", MEANS_EARLY_RETRANSMIT, UNIT_BYTES },
	{ "retrans_pkts", MEANS_EARLY_RETRANSMIT, UNIT_PACKETS },
	{ "retrans_timeout_events", MEANS_TIMEOUT },
	{ "unresponsive_remote_events", MEANS_TIMEOUT },
	{ "impaired_remote_conn_events", MEANS_TIMEOUT },
	{ "rx_drops", MEANS_DISCARD },
	{ "rdma_*_wr_err", MEANS_COMPLETION_ERROR },
	{ "alloc_*_err", MEANS_VERB_FAILED },
	{ "create_*_err", MEANS_VERB_FAILED },
	{ "reg_mr_err", MEANS_VERB_FAILED },
	{ "get_dma_mr_err", MEANS_VERB_FAILED },
	{ "mmap_err", MEANS_VERB_FAILED },
	{ "cmds_err", MEANS_VERB_FAILED },
	{ "no_completion_cmds", MEANS_ADAPTER_ERROR },
	{},
};

const struct driver efa_driver = {
	.name = "efa",
	.uverbs_id = 17,
	.default_speed = 100,
	.libfabric_provider = "efa",
	.counters = counters,
	.query_qp = {
		.mask = QP_MASK_PORT | QP_MASK_QKEY | QP_MASK_SQ_PSN | QP_MASK_CAP |
			QP_MASK_RNR_RETRY,
		.fills = QP_PORT | QP_QKEY | QP_SQ_PSN | QP_DRAINING | QP_CAPS | QP_RNR_RETRY,
		/* The send PSN comes from the firmware, which is not known to advance it. */
		.psns = PSNS_COPIED,
		/* Older versions of the driver have no RNR retries. */
		.retry = {
			.error = EOPNOTSUPP,
			.mask = QP_MASK_PORT | QP_MASK_QKEY | QP_MASK_SQ_PSN | QP_MASK_CAP,
			.fills = QP_PORT | QP_QKEY | QP_SQ_PSN | QP_DRAINING | QP_CAPS,
		},
	},
};
