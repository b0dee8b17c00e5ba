/* SPDX-License-Identifier: MIT */
/* A device's uverbs descriptors, grouped by the open file that fork() or dup() made them share. */
#ifndef SOURCE_PROC_UVERBS_FILES_H
#define SOURCE_PROC_UVERBS_FILES_H

#include "base/arena.h"
#include "source/nldev/devices.h"

/* An open file has at most one verbs context. Each process is named once, the lowest first. */
struct uverbs_file {
	uint32_t *processes, *descriptors;
	size_t count;
};

struct uverbs_file_list {
	struct uverbs_file *files;
	size_t count;
	const char *incomplete; /* As in struct uverbs_fd_list. */
};

/*
 * Uses kcmp(). Descriptors that the kernel refuses to compare count as separate files. @process is
 * as for host_read_process_uverbs_fds().
 */
[[nodiscard]] int device_read_uverbs_files(struct host *host, const struct device *device,
					   uint32_t process, struct arena *arena,
					   struct uverbs_file_list *list);

#endif
