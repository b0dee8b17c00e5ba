// SPDX-License-Identifier: MIT
/* 'rdmatool explain' on any log. */
#include "harness/harness.h"

void make_seeds(void)
{
	add_text_seed(
		"gpu1:1:2 [0] Got CQE with error (comm=0x1 (recv), qp_num=7)\n"
		"gpu1:1:2 [0] Got completion from peer 192.0.2.1<5> with status=12 vendor err 129 hca mlx5_1\n");
	add_text_seed(
		"[1.5] [gpu4:4 :0] on mlx5_0:1/IB (synd 0x15 vend 0x81)\n"
		"[gpu4:4 :0] RC QP 0x1f wqe[3]: SEND [rqpn 0x2a dlid=5 dgid=::ffff:192.0.2.1]\n");
	add_text_seed(
		"1: mlx5: gpu6: got completion with error:\n1: 00000000 00008813 080361b3 1ea142d3\n");
	add_text_seed("Jan  9 10:46:33 n app[7]: mlx5_1/1: QP 5 error: local length error (0x3b)\n"
		      "NET/IB : a:1 async event : port error\nvend_err 8a remote access error\n"
		      "completed with error. RC: 5. Error: 6\nCQ Processed Req with status 0xa\n");
	add_text_seed("Jan 9 10:46:33 n kernel: infiniband mlx5_3: dump_cqe:2: WC error: 1\n"
		      "cqe_dump: 00000030: 00 00 00 00 00 00 d7 01 00 00 01 02 00 07 11 e2\n");
	add_text_seed(
		"Call to ibv_modify_qp failed with error No such device, on dev a:1, remote GID ::1\r"
		"for CQE failed with status WR flushed (5)\n");
	add_text_seed(
		"{\"log\":\"[1772438401.5] [n:1:0] a.c:1 UCX  DIAG  [cep 1.2.3.4:5->::1] RDMA_CM_EVENT_REJECTED, "
		"event status x (8)\\n\",\"time\":\"2026-03-02T08:00:01+01:00\"}\n"
		"{\"data\":{\"result\":[{\"values\":[[\"17\",\"Couldn't create CQ\"]]}]}}\n"
		"{\"MESSAGE\":[102,97],\"_HOSTNAME\":\"n\",\"_PID\":\"7\",\"__REALTIME_TIMESTAMP\":\"1\"}\n");
	add_text_seed(
		"[Mon Mar  2 08:00:01 2026] mlx5_core 0000:3b:00.1: f:1:(pid 7): CREATE_QP(0x500) failed, "
		"status limits exceeded(0x8), syndrome (0xab), err(-12)\n[ 1.5] ice 0000:3b:00.1 eth0: NIC Link is Down\n"
		"E0302 08:00:01.1 7 rdma_a.cpp:1] Failed to create QP: peer_nic: a:1@mlx5_0 remote_gid 0x0:0x1ffff0000\n"
		"LNet: 7:0:(o2iblnd.c:1:f()) 1.2.3.4@o2ib: REJECTED 28\nNET/IB : a:1 async event : GID table change\n");
	add_text_seed(
		"--------------------------------------------------------------------------\n"
		"Open MPI failed an OFI Libfabric library call (fi_domain).\n  Local host: n\n"
		"--------------------------------------------------------------------------\n"
		"process rank 0 with PID 1 on node n exited on signal 9\n");
}

void fuzz(const uint8_t *bytes, size_t length)
{
	const struct format *format = formats[length % 3];
	const char *words[] = { "explain", "-d", "--format", format->name };
	struct session session;

	REQUIRE(!session_open(&session, nullptr, nullptr));
	REQUIRE(invocation_run(&session, nullptr, words, ARRAY_SIZE(words)) != STATUS_USAGE);
	check_output(format);
	session_close(&session);
}
