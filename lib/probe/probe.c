// SPDX-License-Identifier: MIT
/* Runs the session in a child process, and watches its heartbeat. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io_worker.h"
#include "host/host.h"
#include "probe/launcher.h"
#include "probe/session.h"

static constexpr int WATCH_INTERVAL_MS = 100;
static constexpr size_t OUTPUT_MAX = 1 << 30;
static constexpr int EXIT_PIPE_FILENO = 3;

struct probe_child {
	pid_t pid;
	int result_fd;	/* The two texts with a NUL between them, or else the error. */
	int message_fd; /* A line for each warning, including what libibverbs prints. */
	int exit_pipe[2];
};

static void close_child_files(struct probe_child *child)
{
	cleanup_close(&child->result_fd);
	cleanup_close(&child->message_fd);
	cleanup_close(&child->exit_pipe[0]);
	cleanup_close(&child->exit_pipe[1]);
}

static void write_warning(enum diag_severity severity, const struct error_cause *cause,
			  const char *message, void *data)
{
	dprintf(STDERR_FILENO, "%s\n", message);
}

/* The child closes all of the caller's descriptors, since it may block in the kernel. */
[[noreturn]] static void run_child(struct probe_session *session, const struct probe_child *child)
{
	struct diag diag = { .handler = write_warning };
	struct probe_outcome outcome = {};
	int err;

	prctl(PR_SET_PDEATHSIG, (unsigned long)SIGTERM);
	sigaddset(&session->signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &session->signals, nullptr);
	dup2(child->result_fd, STDIN_FILENO);
	dup2(child->message_fd, STDOUT_FILENO);
	dup2(child->message_fd, STDERR_FILENO);
	dup2(child->exit_pipe[1], EXIT_PIPE_FILENO);
	close_descriptors_from(EXIT_PIPE_FILENO + 1);
	session->meeting.diag = &diag;
	err = probe_run_session(session, &outcome);
	meeting_leave(&session->meeting);
	buf_add_char(&outcome.fact, '\0');
	if (!err && (outcome.fact.failed || outcome.all_results.failed))
		err = diag_no_memory(&diag);
	if (err)
		dprintf(STDIN_FILENO, "%s", diag.error);
	_exit(err || buf_flush(&outcome.fact, STDIN_FILENO) ||
	      buf_flush(&outcome.all_results, STDIN_FILENO));
}

static int await_child(struct probe_session *session, const struct probe_child *child,
		       struct host *host, int *exit_status)
{
	const struct probe_request *request = session->request;
	struct probe_status *status = session->status;
	unsigned int heartbeat = 0;
	uint64_t idle_time = 0;

	while (poll(&(struct pollfd){ child->exit_pipe[0], POLLIN }, 1, WATCH_INTERVAL_MS) <= 0) {
		/* Intervals are counted, so that a suspended job does not time out when it resumes.
		 */
		idle_time += WATCH_INTERVAL_MS * MILLISECOND;
		if (MOVE(heartbeat, status->heartbeat) != heartbeat)
			idle_time = 0;
		if (probe_is_interrupted(session))
			kill(child->pid, SIGTERM);
		if (request->report_progress)
			request->report_progress(status->progress, request->data);
		if (!host->io_timeout || idle_time < host->io_timeout)
			continue;
		abandon_child(child->pid);
		return diag_fail(host->diag, -ETIME, "the probe made no progress for %g s%s%.63s",
				 (double)host->io_timeout / SECOND,
				 *status->busy_device ? " in opening " : "", status->busy_device);
	}
	TEMP_FAILURE_RETRY(waitpid(child->pid, exit_status, 0));
	return 0;
}

static int read_from_start(struct buf *text, int fd)
{
	return lseek(fd, 0, SEEK_SET) ? -errno : buf_read(text, fd, OUTPUT_MAX);
}

static void forward_warnings(const struct probe_child *child, struct diag *diag)
{
	CLEANUP(buf_free) struct buf text = {};

	if (read_from_start(&text, child->message_fd) || !*buf_get_string(&text))
		return;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			diag_report(diag, DIAG_WARNING, "%s", line);
}

static int read_outcome(const struct probe_child *child, int exit_status,
			struct probe_outcome *outcome, struct diag *diag)
{
	int err = read_from_start(&outcome->fact, child->result_fd);
	size_t length = strlen(buf_get_string(&outcome->fact));

	if (WIFSIGNALED(exit_status))
		return diag_fail(diag, -EIO, "the probe's process ended without a result: %s",
				 strsignal(WTERMSIG(exit_status)));
	if (err)
		return diag_fail(diag, err, "cannot read the probe's result: %s", strerror(-err));
	if (length == outcome->fact.length)
		return diag_fail(diag, -EIO, "%s", buf_get_string(&outcome->fact));
	buf_add_string(&outcome->all_results, outcome->fact.data + length + 1);
	outcome->fact.length = length;
	return outcome->all_results.failed ? diag_no_memory(diag) : 0;
}

static int run_in_child(struct probe_session *session, struct host *host,
			struct probe_outcome *outcome)
{
	CLEANUP(close_child_files) struct probe_child child = { -1, -1, -1, { -1, -1 } };
	int exit_status = 0, err;

	/* In this order, the child replaces no descriptor before it has copied it. */
	child.result_fd = memfd_create("result", MFD_CLOEXEC);
	child.message_fd = child.result_fd < 0 ? -1 : memfd_create("messages", MFD_CLOEXEC);
	if (child.message_fd >= 0 && !pipe2(child.exit_pipe, O_CLOEXEC))
		child.pid = fork();
	if (!child.pid)
		run_child(session, &child);
	if (child.pid < 0) {
		err = exhaustion_record(-errno);
		return diag_fail(host->diag, err, "cannot start the probe's process: %s",
				 strerror(-err));
	}
	close(MOVE(child.exit_pipe[1], -1));
	err = await_child(session, &child, host, &exit_status);
	if (session->request->report_progress)
		session->request->report_progress((struct probe_progress){ PROBE_STAGE_DONE },
						  session->request->data);
	if (err || WIFSIGNALED(exit_status))
		meeting_leave(&session->meeting);
	forward_warnings(&child, host->diag);
	return err ?: read_outcome(&child, exit_status, outcome, host->diag);
}

static void block_signals(struct probe_session *session, sigset_t *old_mask)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	sigemptyset(&session->signals);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction action;

		if (!sigaction(signals[i], nullptr, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&session->signals, signals[i]);
	}
	pthread_sigmask(SIG_BLOCK, &session->signals, old_mask);
}

static void free_session(struct probe_session *session)
{
	probe_run_free(&session->local);
	if (session->status != MAP_FAILED)
		munmap(session->status, sizeof(*session->status));
}

int probe_execute(struct host *host, const struct probe_request *request,
		  struct probe_outcome *outcome)
{
	CLEANUP(free_session)
	struct probe_session session = {
		.request = request,
		.meeting = { request->directory, .timeout = request->meeting_timeout,
			     .expected_host_count = request->directory ? request->host_count : 1 },
		.status = mmap(nullptr, sizeof(struct probe_status), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0),
	};
	struct meeting *meeting = &session.meeting;
	sigset_t old_mask;
	int err = meeting->expected_host_count ?
			  0 :
			  launcher_get_host_count(&meeting->expected_host_count, host->diag);

	if (err)
		return err;
	if (session.status == MAP_FAILED || getentropy(&meeting->nonce, sizeof(meeting->nonce)))
		return host_fail_errno(host, exhaustion_record(-errno));
	meeting->progress = &session.status->progress;
	err = probe_select_ports(&session, host);
	if (err)
		return err;
	block_signals(&session, &old_mask);
	err = run_in_child(&session, host, outcome);
	pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
	return err;
}
