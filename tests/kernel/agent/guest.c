/* Runs one command in the guest that tests/kernel/vm booted, as if it ran here. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>

#include "frame.h"

/* How much longer than the command's own limit the agent may stay silent. */
#define GRACE_SECONDS 30

static const char *vm;
static int to_guest, from_guest;
static struct frame out;

static int open_in_vm(const char *name, int channel, const char *suffix, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s%d%s", vm, name, channel, suffix);
	return open(path, flags | O_CLOEXEC, 0600);
}

static void take_channel(void)
{
	for (int channel = 0;; channel = (channel + 1) % CHANNELS) {
		/* Opening a FIFO this way fails once QEMU is gone. */
		to_guest = open_in_vm("port", channel, ".in", O_WRONLY | O_NONBLOCK);
		from_guest = open_in_vm("port", channel, ".out", O_RDONLY | O_NONBLOCK);
		if (to_guest < 0 || from_guest < 0)
			errx(STATUS_BROKEN, "the guest is not running");
		if (!flock(to_guest, LOCK_EX | LOCK_NB))
			break;
		close(to_guest);
		close(from_guest);
		usleep(1000);
	}
	fcntl(to_guest, F_SETFL, 0);
	fcntl(from_guest, F_SETFL, 0);
}

static void send_frame(enum frame_type type, size_t length)
{
	if (!frame_send(to_guest, &out, type, length))
		errx(STATUS_BROKEN, "the guest has stopped");
}

static void send_request(const char **settings, char **command)
{
	char *request;
	size_t size;
	FILE *stream = open_memstream(&request, &size);

	for (int i = 0; i < WORD_COMMAND; i++)
		fwrite(settings[i], 1, strlen(settings[i]) + 1, stream);
	for (; *command; command++)
		fwrite(*command, 1, strlen(*command) + 1, stream);
	if (fclose(stream) || size > REQUEST_MAX)
		errx(STATUS_BROKEN, "the command is too long");
	for (size_t at = 0; at < size; at += sizeof(out.data)) {
		size_t length = size - at < sizeof(out.data) ? size - at : sizeof(out.data);

		memcpy(out.data, request + at, length);
		send_frame(FRAME_REQUEST, length);
	}
	send_frame(FRAME_START, 0);
	free(request);
}

static void cancel(int number)
{
	struct frame frame = { .command = out.command };

	frame_send(to_guest, &frame, FRAME_CANCEL, 0);
	_exit(128 + number);
}

static void put(int fd, const struct frame *frame)
{
	for (size_t at = 0; at < frame->length;) {
		ssize_t done = write(fd, frame->data + at, frame->length - at);

		if (done < 0)
			cancel(SIGPIPE);
		at += done;
	}
}

static int relay(int seconds)
{
	struct pollfd fds[] = { { from_guest, POLLIN, 0 }, { STDIN_FILENO, POLLIN, 0 } };
	struct frame in;

	for (;;) {
		if (!poll(fds, 2, (seconds + GRACE_SECONDS) * 1000)) {
			/* Makes every later command fail at once. */
			char path[PATH_MAX];

			snprintf(path, sizeof(path), "%s/port0.in", vm);
			unlink(path);
			errx(STATUS_BROKEN, "the guest does not answer");
		}
		if (fds[1].revents) {
			ssize_t got = read(STDIN_FILENO, out.data, sizeof(out.data));

			send_frame(FRAME_STDIN, got > 0 ? got : 0);
			fds[1].fd = -1;
		}
		if (!fds[0].revents)
			continue;
		if (!frame_receive(from_guest, &in))
			errx(STATUS_BROKEN, "the guest has stopped");
		if (in.command != out.command)
			continue;
		if (in.type == FRAME_EXIT)
			return (unsigned char)in.data[0];
		if (in.type == FRAME_MORE)
			fds[1].fd = STDIN_FILENO;
		else
			put(in.type == FRAME_STDOUT ? STDOUT_FILENO : STDERR_FILENO, &in);
	}
}

int main(int argc, char **argv)
{
	static const char usage[] = "usage: guest [-u nobody] [-t SECONDS] [-b PREFIX] COMMAND...";
	char directory[PATH_MAX];
	const char *settings[] = {
		[WORD_USER] = "root",
		[WORD_SECONDS] = getenv("GUEST_TIMEOUT") ?: "300",
		[WORD_DIRECTORY] = getcwd(directory, sizeof(directory)) ?: "/",
		[WORD_JOB] = "",
	};
	struct timespec now;
	int option;

	while ((option = getopt(argc, argv, "+u:t:b:")) != -1) {
		if (option == '?')
			errx(STATUS_BROKEN, usage);
		settings[option == 'u' ? WORD_USER :
			 option == 't' ? WORD_SECONDS :
					 WORD_JOB] = optarg;
	}
	if (optind == argc)
		errx(STATUS_BROKEN, usage);
	vm = getenv("VM");
	if (!vm)
		errx(STATUS_BROKEN,
		     "no guest; use 'make check-kernel' or 'tests/kernel/vm --host'");

	take_channel();
	clock_gettime(CLOCK_MONOTONIC, &now);
	out.command = now.tv_sec * 1000000000ULL + now.tv_nsec;
	signal(SIGINT, cancel);
	signal(SIGTERM, cancel);
	signal(SIGHUP, cancel);
	signal(SIGPIPE, SIG_IGN);
	send_request(settings, argv + optind);
	return relay(atoi(settings[WORD_SECONDS]));
}
