/* Connects and destroys QPs repeatedly, and counts the calls that fail with EBUSY. */
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

struct cycle {
	bool devx;
	unsigned long count, quiet_ms;
	atomic_ulong destroy_count, modify_count, failure_count;
	sigset_t signals;
	struct cycled_qp {
		struct ibv_qp *verbs;
		struct devx_object devx;
	} qps[];
};

/* Returns whether the call has to be repeated. */
static bool count_failure(struct cycle *cycle, int error)
{
	if (error && error != EBUSY)
		errx(1, "a destroy or a modify failed: %s", strerror(error));
	cycle->failure_count += error == EBUSY;
	if (error)
		usleep(10000);
	return error;
}

static void connect_qp(struct cycle *cycle, struct cycled_qp *qp)
{
	cycle->modify_count += 3;
	if (!cycle->devx) {
		qp->verbs = qp_create(IBV_QPT_RC, nullptr);
		qp_advance(qp->verbs, IBV_QPS_RTS, qp->verbs->qp_num);
		return;
	}
	qp->devx = devx_create_qp(RC);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		while (count_failure(cycle, devx_modify_qp(qp->devx, state, qp->devx.number)))
			continue;
}

static void destroy_qp(struct cycle *cycle, struct cycled_qp *qp)
{
	while (count_failure(cycle, cycle->devx ? mlx5dv_devx_obj_destroy(qp->devx.object) :
						  ibv_destroy_qp(qp->verbs)))
		continue;
	cycle->destroy_count++;
}

/* The order of destruction alternates between oldest first and newest first. */
static void *run_rounds(void *data)
{
	struct cycle *cycle = data;

	for (bool reversed = false;; reversed = !reversed) {
		for (unsigned long i = 0; i < cycle->count; i++)
			connect_qp(cycle, &cycle->qps[i]);
		usleep(cycle->quiet_ms * 1000);
		for (unsigned long i = 0; i < cycle->count; i++)
			destroy_qp(cycle, &cycle->qps[reversed ? cycle->count - 1 - i : i]);
	}
	return nullptr;
}

static void *report_counts(void *data)
{
	struct cycle *cycle = data;

	for (int signal; !sigwait(&cycle->signals, &signal); fflush(stdout))
		printf("destroys %lu modifies %lu failures %lu\n",
		       (unsigned long)cycle->destroy_count, (unsigned long)cycle->modify_count,
		       (unsigned long)cycle->failure_count);
	return nullptr;
}

JOB(cycle,
    "kind=verbs|devx count=32 quiet=0: holds count QPs for quiet ms, repeatedly; USR1 prints "
    "the counts")
{
	static const char *const kinds[] = { "verbs", "devx" };
	unsigned long count = arg_number(args, "count", 32);
	struct cycle *cycle = MUST(calloc(1, sizeof(*cycle) + count * sizeof(*cycle->qps)));
	pthread_t thread;

	cycle->devx = arg_choice(args, "kind", kinds, COUNT(kinds), 0);
	cycle->count = count;
	cycle->quiet_ms = arg_number(args, "quiet", 0);
	get_cq();
	get_pd();
	sigemptyset(&cycle->signals);
	sigaddset(&cycle->signals, SIGUSR1);
	if (pthread_sigmask(SIG_BLOCK, &cycle->signals, nullptr) ||
	    pthread_create(&thread, nullptr, report_counts, cycle) ||
	    pthread_create(&thread, nullptr, run_rounds, cycle))
		errx(1, "cannot start a thread");
}
