/* SPDX-License-Identifier: MIT */
/* The files that meeting.h describes. */
#ifndef PROBE_MEETING_FILES_H
#define PROBE_MEETING_FILES_H

#include <dirent.h>
#include <limits.h>

#include "base/atomic_file.h"
#include "probe/meeting.h"

#define HOST_SUFFIX "host"
#define ROSTER_SUFFIX "run"

DEFINE_POINTER_CLEANUP(DIR *, closedir)

struct meeting_path {
	char text[PATH_MAX];
};

struct meeting_path meeting_get_path(const struct meeting *meeting, uint64_t nonce,
				     const char *suffix);

/* Returns the suffix of the next meeting file, or nullptr at the end. */
const char *meeting_read_entry(DIR *directory, uint64_t *nonce);

/* Opening the directory makes an NFS client revalidate its cache of the entries. */
[[nodiscard]] int meeting_open_directory(const struct meeting *meeting, DIR **directory);

/* These set the diag. A missing file gives -ENOENT. */
[[nodiscard]] int meeting_read_file(const struct meeting *meeting, const char *path,
				    struct buf *text);
[[nodiscard]] int meeting_write_file(const struct meeting *meeting, const char *path,
				     struct buf *text, enum atomic_policy policy);

/* Warns that the file at @path is refused for the current error. Returns @err if that is fatal. */
[[nodiscard]] int meeting_refuse_file(const struct meeting *meeting, const char *path, int err);

/* Waits before the next scan of the directory, for longer in a large or a slow meeting. */
[[nodiscard]] int meeting_pause(struct meeting *meeting, uint64_t start_time);

#endif
