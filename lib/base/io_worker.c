// SPDX-License-Identifier: MIT
/*
 * The worker shares our memory but not our descriptors. Unlike fork(), that costs the same in a
 * process of any size, and leaves alone the memory that an RDMA application has registered.
 *
 * Each worker has a thread, its reaper, which starts it and waits for its end. The worker borrows
 * the reaper's stack and thread-local storage, so it has an errno of its own. It sends no SIGCHLD,
 * and a plain wait() does not see it.
 */
#include "base/io_worker.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/clock.h"

constexpr int WORKER_STACK = 256 << 10;
constexpr int REAPER_STACK = 1 << 20;
constexpr int WAIT_STEP_MILLISECONDS = 50;
#define WORKER_CHANNEL 0 /* In the worker, the descriptor of its end of the channel. */

/* ThreadSanitizer cannot follow clone(CLONE_VM), so it checks the same protocol between threads. */
#ifdef __SANITIZE_THREAD__
#define WORKER_IS_THREAD true
#else
#define WORKER_IS_THREAD false
#endif

struct io_worker {
	int channel,
		worker_channel; /* A byte on it starts a call, and a byte back ends the call. */
	pthread_t reaper;
	_Atomic pid_t pid; /* While the process exists. */
	atomic_bool clone_failed, ended;
	atomic_int reference_count; /* The owner and the reaper. */
	bool abandoned;

	struct blocking_call call;
	struct buf in, out;
	ssize_t result;
	atomic_uint progress;
};

union descriptor_message {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

void blocking_report_progress(const struct blocking_call *call)
{
	if (call->worker)
		atomic_fetch_add_explicit(&call->worker->progress, 1, memory_order_relaxed);
}

void close_descriptors_from(int first)
{
	alignas(struct dirent64) char entries[1024];
	long length;
	int directory;

	if (!close_range((unsigned int)first, ~0U, 0))
		return;
	/* Before Linux 5.9. Closing one first frees a descriptor for the directory. */
	close(first);
	directory = open("/proc/self/fd", O_RDONLY | O_DIRECTORY);
	for (int fd = first; directory < 0 && fd < FD_SETSIZE; fd++)
		close(fd);
	while ((length = syscall(SYS_getdents64, directory, entries, sizeof(entries))) > 0)
		for (long at = 0; at < length;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			long fd = strtol(entry->d_name, nullptr, 10);

			if (fd >= first && fd != directory)
				close((int)fd);
			at += entry->d_reclen;
		}
	close(directory);
}

/* Returns false once the owner has closed the channel. */
static bool receive_call(int channel, int *fd)
{
	union descriptor_message control;
	char byte;
	struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	*fd = -1;
	if (TEMP_FAILURE_RETRY(recvmsg(channel, &message, 0)) != 1)
		return false;
	if (CMSG_FIRSTHDR(&message))
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return true;
}

static void serve_calls(struct io_worker *worker, int channel)
{
	int fd;

	while (receive_call(channel, &fd)) {
		worker->call.fd = fd;
		worker->result = worker->call.run(&worker->call);
		if (fd >= 0)
			close(fd);
		if (write(channel, "", 1) != 1)
			break;
	}
}

static int run_worker_process(void *argument)
{
	struct io_worker *worker = argument;

	prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
	prctl(PR_SET_NAME, "rdmatool-reader");
	/* Stopping our job must not stop a call halfway, while it holds what it has opened. */
	setpgid(0, 0);
	/* A stuck worker must not keep a file system busy either. */
	if (dup2(worker->worker_channel, WORKER_CHANNEL) < 0 || chdir("/"))
		return 1;
	close_descriptors_from(WORKER_CHANNEL + 1);
	serve_calls(worker, WORKER_CHANNEL);
	return 0;
}

static void drop_reference(struct io_worker *worker)
{
	if (atomic_fetch_sub(&worker->reference_count, 1) > 1)
		return;
	buf_free(&worker->in);
	buf_free(&worker->out);
	free(worker);
}

/* While the worker lives, this makes only bare system calls, which use no thread-local storage. */
static void spawn_and_reap(struct io_worker *worker)
{
	/* -ftrivial-auto-var-init would fault in every page of this array. */
	[[gnu::uninitialized]] alignas(16) char stack[WORKER_STACK];
	pid_t pid = clone(run_worker_process, stack + sizeof(stack), CLONE_VM, worker);

	worker->clone_failed = pid < 0;
	worker->pid = pid < 0 ? 0 : pid;
	syscall(SYS_close, worker->worker_channel);
	while (pid > 0 && syscall(SYS_wait4, pid, nullptr, __WCLONE, nullptr) < 0 && errno == EINTR)
		;
	worker->pid = 0;
}

static void *run_reaper(void *argument)
{
	struct io_worker *worker = argument;

	if (WORKER_IS_THREAD) {
		serve_calls(worker, worker->worker_channel);
		close(worker->worker_channel);
	} else {
		spawn_and_reap(worker);
	}
	worker->ended = true;
	drop_reference(worker);
	return nullptr;
}

/* Valgrind and ThreadSanitizer abort a program whose memory another process shares. */
static bool is_instrumented(void)
{
	extern void thread_sanitizer(void) __asm__("__tsan_init") __attribute__((weak));
	const char *preloaded = getenv("LD_PRELOAD");

	return thread_sanitizer || (preloaded && strstr(preloaded, "/vgpreload_"));
}

/* Our threads and workers block all signals, so none of the program's handlers runs in them. */
static int start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	sigset_t all, saved_mask;
	int code;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, REAPER_STACK);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved_mask);
	code = pthread_create(thread, &attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
	pthread_attr_destroy(&attributes);
	return code ? -ECHILD : 0;
}

int io_worker_start(struct io_worker **started)
{
	struct io_worker *worker;
	int sockets[2], err;

	if (!WORKER_IS_THREAD && is_instrumented())
		return -ENOTSUP;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return -errno;
	worker = malloc(sizeof(*worker));
	if (worker)
		*worker = (struct io_worker){ .channel = sockets[0],
					      .worker_channel = sockets[1],
					      .reference_count = 2 };
	err = worker ? start_thread(&worker->reaper, run_reaper, worker) : -ENOMEM;
	if (err) {
		close(sockets[0]);
		close(sockets[1]);
		free(worker);
		return err;
	}
	*started = worker;
	return 0;
}

static int send_call(const struct io_worker *worker, int fd)
{
	union descriptor_message control = { .bytes = {} };
	char byte = 0;
	struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 }, .msg_iovlen = 1 };

	if (fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	return TEMP_FAILURE_RETRY(sendmsg(worker->channel, &message, MSG_NOSIGNAL)) < 0 ? -errno :
											  0;
}

/* A step counts for no more than its length, so time that we spend stopped is not the worker's. */
static int wait_for_result(struct io_worker *worker, uint64_t timeout)
{
	const uint64_t step = WAIT_STEP_MILLISECONDS * MILLISECOND;
	struct pollfd channel = { worker->channel, POLLIN };
	unsigned int last_progress = worker->progress;
	uint64_t waited = 0;
	char byte;

	while (waited < timeout) {
		uint64_t start = clock_get_monotonic(), elapsed;

		if (poll(&channel, 1, WAIT_STEP_MILLISECONDS) > 0)
			return read(worker->channel, &byte, 1) == 1 ? 0 : -EPIPE;
		elapsed = clock_get_monotonic() - start;
		waited = last_progress != worker->progress ?
				 0 :
				 waited + (elapsed < step ? elapsed : step);
		last_progress = worker->progress;
	}
	return -ETIME;
}

static void close_channel(struct io_worker *worker)
{
	/* A fork of this process may hold a copy of the descriptor. */
	shutdown(worker->channel, SHUT_RDWR);
	close(worker->channel);
}

int io_worker_call(struct io_worker *worker, const struct blocking_call *call, uint64_t timeout,
		   ssize_t *result)
{
	int err;

	worker->in.length = 0;
	buf_add(&worker->in, call->in, call->in_size);
	if (worker->in.failed || !buf_reserve(&worker->out, call->out_size))
		return -ENOMEM;
	worker->call = *call;
	worker->call.in = worker->in.data;
	worker->call.out = worker->out.data;
	worker->call.worker = worker;
	err = send_call(worker, call->fd);
	if (!err)
		err = wait_for_result(worker, timeout);
	if (err == -ETIME) {
		worker->abandoned = true;
		close_channel(worker);
	}
	if (err)
		return worker->clone_failed ? -ECHILD : err;
	*result = worker->result;
	if (*result > 0)
		memcpy(call->out, worker->out.data, (size_t)*result);
	return 0;
}

bool io_worker_is_stuck(const struct io_worker *worker)
{
	return !worker->ended;
}

void io_worker_free(struct io_worker *worker)
{
	pid_t pid;

	if (!worker)
		return;
	pid = worker->pid;
	if (!worker->abandoned)
		close_channel(worker);
	else if (pid)
		kill(pid, SIGKILL);
	if (worker->abandoned && !worker->ended)
		pthread_detach(worker->reaper);
	else
		pthread_join(worker->reaper, nullptr);
	drop_reference(worker);
}

static void *reap_child(void *child)
{
	TEMP_FAILURE_RETRY(waitpid((pid_t)(intptr_t)child, nullptr, 0));
	return nullptr;
}

void abandon_child(pid_t child)
{
	pthread_t thread;

	kill(child, SIGKILL);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (!start_thread(&thread, reap_child, (void *)(intptr_t)child))
		pthread_detach(thread);
}
