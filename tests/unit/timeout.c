// SPDX-License-Identifier: MIT
/* Reads under the timeout. An empty pipe mocks a blocked device. */
#include "host/timeout.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/upgrade.h"
#include "check.h"

#define SHORT (100 * MILLISECOND)
#define LONG (120 * SECOND)

static struct diag diag;
static volatile sig_atomic_t child_signals;

static ssize_t read_byte(const struct blocking_call *call)
{
	return read(call->fd, call->out, 1);
}

static ssize_t read_from(struct host *host, const char *device, int fd, uint64_t io_timeout)
{
	char byte;

	host->io_timeout = io_timeout;
	return timed_call(host, io_target_from_device(device),
			  &(struct blocking_call){ read_byte, fd, .out = &byte, .out_size = 1 });
}

static ssize_t read_in_snapshot(struct host *host, int fd, uint64_t io_timeout)
{
	ssize_t result;

	CHECK_INT(snapshot_begin(host), 0);
	result = read_from(host, "stuck0", fd, io_timeout);
	snapshot_end(host);
	return result;
}

static bool has_children(void)
{
	siginfo_t child;

	return !waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL);
}

static void a_stuck_device_is_named_hides_no_other_and_returns(void)
{
	struct host *host = host_new(&diag);
	const struct timed_out *timed_out;
	int stuck[2], ready[2];

	CHECK(!pipe(stuck) && !pipe(ready) && write(ready[1], "ab", 2) == 2);
	CHECK_INT(snapshot_begin(host), 0);
	CHECK_INT(read_from(host, "stuck0", stuck[0], SHORT), -ETIME);
	CHECK_STR(diag.error, "device stuck0 timed out after 0.1 seconds");
	CHECK_INT(read_from(host, "other0", ready[0], LONG), 1);
	timed_out = timed_out_next(host, nullptr);
	CHECK_STR(timed_out->device, "stuck0");
	CHECK(!timed_out_next(host, timed_out));
	snapshot_end(host);

	/* It is not queried again, or this read would succeed. */
	CHECK_INT(read_in_snapshot(host, ready[0], LONG), -ETIME);
	CHECK_INT(write(stuck[1], "a", 1), 1);
	while (read_in_snapshot(host, ready[0], LONG) == -ETIME)
		usleep(1000);
	CHECK(!has_children());
	host_free(host);
}

static void count_signal(int number)
{
	child_signals++;
}

static void a_stuck_worker_holds_no_pipe_and_leaves_no_zombie_or_signal(void)
{
	struct host *host = host_new(&diag);
	int stuck[2], output[2];
	char byte;

	signal(SIGCHLD, count_signal);
	CHECK(!pipe(stuck) && !pipe(output));
	CHECK_INT(read_in_snapshot(host, stuck[0], SHORT), -ETIME);
	close(output[1]);
	CHECK_INT(read(output[0], &byte, 1), 0);
	CHECK(waitpid(-1, nullptr, WNOHANG) < 0 && errno == ECHILD);
	host_free(host);
	while (has_children())
		usleep(1000);
	CHECK_INT(child_signals, 0);
}

static ssize_t work_slowly(const struct blocking_call *call)
{
	for (uint64_t start = clock_get_monotonic();
	     clock_get_monotonic() - start < 3 * SECOND / 2;) {
		blocking_report_progress(call);
		usleep(1000);
	}
	return 0;
}

static void a_call_that_makes_progress_may_outlast_the_timeout(void)
{
	struct host *host = host_new(&diag);

	host->io_timeout = SECOND;
	CHECK_INT(timed_call(host, io_target_from_device("slow0"),
			     &(struct blocking_call){ work_slowly, -1 }),
		  0);
	host_free(host);
}

#define HOSTILE_TARGET "file /tmp/a: device mlx5_0"

static int produce_blocked_file(struct host *host, const void *fd, const struct sink *sink)
{
	char byte;
	struct blocking_call call = { read_byte, *(const int *)fd, .out = &byte, .out_size = 1 };
	int err = (int)timed_call(host, io_target_printf(HOSTILE_TARGET), &call);

	return diag_wrap(host->diag, err, "cannot read it: %s", host->diag->error);
}

static void a_recorded_timeout_has_its_whole_target_and_format_2(void)
{
	struct host *host = host_new(&diag), *replay = host_new(&diag);
	int stuck[2], fd = memfd_create("capture", 0);
	char header[sizeof("{\"rdmatool-capture\":2,")] = "";

	host->io_timeout = SHORT;
	CHECK(!pipe(stuck) && !record_start(host, fd, "capture"));
	CHECK_INT(record_finish(host, record_fact(host, "blocked", produce_blocked_file, stuck)),
		  0);
	CHECK(pread(fd, header, sizeof(header) - 1, 0) > 0);
	CHECK_STR(header, "{\"rdmatool-capture\":2,");

	CHECK(!host_use_capture(replay, "capture"));
	CHECK(!capture_load_open(&replay->capture, fd, "capture", &diag) &&
	      !snapshot_begin(replay));
	CHECK(host_is_timeout(replay,
			      capture_replay_upgraded(replay, "blocked", &(struct sink){})));
	CHECK_STR(diag.error, HOSTILE_TARGET " timed out after 0.1 seconds");
	timed_out_add(replay);
	CHECK_STR(timed_out_next(replay, nullptr)->target.text, HOSTILE_TARGET);
	CHECK(!timed_out_next(replay, nullptr)->device);
	snapshot_end(replay);
	CHECK(!close(stuck[1]) && !close(stuck[0]) && !close(fd));
	host_free(replay);
	host_free(host);
}

int main(void)
{
	RUN_NATIVELY(a_stuck_device_is_named_hides_no_other_and_returns);
	RUN_NATIVELY(a_stuck_worker_holds_no_pipe_and_leaves_no_zombie_or_signal);
	RUN_NATIVELY(a_call_that_makes_progress_may_outlast_the_timeout);
	RUN_NATIVELY(a_recorded_timeout_has_its_whole_target_and_format_2);
}
