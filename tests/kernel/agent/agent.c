/* The guest's first process: serves each virtio port from a child, and reaps orphans. */
#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "frame.h"

#define NOBODY 65534

static int port;
static struct frame in, out;
static char request[REQUEST_MAX];
static char *words[REQUEST_MAX + 1];

static int exit_status(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0)
		return STATUS_BROKEN;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void execute(void)
{
	const char *user = words[WORD_USER];

	setsid();
	signal(SIGPIPE, SIG_DFL);
	if (strcmp(user, "root")) {
		int id = strcmp(user, "nobody") ? atoi(user) : NOBODY;

		if (!id || setgroups(0, NULL) || setgid(id) || setuid(id))
			errx(STATUS_BROKEN, "cannot become '%s'; use nobody or a number", user);
	}
	if (chdir(words[WORD_DIRECTORY]) && chdir("/tmp"))
		err(STATUS_BROKEN, "/tmp");
	execvp(words[WORD_COMMAND], words + WORD_COMMAND);
	err(errno == ENOENT ? 127 : 126, "%s", words[WORD_COMMAND]);
}

static int job_file(const char *suffix)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s.%s", words[WORD_JOB], suffix);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		err(STATUS_BROKEN, "%s", path);
	return fd;
}

/* Prints the job's pid and exits, leaving a process behind that records how the job ends. */
static void execute_in_background(void)
{
	int output = job_file("out"), errors = job_file("err"), status = job_file("status");
	int started[2];
	pid_t pid;

	close(port);
	if (pipe2(started, O_CLOEXEC))
		err(STATUS_BROKEN, "pipe");
	if (fork()) {
		close(started[1]);
		_exit(read(started[0], &pid, 1) != 0);
	}
	setsid();
	pid = fork();
	if (!pid) {
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(output, STDOUT_FILENO);
		dup2(errors, STDERR_FILENO);
		execute();
	}
	dprintf(STDOUT_FILENO, "%d\n", pid);
	close(started[1]);
	dprintf(status, "%d\n", exit_status(pid));
	_exit(0);
}

/* Leaves our ends of the command's three standard streams in @ends. */
static pid_t spawn(int *ends)
{
	int pipes[3][2];
	pid_t pid;

	for (int fd = 0; fd < 3; fd++)
		if (pipe2(pipes[fd], O_CLOEXEC))
			err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	for (int fd = 0; fd < 3; fd++) {
		int theirs = pipes[fd][fd != STDIN_FILENO];

		ends[fd] = pipes[fd][fd == STDIN_FILENO];
		if (!pid)
			dup2(theirs, fd);
		close(theirs);
	}
	if (!pid && *words[WORD_JOB])
		execute_in_background();
	if (!pid)
		execute();
	return pid;
}

static void finish(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void forward(int *fd, enum frame_type type)
{
	ssize_t got = read(*fd, out.data, sizeof(out.data));

	if (got > 0)
		frame_send(port, &out, type, got);
	else
		finish(fd);
}

static void send_exit(int status)
{
	out.data[0] = (char)status;
	frame_send(port, &out, FRAME_EXIT, 1);
}

/* Returns true if it ended on a frame of the next command, which is then in @in. */
static bool run_command(void)
{
	enum {
		INPUT,
		OUTPUT,
		ERRORS,
		PORT,
		TIMER,
		CHILD,
		COUNT
	};
	struct itimerspec limit = { .it_value.tv_sec = atoi(words[WORD_SECONDS]) };
	bool input_waits = false, ended = false;
	int fds[COUNT];
	pid_t pid = spawn(fds);

	fds[PORT] = port;
	fds[CHILD] = syscall(SYS_pidfd_open, pid, 0);
	fds[TIMER] = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	timerfd_settime(fds[TIMER], 0, &limit, NULL);
	for (;;) {
		struct pollfd ready[COUNT];

		for (int i = 0; i < COUNT; i++)
			ready[i] = (struct pollfd){ .fd = fds[i], .events = POLLIN };
		ready[INPUT] = (struct pollfd){ input_waits ? fds[INPUT] : -1, POLLOUT, 0 };
		poll(ready, COUNT, -1);

		if (ready[TIMER].revents) {
			frame_send(port, &out, FRAME_STDERR,
				   sprintf(out.data, "guest: %.99s: out of time\n",
					   words[WORD_COMMAND]));
			send_exit(STATUS_TIMEOUT);
			break;
		}
		if (ready[INPUT].revents) {
			input_waits = false;
			if (in.length && write(fds[INPUT], in.data, in.length) > 0)
				frame_send(port, &out, FRAME_MORE, 0);
			else
				finish(&fds[INPUT]);
		}
		if (ready[PORT].revents) {
			if (!frame_receive(port, &in) || in.type != FRAME_STDIN)
				break;
			input_waits = true;
		}
		if (ready[OUTPUT].revents)
			forward(&fds[OUTPUT], FRAME_STDOUT);
		if (ready[ERRORS].revents)
			forward(&fds[ERRORS], FRAME_STDERR);
		/* Only a poll that began after the exit shows that the pipes are drained. */
		if (ended && !ready[OUTPUT].revents && !ready[ERRORS].revents) {
			send_exit(exit_status(pid));
			pid = 0;
			break;
		}
		ended = ready[CHILD].revents;
	}
	/* It may be blocked beyond SIGKILL, so it is reaped later. */
	if (pid)
		kill(-pid, SIGKILL);
	for (int i = 0; i < COUNT; i++)
		if (i != PORT)
			finish(&fds[i]);
	return in.command != out.command;
}

static void serve(int channel)
{
	bool have_frame = false;
	size_t size = 0;
	char path[32];

	snprintf(path, sizeof(path), "/dev/channel%d", channel);
	port = open(path, O_RDWR | O_CLOEXEC);
	if (port < 0)
		err(1, "%s", path);
	for (;;) {
		size_t count = 0;

		if (!have_frame && !frame_receive(port, &in)) {
			usleep(10000);
			continue;
		}
		have_frame = false;
		if (in.command != out.command)
			size = 0;
		out.command = in.command;
		if (in.type == FRAME_REQUEST && size + in.length <= sizeof(request)) {
			memcpy(request + size, in.data, in.length);
			size += in.length;
		}
		if (in.type != FRAME_START)
			continue;
		for (size_t at = 0; at < size; at += strlen(request + at) + 1)
			words[count++] = request + at;
		words[count] = NULL;
		while (waitpid(-1, NULL, WNOHANG) > 0)
			;
		have_frame = count > WORD_COMMAND && run_command();
	}
}

int main(void)
{
	signal(SIGPIPE, SIG_IGN);
	for (int channel = 0; channel < CHANNELS; channel++)
		if (!fork())
			serve(channel);
	puts("agent: ready");
	fflush(stdout);
	while (wait(NULL) > 0)
		;
	return 1;
}
