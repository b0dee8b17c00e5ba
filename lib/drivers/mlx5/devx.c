// SPDX-License-Identifier: MIT
/* The QUERY_QP command, and its reply in the terms of the Query QP verb. */
#include <endian.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <string.h>

#include "drivers/mlx5/segments.h"

static constexpr uint32_t OPCODE_QUERY_QP = 0x50b;
static constexpr size_t QPC_OFFSET = 24;

/* Bit offsets and widths, as in contexts.c. */
#define QPC_STATE 0, 4
#define QPC_ST 8, 8
#define QPC_PM_STATE 19, 2
#define QPC_WQ_SIGNATURE 32, 1
#define QPC_MTU 64, 3
#define QPC_LOG_RQ_SIZE 73, 4
#define QPC_LOG_RQ_STRIDE 77, 3
#define QPC_NO_SQ 80, 1
#define QPC_REMOTE_QPN 168, 24
#define QPC_LOG_SRA_MAX 904, 3
#define QPC_RETRY_COUNT 909, 3
#define QPC_RNR_RETRY 912, 3
#define QPC_NEXT_SEND_PSN 968, 24
#define QPC_LAST_ACKED_PSN 1096, 24
#define QPC_LOG_RRA_MAX 1160, 3
#define QPC_RRE 1168, 1
#define QPC_RWE 1169, 1
#define QPC_RAE 1170, 1
#define QPC_MIN_RNR_NAK 1187, 5
#define QPC_NEXT_RCV_PSN 1192, 24
#define QPC_Q_KEY 1344, 32
#define QPC_RQ_TYPE 1381, 3
#define QPC_HW_SQ_COUNTER 1440, 16
#define QPC_SW_SQ_COUNTER 1456, 16
#define QPC_HW_RQ_COUNTER 1472, 32
#define QPC_SW_RQ_COUNTER 1504, 32

/* The same, within an address path. */
#define PATH_PKEY_INDEX 16, 16
#define PATH_GRH 40, 1
#define PATH_MLID 41, 7
#define PATH_RLID 48, 16
#define PATH_ACK_TIMEOUT 64, 5
#define PATH_SRC_ADDR_INDEX 72, 8
#define PATH_STAT_RATE 84, 4
#define PATH_HOP_LIMIT 88, 8
#define PATH_TCLASS 100, 8
#define PATH_FLOW_LABEL 108, 20
#define PATH_DSCP 266, 6
#define PATH_SL 292, 4
#define PATH_PORT 296, 8

/* Byte offsets. */
enum : uint8_t {
	PRIMARY_PATH = 24,
	SECONDARY_PATH = 68,
	PATH_RGID = 16,
};

/* No field crosses a 32-bit word. */
static uint32_t get_bits(const uint8_t *bytes, unsigned int offset, unsigned int width)
{
	uint32_t word;

	memcpy(&word, bytes + offset / 32 * sizeof(word), sizeof(word));
	return be32toh(word) << offset % 32 >> (32 - width);
}

static void build_query(uint32_t lqpn, uint8_t command[DEVX_COMMAND_SIZE])
{
	const uint32_t words[] = { htobe32(OPCODE_QUERY_QP << 16), 0, htobe32(lqpn), 0 };

	static_assert(sizeof(words) == DEVX_COMMAND_SIZE);
	memcpy(command, words, sizeof(words));
}

/* Returns an enum ibv_rate. The adapter has low codes for the newer rates, and adds 5 to the rest.
 */
static uint8_t convert_rate(uint32_t code)
{
	static const uint8_t rates[] = { 0, 12, 15, 16, 17, 20, 21 };

	return code < ARRAY_SIZE(rates) ? rates[code] : (uint8_t)(code - 5);
}

static struct ib_uverbs_qp_dest parse_path(const uint8_t *path, bool roce)
{
	struct ib_uverbs_qp_dest dest = { .port_num = (uint8_t)get_bits(path, PATH_PORT) };

	if (!dest.port_num)
		return dest;
	dest.sl = (uint8_t)get_bits(path, PATH_SL);
	dest.dlid = roce ? 0 : (uint16_t)get_bits(path, PATH_RLID);
	dest.src_path_bits = (uint8_t)get_bits(path, PATH_MLID);
	dest.static_rate = convert_rate(get_bits(path, PATH_STAT_RATE));
	if (!roce && !get_bits(path, PATH_GRH))
		return dest;
	dest.is_global = true;
	memcpy(dest.dgid, path + PATH_RGID, sizeof(dest.dgid));
	dest.flow_label = get_bits(path, PATH_FLOW_LABEL);
	dest.sgid_index = (uint8_t)get_bits(path, PATH_SRC_ADDR_INDEX);
	dest.hop_limit = (uint8_t)get_bits(path, PATH_HOP_LIMIT);
	dest.traffic_class = (uint8_t)get_bits(path, PATH_TCLASS);
	/* The kernel sets both tclass and dscp on RoCE v2, and UCX only dscp. */
	if (roce && !dest.traffic_class)
		dest.traffic_class = (uint8_t)(get_bits(path, PATH_DSCP) << 2);
	return dest;
}

static uint32_t get_type(const uint8_t *qpc)
{
	switch (get_bits(qpc, QPC_ST)) {
	case 0:
		return IB_UVERBS_QPT_RC;
	case 1:
		return IB_UVERBS_QPT_UC;
	case 2:
		return IB_UVERBS_QPT_UD;
	case 3:
		return get_bits(qpc, QPC_NO_SQ) ? IB_UVERBS_QPT_XRC_TGT : IB_UVERBS_QPT_XRC_INI;
	case 5:
		return IB_UVERBS_QPT_DRIVER;
	default:
		return DEVX_TYPE_UNKNOWN;
	}
}

static struct context_details parse_context(const uint8_t context[DEVX_CONTEXT_SIZE], bool roce,
					    struct ib_uverbs_query_qp_resp *response)
{
	/* SQER, SQD, ERR and SQ_DRAINING are 4 to 7. In verbs, SQD is 4 and SQE is 5. */
	static const uint8_t states[] = { 0, 1, 2, 3, 5, 4, 6, 4 };
	static const uint8_t migration_states[] = { 2, 1, UINT8_MAX, 0 };
	const uint8_t *qpc = context + QPC_OFFSET;
	const uint8_t *primary = qpc + PRIMARY_PATH, *secondary = qpc + SECONDARY_PATH;
	uint32_t state = get_bits(qpc, QPC_STATE);
	bool has_rq = !get_bits(qpc, QPC_RQ_TYPE);

	*response = (struct ib_uverbs_query_qp_resp){
		.dest = parse_path(primary, roce),
		.alt_dest = parse_path(secondary, roce),
		.qkey = get_bits(qpc, QPC_Q_KEY),
		.rq_psn = get_bits(qpc, QPC_NEXT_RCV_PSN),
		.sq_psn = get_bits(qpc, QPC_NEXT_SEND_PSN),
		.dest_qp_num = get_bits(qpc, QPC_REMOTE_QPN),
		.qp_access_flags = get_bits(qpc, QPC_RWE) * IB_UVERBS_ACCESS_REMOTE_WRITE |
				   get_bits(qpc, QPC_RRE) * IB_UVERBS_ACCESS_REMOTE_READ |
				   get_bits(qpc, QPC_RAE) * IB_UVERBS_ACCESS_REMOTE_ATOMIC,
		.pkey_index = (uint16_t)get_bits(primary, PATH_PKEY_INDEX),
		.alt_pkey_index = (uint16_t)get_bits(secondary, PATH_PKEY_INDEX),
		.qp_state = state < ARRAY_SIZE(states) ? states[state] : (uint8_t)state,
		.path_mtu = (uint8_t)get_bits(qpc, QPC_MTU),
		.path_mig_state = migration_states[get_bits(qpc, QPC_PM_STATE)],
		.sq_draining = state == 7,
		.max_rd_atomic = (uint8_t)(1U << get_bits(qpc, QPC_LOG_SRA_MAX)),
		.max_dest_rd_atomic = (uint8_t)(1U << get_bits(qpc, QPC_LOG_RRA_MAX)),
		.min_rnr_timer = (uint8_t)get_bits(qpc, QPC_MIN_RNR_NAK),
		.port_num = (uint8_t)get_bits(primary, PATH_PORT),
		.timeout = (uint8_t)get_bits(primary, PATH_ACK_TIMEOUT),
		.retry_cnt = (uint8_t)get_bits(qpc, QPC_RETRY_COUNT),
		.rnr_retry = (uint8_t)get_bits(qpc, QPC_RNR_RETRY),
		.alt_port_num = (uint8_t)get_bits(secondary, PATH_PORT),
		.alt_timeout = (uint8_t)get_bits(secondary, PATH_ACK_TIMEOUT),
	};
	if (has_rq) {
		response->max_recv_wr = 1U << get_bits(qpc, QPC_LOG_RQ_SIZE);
		response->max_recv_sge =
			(1U << get_bits(qpc, QPC_LOG_RQ_STRIDE)) - get_bits(qpc, QPC_WQ_SIGNATURE);
	}
	return (struct context_details){
		.type = get_type(qpc),
		.unacknowledged =
			(response->sq_psn - get_bits(qpc, QPC_LAST_ACKED_PSN) - 1) & 0xffffffU,
		.queued = (uint16_t)(get_bits(qpc, QPC_SW_SQ_COUNTER) -
				     get_bits(qpc, QPC_HW_SQ_COUNTER)),
		.receives = has_rq ? (uint16_t)(get_bits(qpc, QPC_SW_RQ_COUNTER) -
						get_bits(qpc, QPC_HW_RQ_COUNTER)) :
				     -1,
	};
}

const struct devx mlx5_devx = {
	.object = MLX5_IB_OBJECT_DEVX_OBJ,
	.query_method = MLX5_IB_METHOD_DEVX_OBJ_QUERY,
	.handle_attribute = MLX5_IB_ATTR_DEVX_OBJ_QUERY_HANDLE,
	.command_attribute = MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN,
	.reply_attribute = MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT,
	/* libmlx5's private struct mlx5dv_devx_obj, which has MLX5_DEVX_QP as the type of a QP. */
	.record = { .handle = 8, .type = 12, .number = 16, .qp_type = 4 },
	.subtype = "DCI",
	.build_query = build_query,
	.extract_context = mlx5_extract_qp_reply,
	.parse_context = parse_context,
};
