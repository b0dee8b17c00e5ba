/* SPDX-License-Identifier: MIT */
/*
 * A blocked device or process delays a command by one timeout, and does not affect other output.
 *
 * Every system call that can wait for a driver, a lock or another process goes through here, with
 * a *target* that says what it waits for. When the timeout expires, the call fails with -ETIME and
 * an ERROR_TIMEOUT whose subject is the target. Further calls with that target fail at once, for
 * the rest of the snapshot and then until the stuck call has returned.
 *
 * A producer returns that error with its cause. Callers need not report it: the listing ends with
 * a diagnostic for each target that timed out.
 */
#ifndef HOST_TIMEOUT_H
#define HOST_TIMEOUT_H

#include "base/clock.h"
#include "base/io_worker.h"
#include "host/host.h"

#define IO_TIMEOUT_DEFAULT (10 * SECOND)

/* How often a call is repeated that a signal interrupts. */
#define INTERRUPTIONS_MAX 100

#define IO_TARGET_DEVICE "device "
#define IO_TARGET_PROCESS "process "

struct io_target {
	char text[128];
};

struct io_target io_target_from_device(const char *name);
struct io_target io_target_from_pid(uint32_t pid);
/* Any other target, such as "netdev eth0". Redaction needs a pattern for it in redact/redact.c. */
struct io_target io_target_printf(const char *format, ...) PRINTF(1, 2);

/* Returns what the call's function returns. Any failure leaves its message in the host's diag. */
ssize_t timed_call(struct host *host, struct io_target target, const struct blocking_call *call);

/* Fails as timed_call() would at once, if the target is known to be stuck. */
int timeout_check(struct host *host, struct io_target target);

/* Replaces the content of @out with a file. host_read() calls this for the files that need it. */
int timed_read_file(struct host *host, struct io_target target, const char *path, size_t limit,
		    struct buf *out);

/* For netlink of any family, where the kernel does its work within both of these calls. */
int timed_send(struct host *host, struct io_target target, int fd, const void *bytes,
	       size_t length);
ssize_t timed_receive(struct host *host, struct io_target target, int fd, void *buffer,
		      size_t size);

/* The calls of those two. A reply that is already queued needs no worker. */
blocking_fn send_datagram, receive_datagram;

/* Whether @err and the host's current error are such a timeout, and not a driver's ETIME. */
bool host_is_timeout(const struct host *host, int err);

/* A target that has failed a read in this snapshot, live or in a replay. */
struct timed_out {
	struct io_target target;
	const char *device; /* Its unique name, if the target is a device. */
	uint32_t pid;	    /* Unless 0, the target is this process. */
	const char *message;
};

/* The one after @previous, or the first if that is NULL, or NULL at the end. */
const struct timed_out *timed_out_next(struct host *host, const struct timed_out *previous);

/* Records the current error, for which host_is_timeout() holds. */
void timed_out_add(struct host *host);

/* Reports each target that has failed a read since the last call, except the target of @err. */
void timed_out_report(struct host *host, int err);

#endif
