/* SPDX-License-Identifier: MIT */
/* A process's rank in its job, from the variable that its launcher set. */
#ifndef SOURCE_PROC_RANK_H
#define SOURCE_PROC_RANK_H

#include "host/host.h"

/* Returns -ENOKEY if the environment has no rank, or the error of reading it. */
[[nodiscard]] int host_read_rank(struct host *host, uint32_t process, uint32_t *rank);

#endif
