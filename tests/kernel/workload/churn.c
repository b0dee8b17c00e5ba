/* Objects that are destroyed on a signal. Start them before those that stay, for lower ids. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "workload.h"

enum kind {
	MR,
	QP,
	PD
};

struct churn {
	enum kind kind;
	unsigned long count, pause;
	sigset_t signals;
	void *objects[];
};

static void *create(enum kind kind)
{
	struct ibv_qp *qp;

	if (kind == MR)
		return mr_create(4096);
	if (kind == PD)
		return MUST(ibv_alloc_pd(get_context()));
	qp = qp_create(IBV_QPT_RC, nullptr);
	qp_advance(qp, IBV_QPS_INIT, 0);
	return qp;
}

static void destroy(enum kind kind, void *object)
{
	if (kind == MR ? ibv_dereg_mr(object) :
	    kind == PD ? ibv_dealloc_pd(object) :
			 ibv_destroy_qp(object))
		errx(1, "cannot destroy an object");
}

static void *await_signal(void *data)
{
	struct churn *churn = data;
	int signal;

	sigwait(&churn->signals, &signal);
	if (signal == SIGUSR1) {
		for (unsigned long i = 0; i < churn->count; i++)
			destroy(churn->kind, churn->objects[i]);
		puts("destroyed");
		fflush(stdout);
		return nullptr;
	}
	for (unsigned long i = 0;; i = (i + 1) % churn->count) {
		destroy(churn->kind, churn->objects[i]);
		churn->objects[i] = create(churn->kind);
		usleep(churn->pause * 1000);
	}
}

JOB(churn, "kind=mr|qp|pd count=1 pause=20: USR1 destroys all, USR2 replaces one every pause ms")
{
	static const char *const kinds[] = { [MR] = "mr", [QP] = "qp", [PD] = "pd" };
	unsigned long count = arg_number(args, "count", 1);
	struct churn *churn = MUST(calloc(1, sizeof(*churn) + count * sizeof(void *)));
	pthread_t thread;

	if (!count)
		errx(2, "churn needs a count above 0");
	churn->kind = arg_choice(args, "kind", kinds, COUNT(kinds), MR);
	churn->pause = arg_number(args, "pause", 20);
	for (; churn->count < count; churn->count++)
		churn->objects[churn->count] = create(churn->kind);
	sigemptyset(&churn->signals);
	sigaddset(&churn->signals, SIGUSR1);
	sigaddset(&churn->signals, SIGUSR2);
	if (pthread_sigmask(SIG_BLOCK, &churn->signals, nullptr) ||
	    pthread_create(&thread, nullptr, await_signal, churn))
		errx(1, "cannot start a thread");
}
