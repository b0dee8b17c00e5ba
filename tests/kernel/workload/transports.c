/* How a QP of each transport is created, and what each of its steps to RTS demands. */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/efadv.h>
#include <infiniband/mlx5dv.h>

#include "workload.h"

#define DC_KEY 77

static const char *const transports[] = {
	[RC] = "rc",
	[UC] = "uc",
	[UD] = "ud",
	[XRC_SEND] = "xrc-send",
	[XRC_RECV] = "xrc-recv",
	[DCI] = "dci",
	[DCT] = "dct",
	[SRD] = "srd",
};
static const char *const states[] = {
	[IBV_QPS_RESET] = "reset", [IBV_QPS_INIT] = "init", [IBV_QPS_RTR] = "rtr",
	[IBV_QPS_RTS] = "rts",	   [IBV_QPS_ERR] = "err",
};

#define PORT (IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define PATH (IBV_QP_AV | IBV_QP_PATH_MTU)
#define PEER (PATH | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define RESPONDER (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define REQUESTER                                                               \
	(IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | \
	 IBV_QP_MAX_QP_RD_ATOMIC)

/* The attributes of the steps to INIT, RTR and RTS. A target that never sends stays in RTR. */
static const struct steps {
	int init, rtr, rts;
} steps[] = {
	[RC] = { PORT | IBV_QP_ACCESS_FLAGS, PEER | RESPONDER, REQUESTER },
	[UC] = { PORT | IBV_QP_ACCESS_FLAGS, PEER, IBV_QP_SQ_PSN },
	[UD] = { PORT | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN },
	[XRC_SEND] = { PORT | IBV_QP_ACCESS_FLAGS, PEER, REQUESTER },
	[XRC_RECV] = { PORT | IBV_QP_ACCESS_FLAGS, PEER | RESPONDER },
	[DCI] = { PORT, PATH, REQUESTER },
	[DCT] = { PORT | IBV_QP_ACCESS_FLAGS, PATH | IBV_QP_MIN_RNR_TIMER },
	[SRD] = { PORT | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN },
};

enum transport arg_transport(struct args *args)
{
	return arg_choice(args, "type", transports, COUNT(transports), RC);
}

enum ibv_qp_state arg_state(struct args *args, enum ibv_qp_state fallback)
{
	return arg_choice(args, "state", states, COUNT(states), fallback);
}

/* In a domain of its own, with the XRC SRQ that it would deliver to. */
static struct ibv_qp *create_xrc_target(void)
{
	struct ibv_xrcd_init_attr domain = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};
	struct ibv_qp_init_attr_ex target = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = MUST(ibv_open_xrcd(get_context(), &domain)),
	};
	struct ibv_srq_init_attr_ex srq = {
		.attr = { .max_wr = 4, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = get_pd(),
		.xrcd = target.xrcd,
		.cq = get_cq(),
	};

	MUST(ibv_create_srq_ex(get_context(), &srq));
	return MUST(ibv_create_qp_ex(get_context(), &target));
}

static struct ibv_qp *create_dc(enum mlx5dv_dc_type type, struct ibv_qp_init_attr_ex *attr)
{
	struct mlx5dv_qp_init_attr dc = { .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC,
					  .dc_init_attr.dc_type = type };
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = 4, .max_sge = 1 } };

	if (type == MLX5DV_DCTYPE_DCT) {
		dc.dc_init_attr.dct_access_key = DC_KEY;
		attr->srq = attr->srq ?: MUST(ibv_create_srq(get_pd(), &srq));
	}
	return MUST(mlx5dv_create_qp(get_context(), attr, &dc));
}

struct ibv_qp *qp_create_as(enum transport transport, struct ibv_qp_init_attr_ex *attr)
{
	attr->qp_type = transport < DCI ? (enum ibv_qp_type)transport : IBV_QPT_DRIVER;
	attr->comp_mask = IBV_QP_INIT_ATTR_PD;
	attr->pd = get_pd();
	attr->send_cq = attr->recv_cq = get_cq();
	if (transport == XRC_SEND || transport == DCI)
		attr->cap.max_recv_wr = attr->cap.max_recv_sge = 0;

	switch (transport) {
	case XRC_RECV:
		return create_xrc_target();
	case DCI:
		return create_dc(MLX5DV_DCTYPE_DCI, attr);
	case DCT:
		return create_dc(MLX5DV_DCTYPE_DCT, attr);
	case SRD:
		return MUST(efadv_create_driver_qp(get_pd(), (struct ibv_qp_init_attr *)attr,
						   EFADV_QP_DRIVER_TYPE_SRD));
	default:
		return MUST(ibv_create_qp_ex(get_context(), attr));
	}
}

static void modify_to_state(struct ibv_qp *qp, struct ibv_qp_attr *attr, enum ibv_qp_state state,
			    int mask)
{
	attr->qp_state = state;
	errno = ibv_modify_qp(qp, attr, IBV_QP_STATE | mask);
	if (errno)
		err(1, "QP %u to %s", qp->qp_num, states[state]);
}

void qp_modify(struct ibv_qp *qp, enum transport transport, struct ibv_qp_attr *attr,
	       enum ibv_qp_state state, int rtr_mask)
{
	/* On iWARP a QP has no path, and only the connection manager moves it to RTS. */
	static const struct steps iwarp = { .init = IBV_QP_ACCESS_FLAGS };
	const struct steps *masks = qp->context->device->transport_type == IBV_TRANSPORT_IWARP ?
					    &iwarp :
					    &steps[transport];

	if (state >= IBV_QPS_INIT)
		modify_to_state(qp, attr, IBV_QPS_INIT, masks->init);
	if (state >= IBV_QPS_RTR)
		modify_to_state(qp, attr, IBV_QPS_RTR, masks->rtr | rtr_mask);
	if (state >= IBV_QPS_RTS && masks->rts)
		modify_to_state(qp, attr, IBV_QPS_RTS, masks->rts);
	if (state == IBV_QPS_ERR)
		modify_to_state(qp, attr, IBV_QPS_ERR, 0);
}
