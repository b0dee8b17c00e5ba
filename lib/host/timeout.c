// SPDX-License-Identifier: MIT
#include "host/timeout.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/exhaustion.h"
#include "base/number.h"
#include "host/netns.h"

#define FILE_SIZE_DEFAULT 8192

struct io_target io_target_printf(const char *format, ...)
{
	struct io_target target;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(target.text, sizeof(target.text), format, arguments);
	va_end(arguments);
	return target;
}

struct io_target io_target_from_device(const char *name)
{
	return io_target_printf(IO_TARGET_DEVICE "%s", name);
}

struct io_target io_target_from_pid(uint32_t pid)
{
	return io_target_printf(IO_TARGET_PROCESS "%u", pid);
}

struct failure {
	struct timed_out public;
	struct failure *next;
	bool pending;		      /* A read has failed since the last report. */
	diag_handler_fn *reported_to; /* The last handler, which gets no repetition. */
	void *reported_to_data;
	struct saved_error error;
};

/* Between snapshots there is no worker, unless one is stuck. */
struct snapshot_state {
	struct io_worker *worker;
	struct failure *failures;
};

static void release_snapshot_state(void *data)
{
	struct snapshot_state *state = data;

	io_worker_free(state->worker);
	for (struct failure *failure = state->failures, *next; failure; failure = next) {
		next = failure->next;
		free(failure);
	}
}

static const struct cache_kind snapshot_state_kind = { sizeof(struct snapshot_state),
						       release_snapshot_state };

/* The link to the target's failure, or else the end of the list. */
static struct failure **find_failure(struct snapshot_state *state, const struct io_target *target)
{
	struct failure **link = &state->failures;

	while (*link && strcmp((*link)->public.target.text, target->text) != 0)
		link = &(*link)->next;
	return link;
}

bool host_is_timeout(const struct host *host, int err)
{
	return err == -ETIME && host->diag->cause.kind == ERROR_TIMEOUT;
}

static struct failure *new_failure(const struct io_target *target, const struct error_cause *cause)
{
	struct failure *failure = calloc(1, sizeof(*failure));
	uint64_t pid;

	if (!failure)
		return nullptr;
	failure->public.target = *target;
	failure->error.cause = *cause;
	failure->public.message =
		error_cause_format(cause, -ETIME, failure->error.message, DIAG_LENGTH);
	if (!strncmp(target->text, IO_TARGET_DEVICE, strlen(IO_TARGET_DEVICE)))
		failure->public.device = failure->public.target.text + strlen(IO_TARGET_DEVICE);
	if (!strncmp(target->text, IO_TARGET_PROCESS, strlen(IO_TARGET_PROCESS)) &&
	    !number_parse(target->text + strlen(IO_TARGET_PROCESS), UINT32_MAX, &pid))
		failure->public.pid = (uint32_t)pid;
	return failure;
}

void timed_out_add(struct host *host)
{
	const struct error_cause cause = host->diag->cause;
	struct io_target target = io_target_printf("%s", cause.subject);
	struct snapshot_state *state = snapshot_get_cache(host, &snapshot_state_kind);
	struct failure **link = state ? find_failure(state, &target) : nullptr;

	if (link && !*link)
		*link = new_failure(&target, &cause);
	if (link && *link)
		(*link)->pending = true;
	else
		host_fail_no_memory(host);
}

static struct failure *get_first_failure(struct host *host)
{
	struct snapshot_state *state = snapshot_get_cache(host, &snapshot_state_kind);

	return state ? state->failures : nullptr;
}

const struct timed_out *timed_out_next(struct host *host, const struct timed_out *previous)
{
	struct failure *failure =
		previous ? ((const struct failure *)previous)->next : get_first_failure(host);

	return failure ? &failure->public : nullptr;
}

void timed_out_report(struct host *host, int err)
{
	struct diag *diag = host->diag;

	for (struct failure *failure = get_first_failure(host); failure; failure = failure->next) {
		if (!failure->pending)
			continue;
		failure->pending = false;
		if (host_is_timeout(host, err) &&
		    !strcmp(diag->cause.subject, failure->error.cause.subject))
			continue;
		if (failure->reported_to == diag->handler &&
		    failure->reported_to_data == diag->handler_data) {
			diag->missing++;
			continue;
		}
		failure->reported_to = diag->handler;
		failure->reported_to_data = diag->handler_data;
		diag_report_cause(diag, DIAG_INCOMPLETE, &failure->error.cause, "%s",
				  failure->error.message);
	}
}

struct stuck_worker {
	struct io_target target;
	struct io_worker *worker;
};

/* State that outlives snapshots. */
struct history {
	struct buf stuck; /* struct stuck_worker, at most one for each target. */
	bool warned;	  /* The warning that no worker can start was given. */
};

static void release_history(void *state)
{
	struct history *history = state;

	for (size_t i = 0; i < BUF_COUNT(&history->stuck, struct stuck_worker); i++)
		io_worker_free(BUF_ITEMS(&history->stuck, struct stuck_worker)[i].worker);
	buf_free(&history->stuck);
}

static const struct cache_kind history_kind = { sizeof(struct history), release_history };

/* Frees the workers whose call has returned. */
static bool is_stuck(struct history *history, const struct io_target *target)
{
	struct stuck_worker *stuck = BUF_ITEMS(&history->stuck, struct stuck_worker);
	size_t count = 0;
	bool found = false;

	for (size_t i = 0; i < BUF_COUNT(&history->stuck, struct stuck_worker); i++) {
		if (!io_worker_is_stuck(stuck[i].worker)) {
			io_worker_free(stuck[i].worker);
			continue;
		}
		found |= !strcmp(stuck[i].target.text, target->text);
		stuck[count++] = stuck[i];
	}
	history->stuck.length = count * sizeof(*stuck);
	return found;
}

static int fail_timed_out(struct host *host, const struct io_target *target)
{
	struct diag *diag = host->diag;

	error_cause_set(&diag->cause, ERROR_TIMEOUT, target->text);
	diag->cause.timeout = host->io_timeout;
	error_cause_format(&diag->cause, -ETIME, diag->error, sizeof(diag->error));
	diag->usage = false;
	timed_out_add(host);
	return -ETIME;
}

static ssize_t set_errno_message(struct host *host, ssize_t result)
{
	return result < 0 ? host_fail_errno(host, exhaustion_record((int)result)) : result;
}

int timeout_check(struct host *host, struct io_target target)
{
	struct snapshot_state *state = snapshot_get_cache(host, &snapshot_state_kind);
	struct history *history = cache_get(&host->persistent, &history_kind);

	if (!state || !history || !buf_reserve(&history->stuck, sizeof(struct stuck_worker)))
		return host_fail_no_memory(host);
	if (host->io_timeout && (is_stuck(history, &target) || *find_failure(state, &target)))
		return fail_timed_out(host, &target);
	return 0;
}

ssize_t timed_call(struct host *host, struct io_target target, const struct blocking_call *call)
{
	struct snapshot_state *state = snapshot_get_cache(host, &snapshot_state_kind);
	struct history *history = cache_get(&host->persistent, &history_kind);
	ssize_t result;
	int err = state && history ? timeout_check(host, target) : host_fail_no_memory(host);

	if (err || !state || !history)
		return err;
	if (!host->io_timeout)
		return set_errno_message(host, call->run(call));

	err = state->worker ? 0 : io_worker_start(&state->worker);
	if (!err)
		err = io_worker_call(state->worker, call, host->io_timeout, &result);
	if (!err)
		return set_errno_message(host, result);
	if (err == -ETIME)
		buf_add(&history->stuck, &(struct stuck_worker){ target, state->worker },
			sizeof(struct stuck_worker));
	else
		io_worker_free(state->worker);
	state->worker = nullptr;
	if (err == -ETIME)
		return fail_timed_out(host, &target);
	if (err == -EMFILE || err == -ENFILE || err == -ENOMEM)
		return set_errno_message(host, err);
	if (err != -ECHILD && err != -ENOTSUP)
		return host_set_fatal(host, diag_fail(host->diag, err,
						      "the I/O worker process failed: %s",
						      strerror(-err)));
	if (err == -ECHILD && !history->warned)
		diag_report(host->diag, DIAG_WARNING,
			    "cannot start the I/O worker process, so reads have no timeout");
	history->warned = true;
	return set_errno_message(host, call->run(call));
}

static ssize_t read_file(const struct blocking_call *call)
{
	int fd = openat(call->fd, call->in, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	ssize_t length = 1;
	size_t filled = 0;

	if (fd < 0)
		return -errno;
	while (length > 0 && filled < call->out_size) {
		length = TEMP_FAILURE_RETRY(
			read(fd, (char *)call->out + filled, call->out_size - filled));
		filled += length > 0 ? (size_t)length : 0;
		blocking_report_progress(call);
	}
	length = length < 0 ? -errno : (ssize_t)filled;
	close(fd);
	return length;
}

/* A file that fills the buffer is reread. A sysfs file, which may cost a command, always fits. */
int timed_read_file(struct host *host, struct io_target target, const char *path, size_t limit,
		    struct buf *out)
{
	int directory, err = netns_resolve(host, &path, &directory);

	out->length = 0;
	if (err)
		return err;
	for (size_t size = FILE_SIZE_DEFAULT;; size *= 8) {
		struct blocking_call call = {
			read_file, directory, path, strlen(path) + 1, buf_reserve(out, size), size
		};
		ssize_t length =
			call.out ? timed_call(host, target, &call) : host_fail_no_memory(host);

		if (length < 0)
			return (int)length;
		if ((size_t)length > limit)
			return host_fail_errno(host, -EFBIG);
		if ((size_t)length < size) {
			out->length = (size_t)length;
			return 0;
		}
	}
}

ssize_t send_datagram(const struct blocking_call *call)
{
	for (int attempts = 0; send(call->fd, call->in, call->in_size, 0) < 0;)
		if (errno != EINTR || ++attempts == INTERRUPTIONS_MAX)
			return -errno;
	return 0;
}

int timed_send(struct host *host, struct io_target target, int fd, const void *bytes, size_t length)
{
	return (int)timed_call(host, target,
			       &(struct blocking_call){ send_datagram, fd, bytes, length });
}

ssize_t receive_datagram(const struct blocking_call *call)
{
	ssize_t length;

	for (int attempts = 0; (length = recv(call->fd, call->out, call->out_size, MSG_TRUNC)) < 0;)
		if (errno != EINTR || ++attempts == INTERRUPTIONS_MAX)
			return -errno;
	return (size_t)length > call->out_size ? -ENOSPC : length;
}

ssize_t timed_receive(struct host *host, struct io_target target, int fd, void *buffer, size_t size)
{
	return timed_call(
		host, target,
		&(struct blocking_call){ receive_datagram, fd, .out = buffer, .out_size = size });
}
