/* SPDX-License-Identifier: MIT */
/*
 * What /proc says of a process. Each file is read when it is first needed and once in a snapshot,
 * and results last until the snapshot ends. NULL or false means that the value is unknown.
 */
#ifndef SOURCE_PROC_PROCESS_H
#define SOURCE_PROC_PROCESS_H

#include "host/host.h"

#define MEMLOCK_UNLIMITED UINT64_MAX

struct process;

enum process_text {
	PROCESS_NAME,
	PROCESS_USER, /* The name of PROCESS_UID, or else its number. */
	PROCESS_CGROUP,
	PROCESS_JOB,
	PROCESS_POD, /* NAMESPACE/NAME. */
	PROCESS_TEXTS
};

enum process_number {
	PROCESS_ID,
	PROCESS_UID,	    /* Effective. */
	PROCESS_PINNED,	    /* In bytes. */
	PROCESS_MEMLOCK,    /* The soft limit, in bytes. */
	PROCESS_IPC_LOCK,   /* 1 if CAP_IPC_LOCK frees it from that limit. */
	PROCESS_START_TICK, /* Since boot. With the id, it tells one process from all others. */
	PROCESS_START_TIME, /* In nanoseconds since 1970. It moves when the clock is set. */
	PROCESS_NUMBERS
};

/* @id is that of any thread. If /proc is another pid namespace's, these warn and give NULL. */
const char *host_read_thread_name(struct host *host, uint32_t id);
struct process *host_read_process(struct host *host, uint32_t id);

uint32_t process_get_id(const struct process *process);
const char *process_get_text(struct process *process, enum process_text which);
bool process_get_number(struct process *process, enum process_number which, uint64_t *number);

#endif
