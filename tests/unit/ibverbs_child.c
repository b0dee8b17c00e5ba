// SPDX-License-Identifier: MIT
/* The child process that queries libibverbs, for callers with and without threads. */
#include "source/uverbs/ibverbs_child.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "host/timeout.h"

static const struct ibverbs_request request = { "no-such-device", 1, 1, .by_sysfs = true,
						.unique_name = "no-such-device" };
static struct diag diag;

static int run_query(uint64_t io_timeout, struct buf *text)
{
	struct host *host = host_new(&diag);
	int err;

	host->io_timeout = io_timeout;
	err = ibverbs_run_query(host, &request, text);
	host_free(host);
	return err;
}

static void *hang(void *unused)
{
	for (;;)
		pause();
	return nullptr;
}

static void hang_after_fork(void)
{
	hang(nullptr);
}

static void a_caller_with_threads_gets_the_same_result_and_needs_no_program(void)
{
	struct buf without = {}, with = {};
	pthread_t thread;

	setenv("PATH", "/nonexistent", 1);
	CHECK_INT(run_query(0, &without), 0);
	CHECK(!strncmp(buf_get_string(&without), "state ", 6));
	CHECK(!strstr(buf_get_string(&without), "state failed"));
	CHECK_INT(pthread_create(&thread, nullptr, hang, nullptr), 0);
	CHECK_INT(run_query(120 * SECOND, &with), 0);
	CHECK_STR(buf_get_string(&with), buf_get_string(&without));
	CHECK(waitpid(-1, nullptr, WNOHANG | __WALL) < 0 && errno == ECHILD);
	buf_free(&without);
	buf_free(&with);
}

/* The child of every fork() hangs, as it would on another thread's lock. */
static void a_child_that_hangs_is_killed_and_reaped_and_no_device_is_blamed(void)
{
	struct buf text = {};
	siginfo_t child;

	CHECK_INT(pthread_atfork(nullptr, nullptr, hang_after_fork), 0);
	CHECK_INT(run_query(50 * MILLISECOND, &text), -ETIME);
	CHECK_STR(diag.error, "libibverbs timed out after 0.05 seconds");
	while (!waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL))
		usleep(1000);
}

int main(void)
{
	RUN(a_caller_with_threads_gets_the_same_result_and_needs_no_program);
	RUN_NATIVELY(a_child_that_hangs_is_killed_and_reaped_and_no_device_is_blamed);
}
