// SPDX-License-Identifier: MIT
/* The admin commands. One that is not named here succeeds, with a reply of zeros. */
#include "fakeefa.h"

#define MAX_QPS 256
#define PACKET_BYTES 1000

/* The port has sent that many packets, and received twice as many. */
static unsigned long packets;
module_param(packets, ulong, 0644);

static const struct efa_admin_feature_device_attr_desc device_attributes = {
	.supported_features = GENMASK(EFA_ADMIN_HW_HINTS, EFA_ADMIN_DEVICE_ATTR),
	.page_size_cap = GENMASK(31, PAGE_SHIFT),
	.admin_api_version = 1,
	.phys_addr_width = ADDRESS_BITS,
	.virt_addr_width = ADDRESS_BITS,
	.db_bar = DOORBELL_BAR,
};

static const struct efa_admin_feature_network_attr_desc network_attributes = {
	.addr = { 0xfe, 0x80, [11] = 0xff, 0xfe, [15] = 1 },
	.mtu = 8928,
};

static const struct efa_admin_feature_queue_attr_desc_1 queue_attributes = {
	.max_qp = MAX_QPS,
	.min_sq_depth = 32,
	.max_sq_depth = 4096,
	.max_rq_depth = 32768,
	.inline_buf_size = 32,
	.max_wr_send_sges = 2,
	.max_wr_recv_sges = 3,
	.max_wr_rdma_sges = 1,
	.max_tx_batch = 16,
	.max_llq_size = 1 << 18,
	.max_cq = 512,
	.max_cq_depth = 1 << 15,
	.sub_cqs_per_cq = 2,
	.max_mr = 1 << 18,
	.max_mr_pages = 1 << 20,
	.max_pd = 256,
	.max_ah = 1024,
};

/* What Query QP answers for each QP. */
static struct efa_admin_query_qp_resp qps[MAX_QPS];

/* Of PDs, MRs and CQs. */
static u32 next_id;

static void get_feature(const struct efa_admin_get_feature_cmd *command,
			struct efa_admin_get_feature_resp *reply)
{
	switch (command->feature_common.feature_id) {
	case EFA_ADMIN_DEVICE_ATTR:
		reply->u.device_attr = device_attributes;
		break;
	case EFA_ADMIN_AENQ_CONFIG:
		reply->u.aenq.supported_groups = U32_MAX;
		break;
	case EFA_ADMIN_NETWORK_ATTR:
		reply->u.network_attr = network_attributes;
		break;
	case EFA_ADMIN_QUEUE_ATTR_1:
		reply->u.queue_attr_1 = queue_attributes;
		break;
	}
}

static void get_stats(const struct efa_admin_aq_get_stats_cmd *command,
		      struct efa_admin_acq_get_stats_resp *reply)
{
	if (command->type == EFA_ADMIN_GET_STATS_TYPE_BASIC)
		reply->u.basic_stats = (struct efa_admin_basic_stats){
			.tx_pkts = packets,
			.tx_bytes = packets * PACKET_BYTES,
			.rx_pkts = 2 * packets,
			.rx_bytes = 2 * packets * PACKET_BYTES,
		};
}

static void alloc_pd(struct efa_admin_alloc_pd_resp *reply)
{
	reply->pd = next_id++;
}

static void register_mr(struct efa_admin_reg_mr_resp *reply)
{
	reply->l_key = reply->r_key = next_id++;
}

static void create_cq(const struct efa_admin_create_cq_cmd *command,
		      struct efa_admin_create_cq_resp *reply)
{
	reply->cq_idx = next_id++;
	reply->sub_cq_actual_depth = command->sub_cq_depth;
}

static void create_qp(struct efa_admin_create_qp_resp *reply)
{
	static u32 next_qp;

	qps[next_qp % MAX_QPS] = (struct efa_admin_query_qp_resp){};
	reply->qp_handle = reply->qp_num = next_qp++;
}

static void modify_qp(const struct efa_admin_modify_qp_cmd *command)
{
	struct efa_admin_query_qp_resp *qp = &qps[command->qp_handle % MAX_QPS];

	if (command->modify_mask & EFA_ADMIN_MODIFY_QP_CMD_QP_STATE_MASK)
		qp->qp_state = command->qp_state;
	if (command->modify_mask & EFA_ADMIN_MODIFY_QP_CMD_QKEY_MASK)
		qp->qkey = command->qkey;
	if (command->modify_mask & EFA_ADMIN_MODIFY_QP_CMD_SQ_PSN_MASK)
		qp->sq_psn = command->sq_psn;
	if (command->modify_mask & EFA_ADMIN_MODIFY_QP_CMD_RNR_RETRY_MASK)
		qp->rnr_retry = command->rnr_retry;
}

static void query_qp(const struct efa_admin_query_qp_cmd *command,
		     struct efa_admin_query_qp_resp *reply)
{
	*reply = qps[command->qp_handle % MAX_QPS];
}

void execute(const struct efa_admin_aq_entry *command, struct efa_admin_acq_entry *reply)
{
	const void *in = COMMAND_BODY(command);
	void *out = reply;

	switch (command->aq_common_descriptor.opcode) {
	case EFA_ADMIN_GET_FEATURE:
		return get_feature(in, out);
	case EFA_ADMIN_GET_STATS:
		return get_stats(in, out);
	case EFA_ADMIN_ALLOC_PD:
		return alloc_pd(out);
	case EFA_ADMIN_REG_MR:
		return register_mr(out);
	case EFA_ADMIN_CREATE_CQ:
		return create_cq(in, out);
	case EFA_ADMIN_CREATE_QP:
		return create_qp(out);
	case EFA_ADMIN_MODIFY_QP:
		return modify_qp(in);
	case EFA_ADMIN_QUERY_QP:
		return query_qp(in, out);
	}
}
