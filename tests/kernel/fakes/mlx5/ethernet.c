// SPDX-License-Identifier: MIT
/* The port as 100 Gb/s Ethernet. It remembers what ip, ethtool and dcb set. */
#include "fakemlx5.h"

#define MAC_ADDRESS 0x0002c9abcd00ULL
#define VENDOR_OUI (GUID >> 40)
#define LINK_MODE BIT(MLX5E_CAUI_4_100GBASE_CR4_KR4)
#define MAX_MTU 10000
#define PRIORITIES 8
#define TRAFFIC_CLASSES 8
#define DSCPS 64
/* A port event has the port's number in its upper four bits. */
#define EVENT_PORT_1 (1 << 4)

/* With neither bit, FEC is automatic. */
#define FEC_OFF BIT(0)
#define FEC_RS_528_514 BIT(2)

static struct {
	u8 admin_status, trust, pfc, rx_pause, tx_pause, fec;
	u16 mtu;
	u8 class_of_priority[PRIORITIES];
	u8 priority_of_dscp[DSCPS];
	struct traffic_class {
		u8 group, share, limit_unit, limit;
	} classes[TRAFFIC_CLASSES];
} port = {
	.admin_status = MLX5_PORT_UP,
	.trust = MLX5_QPTS_TRUST_PCP,
	.rx_pause = 1,
	.tx_pause = 1,
	.mtu = 1522,
};

/* Stores a register's field if `write` holds, and in any case answers with the stored value. */
#define SETTING(layout, reg, field, stored, write)               \
	do {                                                     \
		if (write)                                       \
			(stored) = MLX5_GET(layout, reg, field); \
		MLX5_SET(layout, reg, field, stored);            \
	} while (0)

static bool link_is_up(void)
{
	return state > PORT_DOWN && port.admin_status == MLX5_PORT_UP;
}

bool ethernet_obeys_pfc(unsigned int priority)
{
	return link_is_up() && port.pfc & BIT(priority);
}

bool ethernet_obeys_pause(void)
{
	return link_is_up() && port.rx_pause;
}

static void port_capabilities(void *reg)
{
	MLX5_SET(pcam_reg, reg, port_access_reg_cap_mask.regs_5000_to_507f.ppcnt, 1);
	MLX5_SET(pcam_reg, reg, port_access_reg_cap_mask.regs_5000_to_507f.pplm, 1);
	MLX5_SET(pcam_reg, reg, feature_cap_mask.enhanced_features.ptys_extended_ethernet, 1);
	MLX5_SET(pcam_reg, reg, feature_cap_mask.enhanced_features.ppcnt_statistical_group, 1);
	MLX5_SET(pcam_reg, reg, feature_cap_mask.enhanced_features.rx_buffer_fullness_counters, 1);
}

static void qos_capabilities(void *reg)
{
	MLX5_SET(qcam_reg, reg, qos_access_reg_cap_mask.reg_cap.qpts, 1);
	MLX5_SET(qcam_reg, reg, qos_access_reg_cap_mask.reg_cap.qpdpm, 1);
}

static void link_modes(void *reg)
{
	MLX5_SET(ptys_reg, reg, ext_eth_proto_capability, LINK_MODE);
	MLX5_SET(ptys_reg, reg, ext_eth_proto_admin, LINK_MODE);
	MLX5_SET(ptys_reg, reg, ext_eth_proto_oper, link_is_up() ? LINK_MODE : 0);
}

static void mtu(void *reg, bool write)
{
	SETTING(pmtu_reg, reg, admin_mtu, port.mtu, write);
	MLX5_SET(pmtu_reg, reg, oper_mtu, port.mtu);
	MLX5_SET(pmtu_reg, reg, max_mtu, MAX_MTU);
}

static void error_correction(void *reg, bool write)
{
	SETTING(pplm_reg, reg, fec_override_admin_100g, port.fec, write);
	MLX5_SET(pplm_reg, reg, fec_override_cap_100g, FEC_OFF | FEC_RS_528_514);
	MLX5_SET(pplm_reg, reg, fec_mode_active, port.fec ?: FEC_RS_528_514);
}

static void flow_control(void *reg, bool write)
{
	SETTING(pfcc_reg, reg, pfcrx, port.pfc, write && MLX5_GET(pfcc_reg, reg, prio_mask_rx));
	MLX5_SET(pfcc_reg, reg, pfctx, port.pfc);
	SETTING(pfcc_reg, reg, pprx, port.rx_pause, write);
	SETTING(pfcc_reg, reg, pptx, port.tx_pause, write);
}

/* The bits g, b and r of each entry say which of its fields a write is for. */
static void traffic_classes(void *reg, bool write)
{
	for (int i = 0; i < TRAFFIC_CLASSES; i++) {
		void *entry = MLX5_ADDR_OF(qetc_reg, reg, tc_configuration[i]);
		struct traffic_class *class = &port.classes[i];
		bool new_group = write && MLX5_GET(ets_tcn_config_reg, entry, g);
		bool new_share = write && MLX5_GET(ets_tcn_config_reg, entry, b);
		bool new_limit = write && MLX5_GET(ets_tcn_config_reg, entry, r);

		SETTING(ets_tcn_config_reg, entry, group, class->group, new_group);
		SETTING(ets_tcn_config_reg, entry, bw_allocation, class->share, new_share);
		SETTING(ets_tcn_config_reg, entry, max_bw_units, class->limit_unit, new_limit);
		SETTING(ets_tcn_config_reg, entry, max_bw_value, class->limit, new_limit);
	}
}

/* The bit e marks the entries that a write is for. */
static void dscp_priorities(void *reg, bool write)
{
	for (int dscp = 0; dscp < DSCPS; dscp++) {
		void *entry = MLX5_ADDR_OF(qpdpm_reg, reg, dscp[dscp]);

		if (write && MLX5_GET16(qpdpm_dscp_reg, entry, e))
			port.priority_of_dscp[dscp] = MLX5_GET16(qpdpm_dscp_reg, entry, prio);
		MLX5_SET16(qpdpm_dscp_reg, entry, prio, port.priority_of_dscp[dscp]);
	}
}

void ethernet_register(unsigned int id, void *reg, bool write)
{
	switch (id) {
	case MLX5_REG_PCAM:
		return port_capabilities(reg);
	case MLX5_REG_QCAM:
		return qos_capabilities(reg);
	case MLX5_REG_PTYS:
		return link_modes(reg);
	case MLX5_REG_PMTU:
		return mtu(reg, write);
	case MLX5_REG_PPLM:
		return error_correction(reg, write);
	case MLX5_REG_PFCC:
		return flow_control(reg, write);
	case MLX5_REG_QETCR:
		return traffic_classes(reg, write);
	case MLX5_REG_QPDPM:
		return dscp_priorities(reg, write);
	case MLX5_REG_PPCNT:
		return query_port_counters(reg);
	case MLX5_REG_PAOS:
		SETTING(paos_reg, reg, admin_status, port.admin_status, write);
		break;
	case MLX5_REG_QPTS:
		SETTING(qpts_reg, reg, trust_state, port.trust, write);
		break;
	case MLX5_REG_QTCT:
		SETTING(qtct_reg, reg, tclass,
			port.class_of_priority[MLX5_GET(qtct_reg, reg, prio)], write);
		break;
	}
}

static void describe_port(void *context)
{
	MLX5_SET64(nic_vport_context, context, system_image_guid, GUID);
	MLX5_SET64(nic_vport_context, context, node_guid, GUID);
	put_unaligned_be64(MAC_ADDRESS,
			   MLX5_ADDR_OF(nic_vport_context, context, permanent_address));
}

void ethernet_command(struct command *command)
{
	void *out = command->out;

	switch (command->opcode) {
	case MLX5_CMD_OP_QUERY_ADAPTER:
		MLX5_SET(query_adapter_out, out, query_adapter_struct.ieee_vendor_id, VENDOR_OUI);
		break;
	case MLX5_CMD_OP_QUERY_VPORT_STATE:
		MLX5_SET(query_vport_state_out, out, state, link_is_up());
		break;
	case MLX5_CMD_OP_QUERY_NIC_VPORT_CONTEXT:
		describe_port(MLX5_ADDR_OF(query_nic_vport_context_out, out, nic_vport_context));
		break;
	}
}

void ethernet_poll(void)
{
	static bool announced_up;

	complete_sends();
	if (announced_up == link_is_up())
		return;
	announced_up = !announced_up;
	raise_event(&(struct mlx5_eqe){
		.type = MLX5_EVENT_TYPE_PORT_CHANGE,
		.sub_type = announced_up ? MLX5_PORT_CHANGE_SUBTYPE_ACTIVE :
					   MLX5_PORT_CHANGE_SUBTYPE_DOWN,
		.data.port.port = EVENT_PORT_1,
	});
}

void ethernet_start(void)
{
	for (int dscp = 0; dscp < DSCPS; dscp++)
		port.priority_of_dscp[dscp] = dscp / (DSCPS / PRIORITIES);
}
