/* A send that stays in endless RNR retry. */
#include <errno.h>

#include "workload.h"

static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer)
{
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.ah_attr = path_to_itself(get_context()),
		.min_rnr_timer = 22, /* 20 ms. */
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	qp_modify(qp, RC, &attr, IBV_QPS_RTS, 0);
}

JOB(unreceived, "an empty send to a QP that has no receive posted")
{
	struct ibv_qp *sender = qp_create(IBV_QPT_RC, nullptr);
	struct ibv_qp *receiver = qp_create(IBV_QPT_RC, nullptr);
	struct ibv_send_wr send = { .opcode = IBV_WR_SEND }, *bad_send;

	connect_qp(sender, receiver);
	connect_qp(receiver, sender);
	errno = ibv_post_send(sender, &send, &bad_send);
	if (errno)
		err(1, "ibv_post_send");
}
