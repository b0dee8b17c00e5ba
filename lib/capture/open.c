// SPDX-License-Identifier: MIT
/* Finds the capture in a file that may be compressed, or an archive. */
#include "base/atomic_file.h"
#include "capture/capture.h"

constexpr size_t PEEK_SIZE = 256 << 10;

struct capture_opener {
	struct capture *capture;
	const char *path;
	struct diag *diag;
	int failure;
	struct saved_error error;
};

bool capture_is_in(struct input_file *file)
{
	static const char start[] = "{" CAPTURE_HEADER_MEMBER;
	const struct buf *peeked = input_peek(file, strlen(start));
	CLEANUP(lines_free) struct lines lines = { .fd = -1, .limit = CAPTURE_LINE_MAX };

	if (peeked->length >= strlen(start) && !memcmp(peeked->data, start, strlen(start)))
		return true;
	peeked = input_peek(file, PEEK_SIZE);
	lines_feed(&lines, peeked->data, peeked->length);
	for (int count = 0; count <= CAPTURE_STRAY_LINES_MAX && lines_next(&lines) > 0; count++) {
		/* A program that rewrites JSON may indent the header and sort its members. */
		const char *text = lines.text + strspn(lines.text, " \t");

		if ((*text == '{' || *text == '"') && strstr(text, CAPTURE_HEADER_MEMBER ":"))
			return true;
	}
	return false;
}

static int load_file(struct input_file *file, void *data)
{
	struct capture_opener *opener = data;

	if (file->is_plain)
		return capture_load_open(&opener->capture, file->fd, file->name, opener->diag);
	if (file->is_member && !capture_is_in(file))
		return 0;
	if (opener->capture)
		return diag_fail(opener->diag, -EINVAL,
				 "%s holds several captures, and one is needed here; extract it",
				 opener->path);

	AUTO_CLOSE int fd = scratch_open(opener->diag);
	if (fd < 0)
		return fd;
	return capture_load_stream(&opener->capture, file, &(struct capture_copy){ fd },
				   opener->diag);
}

/* The member that cannot be unpacked may be the capture that was meant. */
static void save_failure(const char *path, enum diag_severity severity, void *data)
{
	struct capture_opener *opener = data;

	opener->failure = -EBADMSG;
	diag_save(opener->diag, &opener->error);
}

int capture_load(struct capture **capture, const char *path, struct diag *diag)
{
	struct capture_opener opener = { .path = strcmp(path, "-") ? path : "standard input",
					 .diag = diag };
	struct input_walk walk = { load_file, &opener, diag, save_failure,
				   .plain_prefix = "{" CAPTURE_HEADER_MEMBER };
	AUTO_CLOSE int fd = input_open(path);
	int err = fd < 0 ? -errno : 0;

	if (err)
		return diag_fail(diag, err, "cannot open the capture %s: %s", path, strerror(-err));
	err = input_walk_fd(&walk, fd, path);
	if (!err && opener.failure)
		err = diag_restore(diag, opener.failure, &opener.error);
	if (!err && !opener.capture)
		err = diag_fail(diag, -EBADMSG, "%s: the archive holds no capture", opener.path);
	if (err)
		capture_free(opener.capture);
	else
		*capture = opener.capture;
	return err;
}
