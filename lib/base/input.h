/* SPDX-License-Identifier: MIT */
/*
 * Turns the paths that a user gives into streams of bytes. A path is a file, a directory or "-" for
 * standard input. Each file is decompressed and each archive is unpacked, in one pass.
 */
#ifndef BASE_INPUT_H
#define BASE_INPUT_H

#include <sys/types.h>

#include "base/buf.h"
#include "base/diag.h"
#include "base/map.h"

/* One file's content. It is valid only during the call of input_walk.visit. */
struct input_file {
	const char *name; /* The path, "standard input", or "ARCHIVE/MEMBER". */
	bool is_member;	  /* It is part of an archive. */
	bool is_plain; /* It is all of the regular file @fd, which can be opened again as @name. */
	int fd;

	/* Private. */
	struct input_walk *walk;
	struct archive *archive; /* If one of these two is set, it is read instead of @fd. */
	struct gzip_reader *gzip;
	const struct input_file *source; /* What @archive reads. */
	struct buf peeked;
	size_t peek_offset;
	bool ended;
	int error; /* The first failure of a read. */
};

/* Set the first three members, and any of the options. */
struct input_walk {
	/*
	 * A nonzero result ends the walk and is its result. If reading @file has failed, the walk
	 * reports that failure instead, and continues.
	 */
	int (*visit)(struct input_file *file, void *data);
	void *data;
	struct diag *diag;

	/* Gets the current error of @diag, for a path that is not read whole. Default: diag_report.
	 */
	void (*report)(const char *path, enum diag_severity severity, void *data);
	bool shallow; /* A subdirectory is reported as a warning, and is not entered. */
	/* A regular file that starts with this text is plain, so libarchive need not be loaded. */
	const char *plain_prefix;

	/* Private. */
	const struct libarchive *libarchive;
	struct map visited;
	bool aborted;
};

/*
 * Visits each file once, however many names it has. A directory's files are visited in natural
 * order, and names that start with a dot are skipped, there and in archives. A file that is
 * unreadable, damaged or truncated is a DIAG_INCOMPLETE. Without @report, it is an error if the
 * only path cannot be opened.
 */
[[nodiscard]] int input_walk_paths(struct input_walk *walk, const char *const *paths, size_t count);

/* Visits the file or the members of the archive at @fd, and returns any failure. @path may be "-".
 */
[[nodiscard]] int input_walk_fd(struct input_walk *walk, int fd, const char *path);

/* Opens @path, or duplicates standard input for "-". Returns -1 and sets errno on failure. */
int input_open(const char *path);

/* As read(), but a failure is a negative errno, with a message in the walk's diag. */
[[nodiscard]] ssize_t input_read(struct input_file *file, void *buffer, size_t size);

/* The first @size bytes, or fewer at the end or a failure. input_read() returns them again. */
const struct buf *input_peek(struct input_file *file, size_t size);

/* Passes the current error, which is about @path, to @walk's @report. */
void input_report(struct input_walk *walk, const char *path, enum diag_severity severity);

/* Reports @err and returns 0 if it is the failure of @path alone, else returns it. */
[[nodiscard]] int input_tolerate(struct input_walk *walk, const char *path, int err);

#endif
