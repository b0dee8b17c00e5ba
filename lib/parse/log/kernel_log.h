/* SPDX-License-Identifier: MIT */
/* The RDMA and link messages in a host's kernel log. */
#ifndef PARSE_LOG_KERNEL_LOG_H
#define PARSE_LOG_KERNEL_LOG_H

#include "host/host.h"
#include "parse/log/record.h"

/*
 * Appends a struct log_record to @records for each message, oldest first, with texts in @arena.
 * Each has its time, but no host, line or message. The log covers all network namespaces. Fails
 * with -EPERM without permission to read it, and with -ENODATA for a capture that lacks it.
 */
[[nodiscard]] int host_read_kernel_log(struct host *host, struct arena *arena, struct buf *records);

#endif
