/* SPDX-License-Identifier: MIT */
/* Saves a capture to a file without destroying other data. Each @fd holds a complete capture. */
#ifndef API_CAPTURE_FILE_H
#define API_CAPTURE_FILE_H

#include "base/atomic_file.h"

struct capture_file {
	const char *path;
	const char *host_name; /* The captured host's name before redaction. */
	bool force;	       /* Replace any regular file, except the capture of another host. */
};

/* Fails if capture_file_save() would refuse any capture of this host, so that none is recorded. */
[[nodiscard]] int capture_file_check(const struct capture_file *file, struct diag *diag);

/* Creates the file, or replaces one that is empty or an earlier capture of the same host. */
[[nodiscard]] int capture_file_save(const struct capture_file *file, int fd, struct diag *diag);

/* Whether the capture at @path has the boot ID of the one in @fd, or one of its port GUIDs. */
bool capture_is_same_machine(int fd, const char *path);

/* Copies the capture to @path, whatever that holds. */
[[nodiscard]] int capture_copy(int fd, const char *path, enum atomic_policy policy,
			       struct diag *diag);

#endif
