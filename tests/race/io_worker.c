// SPDX-License-Identifier: MIT
/* The I/O worker's protocol under ThreadSanitizer, whose report of a race fails the program. */
#include "base/io_worker.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../unit/check.h"
#include "base/clock.h"

constexpr uint64_t SHORT_TIMEOUT = 50 * MILLISECOND;
constexpr uint64_t LONG_TIMEOUT = 120 * SECOND;

static ssize_t copy_input(const struct blocking_call *call)
{
	memcpy(call->out, call->in, call->in_size);
	blocking_report_progress(call);
	return (ssize_t)call->in_size;
}

/* Blocks until a byte arrives on the descriptor, then accesses both buffers and writes it back. */
static ssize_t echo_byte(const struct blocking_call *call)
{
	if (read(call->fd, call->out, 1) != 1)
		return -EIO;
	copy_input(call);
	return write(call->fd, call->out, 1);
}

static void calls_return_their_output_while_the_buffers_grow(void)
{
	static char input[1 << 14], output[sizeof(input)];
	struct io_worker *worker;

	CHECK_INT(io_worker_start(&worker), 0);
	for (size_t size = 1; size < sizeof(input); size += 97) {
		struct blocking_call call = { copy_input, -1, input, size, output, size };
		ssize_t result;

		memset(input, (int)size, size);
		CHECK_INT(io_worker_call(worker, &call, LONG_TIMEOUT, &result), 0);
		CHECK_INT(result, size);
		CHECK(!memcmp(input, output, size));
	}
	io_worker_free(worker);
}

/* Returns a worker whose call has timed out, and in *@peer_fd the socket that unblocks it. */
static struct io_worker *start_stuck_worker(char *output, int *peer_fd)
{
	struct io_worker *worker;
	int sockets[2];
	ssize_t result;

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));

	struct blocking_call call = { echo_byte, sockets[0], "i", 1, output, 1 };

	CHECK_INT(io_worker_start(&worker), 0);
	CHECK_INT(io_worker_call(worker, &call, SHORT_TIMEOUT, &result), -ETIME);
	CHECK(io_worker_is_stuck(worker));
	close(sockets[0]);
	*peer_fd = sockets[1];
	return worker;
}

/* Returns once the worker has closed its copy of the descriptor. */
static void unblock_worker(int peer_fd)
{
	char byte;

	CHECK_INT(write(peer_fd, "x", 1), 1);
	CHECK_INT(read(peer_fd, &byte, 1), 1);
	CHECK_INT(byte, 'i');
	CHECK_INT(read(peer_fd, &byte, 1), 0);
	close(peer_fd);
}

static void a_call_that_returns_after_its_timeout_leaves_the_output_unchanged(void)
{
	char output = 0;
	int peer_fd;
	struct io_worker *worker = start_stuck_worker(&output, &peer_fd);

	unblock_worker(peer_fd);
	while (io_worker_is_stuck(worker))
		usleep(1000);
	CHECK_INT(output, 0);
	io_worker_free(worker);
}

static void a_worker_can_be_freed_before_or_while_its_call_returns(void)
{
	for (int round = 0; round < 10; round++) {
		char output = 0;
		int peer_fd;
		struct io_worker *worker = start_stuck_worker(&output, &peer_fd);

		if (round % 2) {
			io_worker_free(worker);
			unblock_worker(peer_fd);
		} else {
			unblock_worker(peer_fd);
			io_worker_free(worker);
		}
		CHECK_INT(output, 0);
	}
}

int main(void)
{
	RUN(a_worker_can_be_freed_before_or_while_its_call_returns);
	RUN(a_call_that_returns_after_its_timeout_leaves_the_output_unchanged);
	RUN(calls_return_their_output_while_the_buffers_grow);
}
