/*
 * What the host's client and the guest's agent say to each other. Every frame has one size, which
 * a FIFO carries atomically, so a client that is killed cannot leave half of one behind.
 */
#ifndef TESTS_FRAME_H
#define TESTS_FRAME_H

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

/* How many commands can run at once; tests/kernel/qemu.bash makes as many ports. */
#define CHANNELS 8
#define REQUEST_MAX (256 * 1024)
#define STATUS_TIMEOUT 124
#define STATUS_BROKEN 125

enum frame_type {
	FRAME_REQUEST, /* A piece of the request: the words below, each ending in NUL. */
	FRAME_START,
	FRAME_STDIN, /* Empty at the end of the input. The next one waits for FRAME_MORE. */
	FRAME_CANCEL,
	FRAME_MORE,
	FRAME_STDOUT,
	FRAME_STDERR,
	FRAME_EXIT, /* One byte: the status. */
};

enum request_word {
	WORD_USER,
	WORD_SECONDS,
	WORD_DIRECTORY,
	WORD_JOB, /* Empty, or where a background job's files go. */
	WORD_COMMAND,
};

struct frame {
	uint64_t command; /* Tells this command's frames from those of an abandoned one. */
	uint32_t type;
	uint32_t length;
	char data[PIPE_BUF - 16];
};

static inline bool frame_send(int fd, struct frame *frame, enum frame_type type, size_t length)
{
	frame->type = type;
	frame->length = length;
	return write(fd, frame, sizeof(*frame)) == sizeof(*frame);
}

static inline bool frame_receive(int fd, struct frame *frame)
{
	for (size_t have = 0; have < sizeof(*frame);) {
		ssize_t got = read(fd, (char *)frame + have, sizeof(*frame) - have);

		if (got <= 0)
			return false;
		have += got;
	}
	return frame->length <= sizeof(frame->data);
}

#endif
