/* SPDX-License-Identifier: MIT */
/* Which processes have a uverbs node open. Netlink does not say, so all of /proc is searched. */
#ifndef SOURCE_PROC_UVERBS_FDS_H
#define SOURCE_PROC_UVERBS_FDS_H

#include "source/nldev/devices.h"

/* One descriptor. After a fork or a dup(), several share one open file. */
struct uverbs_fd {
	uint32_t process;
	int descriptor;
	char node[32];	 /* Such as "uverbs0". */
	uint64_t number; /* As in st_rdev. */
	bool deleted; /* Its device is gone or going. Another may have its name and number now. */
	const struct device *device; /* NULL if deleted, or in another network namespace. */
};

struct uverbs_fd_list {
	const struct uverbs_fd *fds; /* By process, then by descriptor. */
	size_t count;
	/* NULL if every process was inspected. Else why not, as a clause for a message. */
	const char *incomplete;
};

/* Searches only @process, unless that is 0. From a capture, the others come all the same. */
[[nodiscard]] int host_read_process_uverbs_fds(struct host *host, uint32_t process,
					       struct uverbs_fd_list *list);

/* The list is read once in a snapshot and lasts as long. The caller reports .incomplete. */
static inline int host_read_uverbs_fds(struct host *host, struct uverbs_fd_list *list)
{
	return host_read_process_uverbs_fds(host, 0, list);
}

/* For @spacing after each search of all processes, only the holders that it found are searched. */
[[nodiscard]] int host_space_uverbs_searches(struct host *host, uint64_t spacing);

#endif
