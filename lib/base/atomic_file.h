/* SPDX-License-Identifier: MIT */
/*
 * Writes a temporary dot file and renames it when it is complete, so a failure leaves the old file.
 * A process that is killed in between leaves the dot file behind.
 */
#ifndef BASE_ATOMIC_FILE_H
#define BASE_ATOMIC_FILE_H

#include <sys/stat.h>

#include "base/buf.h"
#include "base/diag.h"

/* What atomic_file_close() does about other writers. The last two fail with -EEXIST. */
enum atomic_policy {
	ATOMIC_REPLACE,		  /* The last writer wins. */
	ATOMIC_CREATE,		  /* The path must not exist. */
	ATOMIC_REPLACE_UNCHANGED, /* The path must be as atomic_file_open() found it. */
};

struct atomic_file {
	int fd;	    /* Open for reading and writing. */
	char *path; /* The target's, with symbolic links resolved. */
	struct buf temporary;
	mode_t mode;
	bool existed;
	struct stat old;	   /* The target's status, if it existed. */
	enum atomic_policy policy; /* The caller may set it before closing. */
};

/* Follows a symbolic link, and refuses to replace what is not a regular file. */
[[nodiscard]] int atomic_file_open(struct atomic_file *file, const char *path, mode_t mode,
				   struct diag *diag);

/* Renames the file to its target if @err is 0, else removes it. Returns @err or its own error. */
[[nodiscard]] int atomic_file_close(struct atomic_file *file, int err, struct diag *diag);

/* A nameless file in $TMPDIR or /tmp, or a negative errno. */
[[nodiscard]] int scratch_open(struct diag *diag);

/* A nameless file in the directory of @path. Fails as atomic_file_open() does. */
[[nodiscard]] int scratch_open_beside(const char *path, struct diag *diag);

/* Writes the whole of the file @from to @to. Returns 0 or a negative errno. */
[[nodiscard]] int scratch_copy(int from, int to);

#endif
