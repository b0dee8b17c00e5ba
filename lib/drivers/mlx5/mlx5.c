// SPDX-License-Identifier: MIT
#include "drivers/mlx5/segments.h"
#include "drivers/tables.h"

/* The port of a representor has its function's queue counters, with the prefix "vport_". */
static const struct counter_kind counters[] = {
	{ "rdma_rx_bytes", RCV_BYTES },
	{ "rdma_tx_bytes", XMIT_BYTES },
	{ "rdma_rx_packets", RCV_PACKETS },
	{ "rdma_tx_packets", XMIT_PACKETS },
	{ "np_cnp_sent", MEANS_CNP_SENT },
	{ "cc_tx_cnp_pkts", MEANS_CNP_SENT, UNIT_PACKETS },
	{ "rp_cnp_handled", MEANS_CNP_RECEIVED },
	{ "rp_cnp_ignored", MEANS_CNP_RECEIVED },
	{ "cc_rx_cnp_pkts", MEANS_CNP_RECEIVED, UNIT_PACKETS },
	{ "np_ecn_marked_roce_packets", MEANS_ECN_MARKED, UNIT_PACKETS },
	{ "cc_rx_ce_pkts", MEANS_ECN_MARKED, UNIT_PACKETS },
	{ "*roce_slow_restart*", MEANS_CONGESTION },
	{ "*roce_adp_retrans", MEANS_EARLY_RETRANSMIT },
	{ "*roce_adp_retrans_to", MEANS_TIMEOUT },
	{ "*local_ack_timeout_err", MEANS_TIMEOUT },
	{ "*out_of_sequence", MEANS_OUT_OF_SEQUENCE },
	{ "*packet_seq_err", MEANS_OUT_OF_SEQUENCE },
	{ "*implied_nak_seq_err", MEANS_OUT_OF_SEQUENCE },
	{ "*duplicate_request", MEANS_DUPLICATE },
	{ "*req_transport_retries_exceeded", MEANS_RETRIES_EXCEEDED },
	{ "*req_rnr_retries_exceeded", MEANS_RNR_RETRIES_EXCEEDED },
	{ "*out_of_buffer", MEANS_NO_RECEIVE_BUFFER },
	{ "*rnr_nak_retry_err", MEANS_PEER_NOT_READY },
	{ "*_remote_access_errors", MEANS_ACCESS_ERROR },
	{ "*req_remote_invalid_request", MEANS_INVALID_REQUEST },
	{ "*resp_local_length_error", MEANS_INVALID_REQUEST },
	{ "*_cqe_flush_error", MEANS_FLUSH },
	{ "req_cqe_error", MEANS_COMPLETION_ERROR, .flushes = "req_cqe_flush_error" },
	{ "resp_cqe_error", MEANS_COMPLETION_ERROR, .flushes = "resp_cqe_flush_error" },
	{ "vport_req_cqe_error", MEANS_COMPLETION_ERROR, .flushes = "vport_req_cqe_flush_error" },
	{ "vport_resp_cqe_error", MEANS_COMPLETION_ERROR, .flushes = "vport_resp_cqe_flush_error" },
	{ "rx_icrc_encapsulated", MEANS_CORRUPT_PACKET },
	{},
};

/* Pauses are listed only for the priorities that have PFC on, and "global" only if that is on. */
static const struct counter_kind netdev_counters[] = {
	{ "rx_prio[0-7]_pause", PAUSES_RECEIVED },
	{ "tx_prio[0-7]_pause", PAUSES_SENT },
	{ "rx_global_pause", PAUSES_RECEIVED },
	{ "tx_global_pause", PAUSES_SENT },
	{ "rx_prio[0-7]_pause_duration", PAUSE_TIME_RECEIVED },
	{ "tx_prio[0-7]_pause_duration", PAUSE_TIME_SENT },
	{ "rx_global_pause_duration", PAUSE_TIME_RECEIVED },
	{ "tx_global_pause_duration", PAUSE_TIME_SENT },
	{ "tx_pause_storm_warning_events", MEANS_CONGESTION },
	{ "tx_pause_storm_error_events", MEANS_PAUSE_STORM },
	{ "rx_prio[0-7]_bytes", PRIORITY_RCV_BYTES },
	{ "tx_prio[0-7]_bytes", PRIORITY_XMIT_BYTES },
	{ "rx_prio[0-7]_discards", MEANS_DISCARD, UNIT_PACKETS },
	{ "rx_prio[0-7]_buf_discard", MEANS_DISCARD, UNIT_PACKETS },
	{ "rx_prio[0-7]_cong_discard", MEANS_DISCARD, UNIT_PACKETS },
	{ "[rt]x_discards_phy", MEANS_DISCARD, UNIT_PACKETS },
	{ "rx_crc_errors_phy", MEANS_CORRUPT_PACKET, UNIT_PACKETS },
	{ "rx_symbol_err_phy", MEANS_PHYSICAL_ERROR, UNIT_PACKETS },
	{ "rx_corrected_bits_phy", MEANS_FEC_CORRECTED },
	{ "rx_pcs_symbol_err_phy", MEANS_FEC_UNCORRECTED },
	{ "link_down_events_phy", MEANS_LINK_DOWN },
	{},
};

const struct driver mlx5_driver = {
	.name = "mlx5",
	.uverbs_id = 1,
	.gpu_memory = GPU_MEMORY_PEER_MODULE_OR_DMABUF,
	.models = mlx5_models,
	.default_speed = 100,
	.dma_function = { 0x15b3, 0x2100 },
	.rss_query_errno = ENOSYS,
	.bus_drivers = { "mlx5_core", "mlx5_core.sf" },
	.ports_are_vports = true,
	.raw = &mlx5_decoder,
	.raw_limit = "1,024 bytes",
	.counters = counters,
	.netdev_counters = netdev_counters,
	.vf_pci_devices = { 0x1014, 0x1016, 0x1018, 0x101a, 0x101c, 0x101e, 0xa2d3 },
	.fresh_netdev_counters = true,
	.pause_frames_include_pfc = true,
	.has_default_dscps = true,
	.class_override = "traffic_class",
	.query_qp = {
		.mask = QP_MASK_ALL,
		/* User space lays out the send queue, so the kernel lacks its sizes. */
		.fills = QP_ALL_BUT(QP_SEND_CAPS),
		.psns = PSNS_LIVE,
		.gaps = {
			{ WHEN_UNCONNECTED, QP_PATHS },
			/* On RoCE the driver stores the priority elsewhere than in the SL. */
			{ WHEN_NO_LID, QP_SL },
			{ WHEN_RAW_PACKET, QP_ALL_BUT(QP_RQPN | QP_SIG_ALL | QP_RECV_CAPS) },
			/* A DCI only sends, and each send names its own target. */
			{ WHEN_DRIVER_QP, QP_PATHS | QP_RQPN | QP_RQ_PSN | QP_QKEY | QP_ACCESS |
					  QP_DEST_RD_ATOMIC | QP_RNR_TIMER | QP_RECV_CAPS },
		},
		/* A DCT accepts QP_MASK_AV too, but the core drops the route that it fills in. */
		.retry = {
			.error = EINVAL,
			.mask = QP_MASK_ACCESS | QP_MASK_PORT | QP_MASK_MIN_RNR_TIMER |
				QP_MASK_PATH_MTU | QP_MASK_PKEY_INDEX,
			.fills = QP_ACCESS | QP_PORT | QP_RNR_TIMER | QP_MTU | QP_PKEY_INDEX,
			.unlisted = "DCT",
		},
		.refusal = EINVAL,
		.cause = "a DCT cannot be queried before it is in RTR",
		.devx = &mlx5_devx,
	},
};
