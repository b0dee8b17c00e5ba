// SPDX-License-Identifier: MIT
/* What each command does. One that no file names succeeds, with a reply of zeros. */
#include "fakemlx5.h"

/* The version of the interface, in which the driver reads ports by command and not by MAD. */
#define ISSI 1

static DEFINE_IDA(uars);

/* EQs and queue counters have numbers of 8 bits. */
static u32 next_short_id = 1;
static u32 next_id = 1;

/* Every reply has a new object's number where that of Create QP has it. */
static u32 reply_id(struct command *command, u32 id)
{
	MLX5_SET(create_qp_out, command->out, qpn, id);
	return id;
}

static int alloc_uar(struct command *command)
{
	int page = ida_alloc_range(&uars, FIRST_UAR, BAR_PAGES - 1, GFP_KERNEL);

	if (page < 0)
		return MLX5_CMD_STAT_LIM_ERR;
	reply_id(command, page);
	return 0;
}

/* The reply is the register as it was sent, with the fields that we know filled in. */
static int access_register(struct command *command)
{
	unsigned int id = MLX5_GET(access_register_in, command->in, register_id);
	void *reg = MLX5_ADDR_OF(access_register_out, command->out, register_data);

	memcpy(reg, MLX5_ADDR_OF(access_register_in, command->in, register_data),
	       min(command->in_size, command->out_size) - MLX5_ST_SZ_BYTES(access_register_in));
	if (id == MLX5_REG_RESOURCE_DUMP)
		return resource_dump(reg);
	if (roce)
		ethernet_register(id, reg,
				  command->modifier == MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE);
	else
		infiniband_register(id, reg);
	return 0;
}

int execute(struct command *command)
{
	u32 id = command->id;

	switch (command->opcode) {
	case MLX5_CMD_OP_QUERY_ISSI:
		MLX5_SET(query_issi_out, command->out, supported_issi_dw0, BIT(ISSI));
		break;
	case MLX5_CMD_OP_QUERY_HCA_CAP:
		query_capabilities(command);
		break;
	case MLX5_CMD_OP_ACCESS_REG:
		return access_register(command);
	case MLX5_CMD_OP_QUERY_Q_COUNTER:
		query_q_counter(command->out);
		break;
	case MLX5_CMD_OP_QUERY_VPORT_COUNTER:
		query_vport_counter(command->out);
		break;

	case MLX5_CMD_OP_ALLOC_UAR:
		return alloc_uar(command);
	case MLX5_CMD_OP_DEALLOC_UAR:
		ida_free(&uars, id);
		break;
	case MLX5_CMD_OP_CREATE_EQ:
		eq_create(reply_id(command, next_short_id++), command);
		break;
	case MLX5_CMD_OP_DESTROY_EQ:
		eq_destroy(id);
		break;
	case MLX5_CMD_OP_CREATE_SQ:
		sq_create(reply_id(command, next_id++), command);
		break;
	case MLX5_CMD_OP_DESTROY_SQ:
		sq_destroy(id);
		break;
	case MLX5_CMD_OP_CREATE_CQ:
		cq_create(reply_id(command, context_create(KIND_CQ, command)), command);
		break;
	case MLX5_CMD_OP_DESTROY_CQ:
		cq_destroy(id);
		context_destroy(KIND_CQ, id);
		break;
	case MLX5_CMD_OP_CREATE_MKEY:
		reply_id(command, context_create(KIND_MKEY, command));
		break;
	case MLX5_CMD_OP_DESTROY_MKEY:
		context_destroy(KIND_MKEY, id);
		break;

	/* These objects are no more than a number. */
	case MLX5_CMD_OP_ALLOC_Q_COUNTER:
		reply_id(command, next_short_id++);
		break;
	case MLX5_CMD_OP_CREATE_UCTX:
	case MLX5_CMD_OP_CREATE_UMEM:
	case MLX5_CMD_OP_ALLOC_PD:
	case MLX5_CMD_OP_ALLOC_XRCD:
	case MLX5_CMD_OP_ALLOC_TRANSPORT_DOMAIN:
	case MLX5_CMD_OP_CREATE_SRQ:
	case MLX5_CMD_OP_CREATE_XRC_SRQ:
	case MLX5_CMD_OP_CREATE_RMP:
	case MLX5_CMD_OP_CREATE_RQ:
	case MLX5_CMD_OP_CREATE_RQT:
	case MLX5_CMD_OP_CREATE_TIR:
	case MLX5_CMD_OP_CREATE_TIS:
	case MLX5_CMD_OP_CREATE_FLOW_TABLE:
	case MLX5_CMD_OP_CREATE_FLOW_GROUP:
		reply_id(command, next_id++);
		break;

	case MLX5_CMD_OP_CREATE_QP:
		reply_id(command, context_create(KIND_QP, command));
		break;
	case MLX5_CMD_OP_RST2INIT_QP:
	case MLX5_CMD_OP_INIT2INIT_QP:
		return modify_qp(command, MLX5_QP_STATE_INIT);
	case MLX5_CMD_OP_INIT2RTR_QP:
		return modify_qp(command, MLX5_QP_STATE_RTR);
	case MLX5_CMD_OP_RTR2RTS_QP:
	case MLX5_CMD_OP_RTS2RTS_QP:
		return modify_qp(command, MLX5_QP_STATE_RTS);
	case MLX5_CMD_OP_2ERR_QP:
		return modify_qp(command, MLX5_QP_STATE_ERR);
	case MLX5_CMD_OP_2RST_QP:
		return modify_qp(command, MLX5_QP_STATE_RST);
	case MLX5_CMD_OP_QUERY_QP:
		return context_query(KIND_QP, id, command->out);
	case MLX5_CMD_OP_DESTROY_QP:
		context_destroy(KIND_QP, id);
		break;

	case MLX5_CMD_OP_CREATE_DCT:
		reply_id(command, context_create(KIND_DCT, command));
		break;
	case MLX5_CMD_OP_QUERY_DCT:
		return context_query(KIND_DCT, id, command->out);
	case MLX5_CMD_OP_DRAIN_DCT:
		raise_event(&(struct mlx5_eqe){
			.type = MLX5_EVENT_TYPE_DCT_DRAINED,
			.data.dct.dctn = cpu_to_be32(id),
		});
		break;
	case MLX5_CMD_OP_DESTROY_DCT:
		context_destroy(KIND_DCT, id);
		break;

	default:
		if (roce)
			ethernet_command(command);
		else
			infiniband_command(command);
	}
	return 0;
}
