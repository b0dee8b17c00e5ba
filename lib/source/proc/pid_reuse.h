/* SPDX-License-Identifier: MIT */
/*
 * Netlink names a thread by its id, and /proc is read later, when the id may be another's. A thread
 * that started before the snapshot has had its id throughout, so only such a thread is named.
 */
#ifndef SOURCE_PROC_PID_REUSE_H
#define SOURCE_PROC_PID_REUSE_H

#include "host/host.h"

/* Call this before requesting ids from the kernel. A snapshot counts as begun at its first call. */
void snapshot_expect_pids(struct host *host);

/* As host_read() of /proc/@thread/@name, but -ESRCH if that thread is newer than the snapshot. */
[[nodiscard]] int host_read_thread_file(struct host *host, struct buf *out, uint32_t thread,
					const char *name);

/* Reads the live machine, and is no fact. False if there is no such thread. */
bool thread_is_newer_than_snapshot(struct host *host, uint32_t thread);

/* The start of a thread in ticks since boot, from the text of its file "stat", or from NULL. */
bool stat_get_start_tick(const char *text, uint64_t *tick);

/* Appends that text with only the columns that we read. Others hold addresses of its memory. */
void stat_add_used_columns(struct buf *out, const char *text);

#endif
