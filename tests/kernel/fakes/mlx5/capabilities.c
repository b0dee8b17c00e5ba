// SPDX-License-Identifier: MIT
/* What the adapter says that it can do. Whatever is not set here, it cannot. */
#include "fakemlx5.h"

#define FIRST_UDP_SOURCE_PORT 0xc000

static void set_limits(void *cap)
{
	MLX5_SET(cmd_hca_cap, cap, num_ports, 1);
	MLX5_SET(cmd_hca_cap, cap, log_pg_sz, PAGE_SHIFT);
	MLX5_SET(cmd_hca_cap, cap, uar_sz, ilog2(BAR_PAGES * PAGE_SIZE / SZ_1M));
	MLX5_SET(cmd_hca_cap, cap, log_bf_reg_size, 9);
	MLX5_SET(cmd_hca_cap, cap, log_max_qp, 17);
	MLX5_SET(cmd_hca_cap, cap, log_max_qp_sz, 15);
	MLX5_SET(cmd_hca_cap, cap, log_max_cq, 24);
	MLX5_SET(cmd_hca_cap, cap, log_max_cq_sz, 22);
	MLX5_SET(cmd_hca_cap, cap, log_max_srq, 23);
	MLX5_SET(cmd_hca_cap, cap, log_max_srq_sz, 15);
	MLX5_SET(cmd_hca_cap, cap, log_max_eq, 6);
	MLX5_SET(cmd_hca_cap, cap, log_max_eq_sz, 22);
	MLX5_SET(cmd_hca_cap, cap, log_max_mkey, 24);
	MLX5_SET(cmd_hca_cap, cap, log_max_pd, 23);
	MLX5_SET(cmd_hca_cap, cap, log_max_msg, 30);
	MLX5_SET(cmd_hca_cap, cap, log_max_uctx, 16); /* These two enable DEVX. */
	MLX5_SET(cmd_hca_cap, cap, log_max_umem, 20);
	MLX5_SET(cmd_hca_cap, cap, log_max_mrw_sz, 64);
	MLX5_SET(cmd_hca_cap, cap, log_max_klm_list_size, 16);
	MLX5_SET(cmd_hca_cap, cap, max_wqe_sz_sq, 1024);
	MLX5_SET(cmd_hca_cap, cap, max_wqe_sz_rq, 512);
	MLX5_SET(cmd_hca_cap, cap, max_wqe_sz_sq_dc, 1024);
	MLX5_SET(cmd_hca_cap, cap, log_max_ra_req_qp, 4);
	MLX5_SET(cmd_hca_cap, cap, log_max_ra_res_qp, 4);
}

static void set_features(void *cap)
{
	MLX5_SET(cmd_hca_cap, cap, ib_virt, !roce);
	MLX5_SET(cmd_hca_cap, cap, debug, 1);
	MLX5_SET(cmd_hca_cap, cap, bf, 1);
	MLX5_SET(cmd_hca_cap, cap, cqe_version, 1);
	MLX5_SET(cmd_hca_cap, cap, xrc, 1);
	MLX5_SET(cmd_hca_cap, cap, dct, 1);
	/* This makes the driver register an MR by command, and not by a send. */
	MLX5_SET(cmd_hca_cap, cap, umr_modify_entity_size_disabled, 1);
}

static void set_counters(void *cap)
{
	MLX5_SET(cmd_hca_cap, cap, vport_counters, 1);
	MLX5_SET(cmd_hca_cap, cap, max_qp_cnt, 255);
	MLX5_SET(cmd_hca_cap, cap, out_of_seq_cnt, 1);
	MLX5_SET(cmd_hca_cap, cap, cc_query_allowed, 1);
	MLX5_SET(cmd_hca_cap, cap, retransmission_q_counters, 1);
	MLX5_SET(cmd_hca_cap, cap, enhanced_error_q_counters, 1);
	MLX5_SET(cmd_hca_cap, cap, rts2rts_qp_counters_set_id, 1);
}

static void set_ethernet(void *cap)
{
	MLX5_SET(cmd_hca_cap, cap, port_type, MLX5_CAP_PORT_TYPE_ETH);
	MLX5_SET(cmd_hca_cap, cap, roce, 1);
	MLX5_SET(cmd_hca_cap, cap, roce_accl, 1);
	MLX5_SET(cmd_hca_cap, cap, eth_net_offloads, 1);
	MLX5_SET(cmd_hca_cap, cap, nic_flow_table, 1);
	MLX5_SET(cmd_hca_cap, cap, cq_moderation, 1);
	MLX5_SET(cmd_hca_cap, cap, log_max_rqt_size, 11);
	MLX5_SET(cmd_hca_cap, cap, log_max_transport_domain, 16);
	MLX5_SET(cmd_hca_cap, cap, log_max_current_uc_list, 7);
	MLX5_SET(cmd_hca_cap, cap, log_max_current_mc_list, 14);
	MLX5_SET(cmd_hca_cap, cap, log_max_vlan_list, 12);
	MLX5_SET(cmd_hca_cap, cap, device_frequency_khz, 156250);
	MLX5_SET(cmd_hca_cap, cap, vport_group_manager, 1);
	MLX5_SET(cmd_hca_cap, cap, qos, 1);
	MLX5_SET(cmd_hca_cap, cap, ets, 1);
	MLX5_SET(cmd_hca_cap, cap, max_tc, 8);
	MLX5_SET(cmd_hca_cap, cap, pcam_reg, 1);
	MLX5_SET(cmd_hca_cap, cap, qcam_reg, 1);
}

static void set_offloads(void *cap)
{
	MLX5_SET(per_protocol_networking_offload_caps, cap, csum_cap, 1);
	MLX5_SET(per_protocol_networking_offload_caps, cap, vlan_cap, 1);
	MLX5_SET(per_protocol_networking_offload_caps, cap, max_lso_cap, 18);
	MLX5_SET(per_protocol_networking_offload_caps, cap, rss_ind_tbl_cap, 11);
	MLX5_SET(per_protocol_networking_offload_caps, cap, self_lb_en_modifiable, 1);
	MLX5_SET(per_protocol_networking_offload_caps, cap, wqe_inline_mode,
		 MLX5_CAP_INLINE_MODE_NOT_REQUIRED);
}

static void set_roce(void *cap)
{
	MLX5_SET(roce_cap, cap, l3_type, MLX5_ROCE_L3_TYPE_IPV4_CAP | MLX5_ROCE_L3_TYPE_IPV6_CAP);
	MLX5_SET(roce_cap, cap, roce_version, MLX5_ROCE_VERSION_1_CAP | MLX5_ROCE_VERSION_2_CAP);
	MLX5_SET(roce_cap, cap, r_roce_min_src_udp_port, FIRST_UDP_SOURCE_PORT);
	MLX5_SET(roce_cap, cap, roce_address_table_size, 255);
}

static void set_flow_table(void *cap)
{
	MLX5_SET(flow_table_prop_layout, cap, ft_support, 1);
	MLX5_SET(flow_table_prop_layout, cap, max_ft_level, 255);
	MLX5_SET(flow_table_prop_layout, cap, log_max_ft_size, 24);
	MLX5_SET(flow_table_prop_layout, cap, modify_root, 1);
	MLX5_SET(flow_table_prop_layout, cap, flow_modify_en, 1);
	MLX5_SET(flow_table_prop_layout, cap, identified_miss_table_mode, 1);
	MLX5_SET(flow_table_prop_layout, cap, flow_table_modify, 1);
}

void query_capabilities(struct command *command)
{
	void *cap = MLX5_ADDR_OF(query_hca_cap_out, command->out, capability);
	/* The lowest bit chooses between the maximum and the current values, which are the same. */
	unsigned int type = command->modifier >> 1;

	switch (type) {
	case MLX5_CAP_GENERAL:
		set_limits(cap);
		set_features(cap);
		set_counters(cap);
		if (roce)
			set_ethernet(cap);
		break;
	case MLX5_CAP_DEBUG:
		MLX5_SET(debug_cap, cap, resource_dump, 1);
		break;
	/* The driver asks for these only on Ethernet. */
	case MLX5_CAP_ETHERNET_OFFLOADS:
		set_offloads(cap);
		break;
	case MLX5_CAP_ROCE:
		set_roce(cap);
		break;
	case MLX5_CAP_FLOW_TABLE:
		set_flow_table(
			MLX5_ADDR_OF(flow_table_nic_cap, cap, flow_table_properties_nic_receive));
		break;
	}
}
