/* SPDX-License-Identifier: MIT */
/* The user database of the live host, which may be on a directory server. */
#ifndef SOURCE_PROC_USERS_H
#define SOURCE_PROC_USERS_H

#include <sys/types.h>

#include "host/host.h"

struct user {
	const char *name, *home;
};

/*
 * For a producer. *@user lasts for the snapshot. -ENOENT means that @uid has no entry. All lookups
 * share one target, so they cost one timeout in all; after it, only /etc/passwd is read.
 */
[[nodiscard]] int host_find_user(struct host *host, uid_t uid, const struct user **user);

#endif
