/* QPs to run Query QP on, and the ways in which processes share their descriptors. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "workload.h"

static pthread_t in_background(void *(*run)(void *), void *data)
{
	pthread_t thread;

	errno = pthread_create(&thread, nullptr, run, data);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

static void *write_for_ever(void *data)
{
	for (struct ibv_qp **qps = data, **qp = qps;; qp = qp[1] ? qp + 1 : qps) {
		struct ibv_send_wr write = { .opcode = IBV_WR_RDMA_WRITE,
					     .send_flags = IBV_SEND_SIGNALED };
		struct ibv_send_wr *bad;
		struct ibv_wc done;

		if (ibv_post_send(*qp, &write, &bad))
			errx(1, "cannot post to QP %u", (*qp)->qp_num);
		while (!ibv_poll_cq((*qp)->send_cq, 1, &done))
			usleep(100);
		if (done.status)
			errx(1, "a write failed: %s", ibv_wc_status_str(done.status));
	}
}

JOB(writers, "pairs=50: RC QPs that write to each other for ever; prints 'writer LQPN HANDLE'")
{
	unsigned long count = 2 * arg_number(args, "pairs", 50);
	struct ibv_qp **qps = (struct ibv_qp **)MUST(calloc(count + 1, sizeof(struct ibv_qp *)));

	for (unsigned long i = 0; i < count; i++)
		qps[i] = qp_create(IBV_QPT_RC, nullptr);
	for (unsigned long i = 0; i < count; i++) {
		struct ibv_qp_attr attr = {
			.port_num = 1,
			.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
			.path_mtu = IBV_MTU_1024,
			.dest_qp_num = MUST(qps[i ^ 1])->qp_num,
			.timeout = 20,
			.retry_cnt = 7,
			.ah_attr = path_to_itself(get_context()),
		};

		qp_modify(qps[i], RC, &attr, IBV_QPS_RTS, 0);
		printf("writer %u %u\n", qps[i]->qp_num, qps[i]->handle);
	}
	in_background(write_for_ever, (void *)qps);
}

static volatile sig_atomic_t stop_requested;

static void request_stop(int signal)
{
	stop_requested = signal;
}

static void *come_and_go(void *data)
{
	while (!stop_requested) {
		struct ibv_qp *qp = qp_create(IBV_QPT_RC, nullptr);

		qp_advance(qp, IBV_QPS_RTS, qp->qp_num);
		usleep(1000);
		while (ibv_destroy_qp(qp) == EBUSY)
			;
	}
	puts("stopped");
	fflush(stdout);
	return data;
}

JOB(passing, "until USR1, make an RC QP that is connected to itself, and destroy it")
{
	signal(SIGUSR1, request_stop);
	get_pd();
	get_cq();
	in_background(come_and_go, nullptr);
}

static void *connect_one(void *data)
{
	struct ibv_qp *qp = qp_create(IBV_QPT_RC, nullptr);

	qp_advance(qp, IBV_QPS_RTS, qp->qp_num);
	printf("qp %u\n", qp->qp_num);
	return data;
}

JOB(bygone, "an RC QP, connected to itself, that is made by a thread which then ends")
{
	get_pd();
	get_cq();
	pthread_join(in_background(connect_one, nullptr), nullptr);
}

JOB(share, "duplicate the context's descriptor, and fork; prints 'child PID'")
{
	pid_t child = dup(get_context()->cmd_fd) < 0 ? -1 : fork();

	if (child < 0)
		err(1, "share");
	if (!child)
		for (;;)
			pause();
	printf("child %d\n", child);
}

JOB(contextless, "open the context's device node once more, and make no context")
{
	char path[IBV_SYSFS_PATH_MAX];

	snprintf(path, sizeof(path), "/dev/infiniband/%s", get_context()->device->dev_name);
	if (open(path, O_RDWR) < 0)
		err(1, "%s", path);
}
