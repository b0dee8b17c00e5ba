/* SPDX-License-Identifier: MIT */
/* Whether a process runs. */
#ifndef SOURCE_PROC_RUN_STATE_H
#define SOURCE_PROC_RUN_STATE_H

#include "host/host.h"

/* The letter that ps(1) shows, or 0 if it cannot be read. */
char process_read_run_state(struct host *host, uint32_t process);

/* By a signal or by a debugger. */
static inline bool process_is_stopped(struct host *host, uint32_t process)
{
	char state = process_read_run_state(host, process);

	return state == 'T' || state == 't';
}

#endif
