/* SPDX-License-Identifier: MIT */
/* The network namespaces of the live machine, for the changes that involve them. */
#ifndef SOURCE_PROC_NETNS_H
#define SOURCE_PROC_NETNS_H

#include "host/host.h"

/* Opens a namespace by its name in ip-netns(8), a path or a pid. The caller closes the result. */
[[nodiscard]] int namespace_open(struct host *host, const char *name);

/* Appends, for a message, the namespaces that are mounted or have a process, except process 1's. */
void namespaces_describe(struct host *host, struct buf *out);

#endif
