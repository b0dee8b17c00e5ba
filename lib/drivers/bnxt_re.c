// SPDX-License-Identifier: MIT
#include "drivers/error_cqe.h"
#include "drivers/raw/layout.h"
#include "drivers/tables.h"

/* The kernel logs a failed send with the adapter's status code, not an enum ibv_wc_status. */
static int convert_syndrome_to_status(uint64_t syndrome)
{
	static const uint8_t statuses[] = {
		[0x1] = 7,  [0x2] = 1,	[0x3] = 2,  [0x4] = 4,	[0x5] = 21, [0x6] = 9,
		[0x7] = 10, [0x8] = 11, [0x9] = 13, [0xa] = 12, [0xb] = 5,
	};

	return syndrome < ARRAY_SIZE(statuses) ? statuses[syndrome] : -1;
}

const struct error_cqe_layout bnxt_re_error_cqe = { .status = convert_syndrome_to_status };

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
/* mlx5 has a counter of this name with another kind, which applies if the driver is unidentified.
 */
#define DIFFERS_FROM_MLX5 .priority = -1
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct counter_kind counters[] = {
	{ "rx_bytes", RCV_BYTES },
	{ "tx_bytes", XMIT_BYTES },
	{ "rx_pkts", RCV_PACKETS },
	{ "tx_pkts", XMIT_PACKETS },
	{ "active_*", .unit = UNIT_OBJECTS },
	{ "watermark_*", .unit = UNIT_OBJECTS },
	{ "db_fifo_register", .unit = UNIT_LEVEL },
	{ "tx_cnp_pkts", MEANS_CNP_SENT, UNIT_PACKETS },
	{ "rx_cnp_pkts", MEANS_CNP_RECEIVED, UNIT_PACKETS },
	{ "rx_ecn_marked_pkts", MEANS_ECN_MARKED, UNIT_PACKETS },
	{ "to_retransmits", MEANS_RETRANSMIT },
	{ "missing_resp", MEANS_TIMEOUT },
	{ "seq_err_naks_rcvd", MEANS_OUT_OF_SEQUENCE },
	{ "oos_drop_count", MEANS_OUT_OF_SEQUENCE },
	{ "dup_req", MEANS_DUPLICATE },
	{ "max_retry_exceeded", MEANS_RETRIES_EXCEEDED },
	{ "rx_out_of_buffer", MEANS_NO_RECEIVE_BUFFER },
	{ "rnr_naks_rcvd", MEANS_PEER_NOT_READY },
	{ "[rt]x_roce_discards", MEANS_DISCARD },
	{ "local_protection_err", MEANS_ACCESS_ERROR },
	{ "remote_access_err", MEANS_ACCESS_ERROR },
	{ "res_*_rkey", MEANS_ACCESS_ERROR },
	{ "res_[rt]x_no_perm", MEANS_ACCESS_ERROR },
	{ "res_[rt]x_domain_err", MEANS_ACCESS_ERROR },
	{ "res_[rt]x_range_err", MEANS_ACCESS_ERROR },
	{ "remote_invalid_req_err", MEANS_INVALID_REQUEST },
	{ "res_exceed*", MEANS_INVALID_REQUEST },
	{ "res_length_mismatch", MEANS_INVALID_REQUEST },
	{ "res_opcode_err", MEANS_INVALID_REQUEST },
	{ "res_unsup_opcode", MEANS_INVALID_REQUEST },
	{ "res_unaligned_atomic", MEANS_INVALID_REQUEST },
	{ "res_irrq_oflow", MEANS_INVALID_REQUEST },
	{ "bad_resp_err", MEANS_COMPLETION_ERROR },
	{ "local_qp_op_err", MEANS_COMPLETION_ERROR },
	{ "mem_mgmt_op_err", MEANS_COMPLETION_ERROR },
	{ "remote_op_err", MEANS_COMPLETION_ERROR },
	{ "unrecoverable_err", MEANS_ADAPTER_ERROR },
	{ "res_[rt]x_pci_err", MEANS_ADAPTER_ERROR },
	{ "res_*_load_err", MEANS_ADAPTER_ERROR },

	/* Linux 7.3's names for counters above, mostly those of mlx5. */
	{ "np_cnp_pkts", MEANS_CNP_SENT, UNIT_PACKETS },
	{ "rp_cnp_handled", MEANS_CNP_RECEIVED, UNIT_PACKETS, DIFFERS_FROM_MLX5 },
	{ "np_ecn_marked_roce_packets", MEANS_ECN_MARKED, UNIT_PACKETS },
	{ "local_ack_timeout_err", MEANS_RETRANSMIT, DIFFERS_FROM_MLX5 }, /* to_retransmits */
	{ "implied_nak_seq_err", MEANS_TIMEOUT, DIFFERS_FROM_MLX5 },	  /* missing_resp */
	{ "packet_seq_err", MEANS_OUT_OF_SEQUENCE },
	{ "out_of_sequence", MEANS_OUT_OF_SEQUENCE },
	{ "duplicate_request", MEANS_DUPLICATE },
	{ "out_of_buffer", MEANS_NO_RECEIVE_BUFFER },
	{ "rnr_nak_retry_err", MEANS_PEER_NOT_READY },
	{ "req_remote_access_errors", MEANS_ACCESS_ERROR },
	{ "req_remote_invalid_request", MEANS_INVALID_REQUEST },
	{ "resp_local_length_error", MEANS_INVALID_REQUEST },

	/* Linux 7.3 computes these as sums of other error counters, so they exclude flushes. */
	{ "req_cqe_error", MEANS_COMPLETION_ERROR, DIFFERS_FROM_MLX5 },
	{ "resp_cqe_error", MEANS_COMPLETION_ERROR, DIFFERS_FROM_MLX5 },
	{ "resp_remote_access_errors", MEANS_ACCESS_ERROR },
	{},
};

/* The driver fills these standard counters from its own, and truncates instead of saturating. */
static const struct counter_kind standard_counters[] = {
	{ "port_rcv_constraint_errors", MEANS_DISCARD, UNIT_PACKETS }, /* rx_roce_discards */
	{ "port_xmit_constraint_errors", MEANS_ERROR, UNIT_PACKETS },  /* tx_roce_errors */
	{ "port_rcv_errors", MEANS_ERROR, UNIT_PACKETS },	       /* rx_roce_errors */
	{ "port_xmit_discards", MEANS_DISCARD, UNIT_PACKETS },	       /* tx_roce_discards */
	{},
};

/* Counters of bnxt_en. The number after "cos" is a queue index, not a priority. */
static const struct counter_kind netdev_counters[] = {
	{ "rx_pfc_ena_frames_pri[0-7]", PAUSES_RECEIVED },
	{ "tx_pfc_ena_frames_pri[0-7]", PAUSES_SENT },
	{ "rx_pause_frames", PAUSES_RECEIVED },
	{ "tx_pause_frames", PAUSES_SENT },
	{ "pfc_pri[0-7]_rx_duration_us", PAUSE_TIME_RECEIVED },
	{ "pfc_pri[0-7]_tx_duration_us", PAUSE_TIME_SENT },
	{ "continuous_pause_events", MEANS_PAUSE_STORM },
	{ "continuous_roce_pause_events", MEANS_PAUSE_STORM },
	{ "rx_bytes_pri[0-7]", PRIORITY_RCV_BYTES },
	{ "tx_bytes_pri[0-7]", PRIORITY_XMIT_BYTES },
	{ "rx_discard_packets_cos?", MEANS_DISCARD, UNIT_PACKETS },
	{ "[rt]x_stat_discard", MEANS_DISCARD, UNIT_PACKETS },
	{ "rx_fcs_err_frames", MEANS_CORRUPT_PACKET, UNIT_PACKETS },
	{ "rx_pcs_symbol_err", MEANS_PHYSICAL_ERROR },
	{ "rx_fec_corrected_blocks", MEANS_FEC_CORRECTED },
	{ "rx_fec_uncorrectable_blocks", MEANS_FEC_UNCORRECTED },
	{ "link_down_events", MEANS_LINK_DOWN },
	{},
};

static const struct opaque_context contexts[] = {
	{ CONTEXT_QP, 1088, "P5 or P7" },
	{ CONTEXT_CQ, 128, "P5" },
	{ CONTEXT_CQ, 192, "P7" },
	{ CONTEXT_MR, 128, "P5" },
	{ CONTEXT_MR, 192, "P7" },
	{ CONTEXT_SRQ, 192, "P5 or P7" },
	{},
};

const struct driver bnxt_re_driver = {
	.name = "bnxt_re",
	.uverbs_id = 6,
	.default_speed = 100,
	.gpu_memory = GPU_MEMORY_PEER_MODULE_OR_DMABUF,
	.bus_drivers = { "bnxt_en" },
	.guesses_speed = true,
	.raw_min_kernel = "6.13",
	.raw_opaque = contexts,
	.counters = counters,
	.standard_counters = standard_counters,
	.netdev_counters = netdev_counters,
	.query_qp = {
		.mask = QP_MASK_ALL,
		/*
		 * pkey_index holds the P_Key itself, and only recent versions fill port_num. On
		 * Linux 7.3, flow_label holds the UDP source port.
		 */
		.fills = QP_RQPN | QP_PSNS | QP_MTU | QP_QKEY | QP_ACCESS | QP_GRH | QP_READ_DEPTHS |
			 QP_RETRIES | QP_CAPS,
		.psns = PSNS_LIVE,
	},
};
