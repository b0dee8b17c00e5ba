/* SPDX-License-Identifier: MIT */
/* What the kernel checks when a process opens a file, apart from security modules and keyrings. */
#ifndef SOURCE_PROC_CREDENTIALS_H
#define SOURCE_PROC_CREDENTIALS_H

#include <sys/types.h>

#include "host/host.h"

struct credentials {
	uid_t uid;
	gid_t gid;
	struct buf groups;	  /* Of gid_t. */
	uint64_t capabilities;	  /* Effective, in the process's user namespace. */
	ino_t own_user_namespace; /* The inode of ours, or 0 in a kernel that has none. */
};

/*
 * For a producer. @credentials starts zeroed. Fails for a process whose real, effective and saved
 * IDs differ: a set-user-ID program has one user's environment and another's permissions.
 */
[[nodiscard]] int credentials_read(struct host *host, uint32_t pid,
				   struct credentials *credentials);
void credentials_free(struct credentials *credentials);

/*
 * Irreversible, so it is for a child of fork(). @process_fd is /proc/PID. Returns 0 or a negative
 * errno, and is async-signal-safe.
 */
[[nodiscard]] int credentials_adopt(const struct credentials *credentials, int process_fd);

#endif
