/* An exact amount of traffic: datagrams are neither acknowledged nor sent again. */
#include <errno.h>

#include "workload.h"

#define QKEY 0x11111111
#define GRH_BYTES 40

static void await_completions(int count)
{
	struct ibv_wc done;

	while (count) {
		int found = ibv_poll_cq(get_cq(), 1, &done);

		if (found < 0 || (found && done.status))
			errx(1, "a datagram failed");
		count -= found;
	}
}

JOB(send, "count=1: empty datagrams, from a QP to itself")
{
	struct ibv_qp *qp = qp_create(IBV_QPT_UD, nullptr);
	struct ibv_mr *mr = mr_create(GRH_BYTES);
	struct ibv_ah_attr path = path_to_itself(get_context());
	struct ibv_sge grh_buffer = { (uintptr_t)mr->addr, GRH_BYTES, mr->lkey };
	struct ibv_recv_wr receive = { .sg_list = &grh_buffer, .num_sge = 1 }, *bad_receive;
	struct ibv_send_wr send = { .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED },
			   *bad_send;

	qp_advance(qp, IBV_QPS_RTS, 0);
	send.wr.ud.ah = MUST(ibv_create_ah(get_pd(), &path));
	send.wr.ud.remote_qpn = qp->qp_num;
	send.wr.ud.remote_qkey = QKEY;
	for (unsigned long left = arg_number(args, "count", 1); left; left--) {
		errno = ibv_post_recv(qp, &receive, &bad_receive) ?:
				ibv_post_send(qp, &send, &bad_send);
		if (errno)
			err(1, "posting a datagram");
		await_completions(2);
	}
}
