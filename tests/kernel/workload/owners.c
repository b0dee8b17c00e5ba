/* Threads that come and go, and a leak. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "workload.h"

static sem_t done;

/* Returns when the thread has posted that it is done. */
static pthread_t await_thread(void *(*run)(void *), void *data)
{
	pthread_t thread;

	sem_init(&done, 0, 0);
	errno = pthread_create(&thread, nullptr, run, data);
	if (errno)
		err(1, "pthread_create");
	sem_wait(&done);
	return thread;
}

static void *make_qp(void *stay)
{
	struct ibv_qp *qp = qp_create(IBV_QPT_RC, nullptr);

	pthread_setname_np(pthread_self(), "worker");
	qp_advance(qp, IBV_QPS_INIT, 0);
	printf("qp %u\nthread %d\n", qp->qp_num, gettid());
	sem_post(&done);
	while (*(bool *)stay)
		pause();
	return nullptr;
}

JOB(worker, "then=stay|end: a thread makes a QP, and the context and PD if there are none yet")
{
	static const char *const ends[] = { "end", "stay" };
	static bool stay[] = { false, true };
	int choice = arg_choice(args, "then", ends, COUNT(ends), 1);
	pthread_t thread = await_thread(make_qp, &stay[choice]);

	if (!stay[choice])
		pthread_join(thread, nullptr);
}

JOB(behead, "print 'ready' and end the first thread, leaving the others")
{
	puts("ready");
	fflush(stdout);
	pthread_exit(nullptr);
}

JOB(leak, "count=1 size=4096: print 'ready'; for each USR1 register MRs and print 'leaked TOTAL'")
{
	unsigned long count = arg_number(args, "count", 1), size = arg_number(args, "size", 4096);
	sigset_t signals;
	int signal;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, nullptr);
	get_pd();
	puts("ready");
	for (unsigned long total = 0; !fflush(stdout) && !sigwait(&signals, &signal);) {
		for (unsigned long i = 0; i < count; i++, total++)
			mr_create(size);
		printf("leaked %lu\n", total);
	}
}
