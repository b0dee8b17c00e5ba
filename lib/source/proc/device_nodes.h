/* SPDX-License-Identifier: MIT */
/* The RDMA device nodes that a process has under its own root directory. */
#ifndef SOURCE_PROC_DEVICE_NODES_H
#define SOURCE_PROC_DEVICE_NODES_H

#include "host/host.h"

/*
 * Replaces the content of @names, as host_read_directory() does. The process can point its
 * /dev/infiniband at any directory, so only the names that such nodes have are returned.
 */
[[nodiscard]] int process_read_device_nodes(struct host *host, uint32_t pid, struct buf *names);

#endif
