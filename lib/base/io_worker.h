/* SPDX-License-Identifier: MIT */
/*
 * An I/O worker is a process that makes blocking system calls, and can be abandoned. A call
 * that waits inside a driver does not end on SIGKILL. In a thread of ours it would keep this
 * process from exiting and its pipes from closing, whereas a worker holds none of our descriptors.
 */
#ifndef BASE_IO_WORKER_H
#define BASE_IO_WORKER_H

#include <stdint.h>
#include <sys/types.h>

struct io_worker;
struct blocking_call;

/*
 * Runs in the worker, on copies of the call's descriptor and buffers. Returns how many bytes of
 * @call->out it filled, or a negative errno. It may be killed, or outlive its caller. So it takes
 * no lock, allocates nothing, closes what it opens, and follows no pointer in @call->in except to
 * constant tables.
 */
typedef ssize_t blocking_fn(const struct blocking_call *call);

struct blocking_call {
	blocking_fn *run;
	int fd; /* A descriptor that @run needs, or -1. */
	const void *in;
	size_t in_size;
	void *out;
	size_t out_size;
	struct io_worker *worker; /* Leave it NULL. */
};

/* A function that makes many system calls calls this after each, to restart the timeout. */
void blocking_report_progress(const struct blocking_call *call);

/* Fails with -ENOTSUP under a debugging tool that cannot follow a worker. */
[[nodiscard]] int io_worker_start(struct io_worker **started);

/*
 * Returns 0 and gives the function's @result. After any failure the worker can only be
 * freed: -ETIME means that @timeout nanoseconds passed without progress, -ECHILD that the system
 * refused the process so that nothing was run, and -EPIPE that the process was killed.
 */
[[nodiscard]] int io_worker_call(struct io_worker *worker, const struct blocking_call *call,
				 uint64_t timeout, ssize_t *result);

/* After -ETIME: whether the call has still not returned. */
bool io_worker_is_stuck(const struct io_worker *worker);

/* Never waits for a stuck worker, which is cleaned up whenever its call returns. */
void io_worker_free(struct io_worker *worker);

/* Kills a child of fork(), and reaps it whenever it ends. */
void abandon_child(pid_t child);

/* For a new process, which must not keep our pipes open. It is async-signal-safe. */
void close_descriptors_from(int first);

#endif
