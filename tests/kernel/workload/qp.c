/* QPs of each type in each state, and SRQs with QPs attached. */
#include "workload.h"

struct recipe {
	enum transport transport;
	enum ibv_qp_state state;
	uint32_t remote; /* 0: the QP itself. */
	struct ibv_srq *srq;
};

static struct ibv_qp *create_small(enum transport transport, struct ibv_srq *srq)
{
	struct ibv_qp_init_attr_ex attr = {
		.srq = srq,
		.cap = { .max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	return qp_create_as(transport, &attr);
}

struct ibv_qp *qp_create(enum ibv_qp_type type, struct ibv_srq *srq)
{
	return create_small((enum transport)type, srq);
}

static void advance(struct ibv_qp *qp, enum transport transport, enum ibv_qp_state state,
		    uint32_t remote)
{
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qkey = 0x11111111,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = remote,
		.rq_psn = 1000,
		.sq_psn = 2000,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.min_rnr_timer = 12,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	if (state >= IBV_QPS_RTR)
		attr.ah_attr = path_to_itself(qp->context);
	qp_modify(qp, transport, &attr, state, 0);
}

void qp_advance(struct ibv_qp *qp, enum ibv_qp_state state, uint32_t remote)
{
	advance(qp, (enum transport)qp->qp_type, state, remote);
}

static void *create(void *data)
{
	const struct recipe *recipe = data;

	return create_small(recipe->transport, recipe->srq);
}

static void destroy(void *qp)
{
	ibv_destroy_qp(qp);
}

static uint32_t store_qp(void *object, void *data)
{
	const struct recipe *recipe = data;
	struct ibv_qp *qp = object;

	advance(qp, recipe->transport, recipe->state, recipe->remote ?: qp->qp_num);
	return qp->qp_num;
}

static void make_qps(struct args *args, struct ibv_srq *srq)
{
	struct recipe recipe = {
		.transport = arg_transport(args),
		.state = arg_state(args, IBV_QPS_INIT),
		.remote = arg_number(args, "remote", 0),
		.srq = srq,
	};

	make_objects(args, &(struct maker){ "qp", create, destroy, store_qp }, &recipe);
}

JOB(qp, "count=1 gap=0 type=rc|uc|ud|xrc-send|xrc-recv|dci|dct|srd state=init|reset|rtr|rts|err "
	"remote=ITSELF")
{
	make_qps(args, nullptr);
}

JOB(srq, "one SRQ, and QPs attached to it; takes the words of qp")
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ibv_srq *srq = MUST(ibv_create_srq(get_pd(), &attr));

	printf("srq %u\n", srq->handle);
	make_qps(args, srq);
}
