// SPDX-License-Identifier: MIT
/* NVIDIA (Mellanox) ConnectX. The names are those of the adapter's programming interface. */
#include "drivers/mlx5/segments.h"

static const struct name qp_state_names[] = {
	{ 0, "RST" },
	{ 1, "INIT" },
	{ 2, "RTR" },
	{ 3, "RTS" },
	{ 4, "SQER", .bad = true },
	{ 5, "SQD" },
	{ 6, "ERR", .bad = true },
	{ 7, "SQ_DRAINING" },
	{ 9, "SUSPENDED" },
	{},
};

static const struct name qp_st_names[] = {
	{ 0, "RC" },	    { 1, "UC" },
	{ 2, "UD" },	    { 3, "XRC" },
	{ 4, "MLX" },	    { 5, "DCI" },
	{ 6, "DCT" },	    { 7, "QP0" },
	{ 8, "QP1" },	    { 9, "RAW_ETHERTYPE" },
	{ 10, "RAW_IPV6" }, { 11, "SNIFFER" },
	{ 12, "REG_UMR" },  { 13, "PTP_1588" },
	{ 14, "SYNC_UMR" }, { 0 },
};

static const struct name qp_pm_state_names[] = {
	{ 0, "ARMED" },
	{ 1, "REARM" },
	{ 3, "MIGRATED" },
	{},
};

static const struct name qp_mtu_names[] = {
	{ 1, "256" },  { 2, "512" },	      { 3, "1024" }, { 4, "2048" },
	{ 5, "4096" }, { 7, "RAW_ETHERNET" }, { 0 },
};

static const struct name qp_rq_type_names[] = {
	{ 0, "REGULAR" }, { 1, "SRQ" }, { 2, "CRQ" }, { 3, "ZERO_LEN" }, { 0 },
};

static const struct name qp_atomic_mode_names[] = {
	{ 1, "IB_SPEC" },    { 2, "ONLY_8B" },	  { 3, "UP_TO_8B" },
	{ 4, "UP_TO_16B" },  { 5, "UP_TO_32B" },  { 6, "UP_TO_64B" },
	{ 7, "UP_TO_128B" }, { 8, "UP_TO_256B" }, { 0 },
};

static const struct name qp_ts_format_names[] = {
	{ 0, "FREE_RUNNING" },
	{ 1, "DEFAULT" },
	{ 2, "REAL_TIME" },
	{},
};

static const struct name qp_cs_req_names[] = {
	{ 0, "DISABLE" },
	{ 17, "UP_TO_32B" },
	{ 34, "UP_TO_64B" },
	{},
};

static const struct name qp_cs_res_names[] = {
	{ 0, "DISABLE" },
	{ 1, "UP_TO_32B" },
	{ 2, "UP_TO_64B" },
	{},
};

static const struct name cq_status_names[] = {
	{ 0, "OK" },
	{ 9, "OVERFLOW", .bad = true },
	{ 10, "WRITE_FAIL", .bad = true },
	{},
};

static const struct name cq_st_names[] = {
	{ 6, "ARMED_SOLICITED" },
	{ 9, "ARMED" },
	{ 10, "FIRED" },
	{},
};

static const struct name cq_cqe_sz_names[] = {
	{ 0, "64" },
	{ 1, "128" },
	{ 2, "128_PAD" },
	{},
};

static const struct name cq_period_mode_names[] = {
	{ 0, "FROM_EQE" },
	{ 1, "FROM_CQE" },
	{},
};

static const struct name mr_access_mode_names[] = {
	{ 0, "PA" },	 { 1, "MTT" },	 { 2, "KLMS" },	    { 3, "KSM" },
	{ 4, "SW_ICM" }, { 5, "MEMIC" }, { 6, "CROSSING" }, { 0 },
};

static const struct bit_field qp_fields[] = {
	{ "state", 0, 4, .names = qp_state_names },
	{ "lag_tx_port_affinity", 4, 4 },
	{ "st", 8, 8, .names = qp_st_names },
	{ "isolate_vl_tc", 18, 1 },
	{ "pm_state", 19, 2, .names = qp_pm_state_names },
	{ "req_e2e_credit_mode", 22, 2 },
	{ "offload_type", 24, 4 },
	{ "end_padding_mode", 28, 2 },
	{ "wq_signature", 32, 1 },
	{ "block_lb_mc", 33, 1 },
	{ "atomic_like_write_en", 34, 1 },
	{ "latency_sensitive", 35, 1 },
	{ "drain_sigerr", 37, 1 },
	{ "dp_ordering_force", 39, 1 },
	{ "pd", 40, 24 },
	{ "mtu", 64, 3, .names = qp_mtu_names },
	{ "log_msg_max", 67, 5 },
	{ "log_rq_size", 73, 4 },
	{ "log_rq_stride", 77, 3 },
	{ "no_sq", 80, 1 },
	{ "log_sq_size", 81, 4 },
	{ "retry_mode", 86, 2 },
	{ "ts_format", 88, 2, .names = qp_ts_format_names },
	{ "rlky", 91, 1 },
	{ "ulp_stateless_offload_mode", 92, 4 },
	{ "counter_set_id", 96, 8 },
	{ "uar_page", 104, 24 },
	{ "user_index", 136, 24 },
	{ "log_page_size", 163, 5 },
	{ "remote_qpn", 168, 24 },
	{ "primary_address_path.fl", 192, 1 },
	{ "primary_address_path.free_ar", 193, 1 },
	{ "primary_address_path.pkey_index", 208, 16 },
	{ "primary_address_path.plane_index", 224, 8 },
	{ "primary_address_path.grh", 232, 1 },
	{ "primary_address_path.mlid", 233, 7 },
	{ "primary_address_path.rlid", 240, 16 },
	{ "primary_address_path.ack_timeout", 256, 5 },
	{ "primary_address_path.src_addr_index", 264, 8 },
	{ "primary_address_path.stat_rate", 276, 4 },
	{ "primary_address_path.hop_limit", 280, 8 },
	{ "primary_address_path.tclass", 292, 8 },
	{ "primary_address_path.flow_label", 300, 20 },
	{ "primary_address_path.rgid_rip", 320, 128, .form = AS_GID },
	{ "primary_address_path.f_dscp", 452, 1 },
	{ "primary_address_path.f_ecn", 453, 1 },
	{ "primary_address_path.f_eth_prio", 455, 1 },
	{ "primary_address_path.ecn", 456, 2 },
	{ "primary_address_path.dscp", 458, 6 },
	{ "primary_address_path.udp_sport", 464, 16 },
	{ "primary_address_path.dei_cfi", 480, 1 },
	{ "primary_address_path.eth_prio", 481, 3 },
	{ "primary_address_path.sl", 484, 4 },
	{ "primary_address_path.vhca_port_num", 488, 8 },
	{ "primary_address_path.rmac_47_32", 496, 16, .form = AS_HEX },
	{ "primary_address_path.rmac_31_0", 512, 32, .form = AS_HEX },
	{ "primary_address_path.rmac", 496, 48, .form = AS_MAC },
	{ "secondary_address_path.fl", 544, 1 },
	{ "secondary_address_path.free_ar", 545, 1 },
	{ "secondary_address_path.pkey_index", 560, 16 },
	{ "secondary_address_path.plane_index", 576, 8 },
	{ "secondary_address_path.grh", 584, 1 },
	{ "secondary_address_path.mlid", 585, 7 },
	{ "secondary_address_path.rlid", 592, 16 },
	{ "secondary_address_path.ack_timeout", 608, 5 },
	{ "secondary_address_path.src_addr_index", 616, 8 },
	{ "secondary_address_path.stat_rate", 628, 4 },
	{ "secondary_address_path.hop_limit", 632, 8 },
	{ "secondary_address_path.tclass", 644, 8 },
	{ "secondary_address_path.flow_label", 652, 20 },
	{ "secondary_address_path.rgid_rip", 672, 128, .form = AS_GID },
	{ "secondary_address_path.f_dscp", 804, 1 },
	{ "secondary_address_path.f_ecn", 805, 1 },
	{ "secondary_address_path.f_eth_prio", 807, 1 },
	{ "secondary_address_path.ecn", 808, 2 },
	{ "secondary_address_path.dscp", 810, 6 },
	{ "secondary_address_path.udp_sport", 816, 16 },
	{ "secondary_address_path.dei_cfi", 832, 1 },
	{ "secondary_address_path.eth_prio", 833, 3 },
	{ "secondary_address_path.sl", 836, 4 },
	{ "secondary_address_path.vhca_port_num", 840, 8 },
	{ "secondary_address_path.rmac_47_32", 848, 16, .form = AS_HEX },
	{ "secondary_address_path.rmac_31_0", 864, 32, .form = AS_HEX },
	{ "secondary_address_path.rmac", 848, 48, .form = AS_MAC },
	{ "log_ack_req_freq", 896, 4 },
	{ "log_sra_max", 904, 3 },
	{ "retry_count", 909, 3 },
	{ "rnr_retry", 912, 3 },
	{ "fre", 916, 1 },
	{ "cur_rnr_retry", 917, 3 },
	{ "cur_retry_count", 920, 3 },
	{ "packet_pacing_rate_limit_index", 944, 16 },
	{ "next_send_psn", 968, 24 },
	{ "log_num_dci_stream_channels", 995, 5 },
	{ "cqn_snd", 1000, 24 },
	{ "log_num_dci_errored_streams", 1027, 5 },
	{ "deth_sqpn", 1032, 24 },
	{ "last_acked_psn", 1096, 24 },
	{ "ssn", 1128, 24 },
	{ "log_rra_max", 1160, 3 },
	{ "atomic_mode", 1164, 4, .names = qp_atomic_mode_names },
	{ "rre", 1168, 1 },
	{ "rwe", 1169, 1 },
	{ "rae", 1170, 1 },
	{ "page_offset", 1172, 6 },
	{ "dp_ordering_1", 1180, 1 },
	{ "cd_slave_receive", 1181, 1 },
	{ "cd_slave_send", 1182, 1 },
	{ "cd_master", 1183, 1 },
	{ "min_rnr_nak", 1187, 5 },
	{ "next_rcv_psn", 1192, 24 },
	{ "xrcd", 1224, 24 },
	{ "cqn_rcv", 1256, 24 },
	{ "dbr_addr", 1280, 64, .form = AS_HEX },
	{ "q_key", 1344, 32, .form = AS_HEX },
	{ "rq_type", 1381, 3, .names = qp_rq_type_names },
	{ "srqn_rmpn_xrqn", 1384, 24 },
	{ "rmsn", 1416, 24 },
	{ "hw_sq_wqebb_counter", 1440, 16 },
	{ "sw_sq_wqebb_counter", 1456, 16 },
	{ "hw_rq_counter", 1472, 32 },
	{ "sw_rq_counter", 1504, 32 },
	{ "cgs", 1583, 1 },
	{ "cs_req", 1584, 8, .names = qp_cs_req_names },
	{ "cs_res", 1592, 8, .names = qp_cs_res_names },
	{ "dc_access_key", 1600, 64, .form = AS_HEX },
	{ "dbr_umem_valid", 1667, 1 },
	{},
};

/* RC, XRC and DCI get acknowledgements, and a QP has a send PSN from RTS on. */
#define ACKNOWLEDGED                              \
	{ "st", IS(0) | IS(3) | IS(5) },          \
	{                                         \
		"state", ~(IS(0) | IS(1) | IS(2)) \
	}

/* The receive counters are wider than 16 bits, but the doorbell that updates one of them is not. */
static const struct derived qp_derived[] = {
	{ "sq_size", POWER_OF_TWO, "log_sq_size", .when = { { "no_sq", IS(0) } } },
	{ "sq_outstanding", DISTANCE, "sw_sq_wqebb_counter", "hw_sq_wqebb_counter", .width = 16 },
	{ "unacked_packets", DISTANCE, "next_send_psn", "last_acked_psn", .width = 24, .bias = 1,
	  .when = { ACKNOWLEDGED } },
	{ "rq_size", POWER_OF_TWO, "log_rq_size", .when = { { "rq_type", IS(0) } } },
	{ "rq_posted", DISTANCE, "sw_rq_counter", "hw_rq_counter", .width = 16,
	  .when = { { "rq_type", IS(0) } } },
	{},
};

static const char *const qp_key_fields[] = {
	"state",
	"st",
	"pm_state",
	"mtu",
	"remote_qpn",
	"sq_size",
	"sq_outstanding",
	"unacked_packets",
	"rq_size",
	"rq_posted",
	"pd",
	"next_send_psn",
	"last_acked_psn",
	"next_rcv_psn",
	"ssn",
	"rmsn",
	"hw_sq_wqebb_counter",
	"sw_sq_wqebb_counter",
	"hw_rq_counter",
	"sw_rq_counter",
	"log_sq_size",
	"log_rq_size",
	"rq_type",
	"srqn_rmpn_xrqn",
	"cqn_snd",
	"cqn_rcv",
	"retry_count",
	"cur_retry_count",
	"rnr_retry",
	"cur_rnr_retry",
	"min_rnr_nak",
	"log_sra_max",
	"log_rra_max",
	"rre",
	"rwe",
	"rae",
	"primary_address_path.ack_timeout",
	"primary_address_path.vhca_port_num",
	"primary_address_path.rlid",
	"primary_address_path.rgid_rip",
	"primary_address_path.src_addr_index",
	"primary_address_path.dscp",
	"primary_address_path.udp_sport",
	"primary_address_path.rmac",
	nullptr,
};

static const struct name listed_types[] = {
	{ 0, "RC" },	     { 1, "UC" },      { 2, "UD" },  { 3, "XRC_INI" },
	{ 3, "XRC_TGT" },    { 5, "DRIVER" },  { 7, "SMI" }, { 8, "GSI" },
	{ 9, "RAW_PACKET" }, { 12, "DRIVER" }, { 0 },
};

static const struct name listed_subtypes[] = { { 5, "DCI" }, { 12, "REG_UMR" }, { 0 } };

/* The state and the PSNs may move between the row and the dump, so they prove nothing. */
static const struct cross_check qp_checks[] = {
	{ "index1", .listed = "lqpn" },
	{ "st", .listed = "type", .pairs = listed_types },
	{ "st", .listed = "subtype", .pairs = listed_subtypes },
	{ "remote_qpn", .listed = "rqpn" },
	{},
};

static const struct bit_field cq_fields[] = {
	{ "status", 0, 4, .names = cq_status_names },
	{ "dbr_umem_valid", 6, 1 },
	{ "apu_cq", 7, 1 },
	{ "cqe_sz", 8, 3, .names = cq_cqe_sz_names },
	{ "cc", 11, 1 },
	{ "scqe_break_moderation_en", 13, 1 },
	{ "oi", 14, 1 },
	{ "cq_period_mode", 15, 2, .names = cq_period_mode_names },
	{ "cqe_comp_en", 17, 1 },
	{ "mini_cqe_res_format", 18, 2 },
	{ "st", 20, 4, .names = cq_st_names },
	{ "cqe_compression_layout", 30, 2 },
	{ "page_offset", 84, 6 },
	{ "log_cq_size", 99, 5 },
	{ "uar_page", 104, 24 },
	{ "cq_period", 132, 12 },
	{ "cq_max_count", 144, 16 },
	{ "c_eqn_or_apu_element", 160, 32 },
	{ "log_page_size", 195, 5 },
	{ "last_notified_index", 264, 24 },
	{ "last_solicit_index", 296, 24 },
	{ "consumer_counter", 328, 24 },
	{ "producer_counter", 360, 24 },
	{ "dbr_addr", 448, 64, .form = AS_HEX },
	{},
};

static const struct derived cq_derived[] = {
	{ "cq_size", POWER_OF_TWO, .a = "log_cq_size" },
	{ "cq_unpolled", DISTANCE, "producer_counter", "consumer_counter", .width = 24 },
	{},
};

static const char *const cq_key_fields[] = {
	"status",
	"st",
	"cq_size",
	"cq_unpolled",
	"log_cq_size",
	"cqe_sz",
	"producer_counter",
	"consumer_counter",
	"last_notified_index",
	"last_solicit_index",
	"c_eqn_or_apu_element",
	"oi",
	"cq_period",
	"cq_max_count",
	nullptr,
};

static const struct cross_check cq_checks[] = {
	{ "cq_size", .listed = "cqe", .delta = 1 },
	{},
};

static const struct bit_field mr_fields[] = {
	{ "free", 1, 1 },
	{ "access_mode_4_2", 3, 3 },
	{ "relaxed_ordering_write", 13, 1 },
	{ "small_fence_on_rdma_read_response", 15, 1 },
	{ "umr_en", 16, 1 },
	{ "a", 17, 1 },
	{ "rw", 18, 1 },
	{ "rr", 19, 1 },
	{ "lw", 20, 1 },
	{ "lr", 21, 1 },
	{ "access_mode_1_0", 22, 2 },
	{ "ma_translation_mode", 26, 2 },
	{ "qpn", 32, 24 },
	{ "mkey_7_0", 56, 8, .form = AS_HEX },
	{ "length64", 96, 1 },
	{ "bsf_en", 97, 1 },
	{ "sync_umr", 98, 1 },
	{ "expected_sigerr_count", 101, 1 },
	{ "en_rinval", 103, 1 },
	{ "pd", 104, 24 },
	{ "start_addr", 128, 64, .form = AS_HEX },
	{ "len", 192, 64 },
	{ "bsf_octword_size", 256, 32 },
	{ "crossing_target_vhca_id", 384, 16 },
	{ "translations_octword_size", 416, 32 },
	{ "relaxed_ordering_read", 473, 1 },
	{ "log_page_size", 474, 6 },
	{ "pcie_tph_en", 485, 1 },
	{ "pcie_tph_ph", 486, 2 },
	{ "pcie_tph_steering_tag_index", 488, 8 },
	{},
};

static const struct derived mr_derived[] = {
	{ "access_mode", JOINED, "access_mode_4_2", "access_mode_1_0", .width = 2,
	  .names = mr_access_mode_names },
	{},
};

static const char *const mr_key_fields[] = {
	"free",		 "access_mode", "a",	    "rw", "rr",	      "lw",	    "lr",
	"umr_en",	 "qpn",		"mkey_7_0", "pd", "length64", "start_addr", "len",
	"log_page_size", nullptr,
};

/* A key that covers all memory, or that is not in use, has no length. */
static const struct cross_check mr_checks[] = {
	{ "len", .listed = "mrlen", .when = { { "length64", IS(0) }, { "free", IS(0) } } },
	{},
};

static const struct layout layouts[] = {
	{ CONTEXT_QP, 232, qp_fields, qp_derived, qp_key_fields, .checks = qp_checks,
	  .exception = { "DCT", { "st", IS(6) } } },
	{ CONTEXT_CQ, 64, cq_fields, cq_derived, cq_key_fields, .checks = cq_checks },
	{ CONTEXT_MR, 64, mr_fields, mr_derived, mr_key_fields, .checks = mr_checks },
	{},
};

const struct decoder mlx5_decoder = {
	.name = "mlx5",
	.big_endian = true,
	.layouts = layouts,
	.misses_special_qps = true,
	.progress = { "next_send_psn", "last_acked_psn", false, "sw_sq_wqebb_counter",
		      "hw_sq_wqebb_counter" },
	.signature = "\x00\x04\xff\xfe", /* The header of the info segment, which comes first. */
	.signature_length = 4,
	.wrapping_fields = { "hw_version", "index1" },
	.unwrap = mlx5_unwrap,
	.qp_number = mlx5_get_qp_number,
};
