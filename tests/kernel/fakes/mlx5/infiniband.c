// SPDX-License-Identifier: MIT
/* The port as InfiniBand: 4X HDR, with one GID. */
#include "fakemlx5.h"

#define LID 7
#define SM_LID 1
#define NO_LID 0xffff
#define DEFAULT_PKEY 0xffff
#define SUBNET_PREFIX 0xfe80000000000000ULL
#define PORT_CAPABILITIES 0x2651e848
#define PHYSICAL_POLLING 2
#define PHYSICAL_LINK_UP 5
#define SPEED_HDR 64
#define MTU 4096
#define VLS_0_TO_7 4

/* The start of the P_Key table. */
static u16 pkeys[4] = { DEFAULT_PKEY };
module_param_array(pkeys, ushort, NULL, 0444);

static void describe_port(void *port)
{
	bool configured = state > PORT_INIT;

	MLX5_SET(hca_vport_context, port, has_smi, 1);
	MLX5_SET(hca_vport_context, port, port_physical_state,
		 state > PORT_DOWN ? PHYSICAL_LINK_UP : PHYSICAL_POLLING);
	MLX5_SET(hca_vport_context, port, port_state, state);
	MLX5_SET(hca_vport_context, port, vport_state, state);
	MLX5_SET(hca_vport_context, port, lid, configured ? LID : NO_LID);
	MLX5_SET(hca_vport_context, port, sm_lid, configured ? SM_LID : 0);
	MLX5_SET(hca_vport_context, port, cap_mask1, PORT_CAPABILITIES);
	MLX5_SET(hca_vport_context, port, cap_mask1_field_select, U32_MAX);
	MLX5_SET64(hca_vport_context, port, system_image_guid, GUID);
	MLX5_SET64(hca_vport_context, port, node_guid, GUID);
	MLX5_SET64(hca_vport_context, port, port_guid, GUID);
}

static void query_gid(void *in, void *out)
{
	__be64 *gid = (void *)MLX5_ADDR_OF(query_hca_vport_gid_out, out, gid);

	MLX5_SET(query_hca_vport_gid_out, out, gids_num, 1);
	gid[0] = cpu_to_be64(SUBNET_PREFIX);
	if (MLX5_GET(query_hca_vport_gid_in, in, gid_index) == 0)
		gid[1] = cpu_to_be64(GUID);
}

static void query_pkey(void *in, void *out)
{
	unsigned int index = MLX5_GET(query_hca_vport_pkey_in, in, pkey_index);

	if (index < ARRAY_SIZE(pkeys))
		MLX5_SET(pkey, MLX5_ADDR_OF(query_hca_vport_pkey_out, out, pkey), pkey,
			 pkeys[index]);
}

void infiniband_command(struct command *command)
{
	switch (command->opcode) {
	case MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT:
		describe_port(
			MLX5_ADDR_OF(query_hca_vport_context_out, command->out, hca_vport_context));
		break;
	case MLX5_CMD_OP_QUERY_HCA_VPORT_GID:
		query_gid(command->in, command->out);
		break;
	case MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY:
		query_pkey(command->in, command->out);
		break;
	}
}

void infiniband_register(unsigned int id, void *reg)
{
	switch (id) {
	case MLX5_REG_PTYS:
		MLX5_SET(ptys_reg, reg, ib_link_width_oper, MLX5_PTYS_WIDTH_4X);
		MLX5_SET(ptys_reg, reg, ib_proto_oper, SPEED_HDR);
		break;
	case MLX5_REG_PMTU:
		MLX5_SET(pmtu_reg, reg, max_mtu, MTU);
		MLX5_SET(pmtu_reg, reg, oper_mtu, MTU);
		break;
	case MLX5_REG_PVLC:
		MLX5_SET(pvlc_reg, reg, vl_hw_cap, VLS_0_TO_7);
		break;
	}
}
