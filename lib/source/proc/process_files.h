/* SPDX-License-Identifier: MIT */
/*
 * Reads a path that another process controls, with that process's root and working directories,
 * user, groups, user namespace and capabilities. So root reads only what the process could.
 *
 * These are for producers, and have the host's timeout. -ENOENT means that there is no such file.
 */
#ifndef SOURCE_PROC_PROCESS_FILES_H
#define SOURCE_PROC_PROCESS_FILES_H

#include "host/host.h"

/*
 * Replaces the content of @out with a file of less than 64 KiB. Only a regular file that has a size
 * is opened. Anything else, such as a FIFO, a device or /proc/kmsg, reads as empty.
 */
[[nodiscard]] int process_read_file(struct host *host, uint32_t pid, const char *path,
				    struct buf *out);

/*
 * Fails with -ENOENT if the absolute @path is certain not to exist, without the cost of a fork or
 * the need for CAP_SETUID. It uses our credentials, so the process must not have chosen @path.
 */
[[nodiscard]] int process_check_path(struct host *host, uint32_t pid, const char *path);

#endif
