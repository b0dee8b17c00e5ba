/* SPDX-License-Identifier: MIT */
/* Whether the kernel's pids and /proc mean the same processes. */
#ifndef SOURCE_PROC_PIDNS_H
#define SOURCE_PROC_PIDNS_H

#include "host/host.h"

enum pid_view {
	PIDS_ALL,     /* The reader is in the first pid namespace. */
	PIDS_CHILD,   /* The reader is in a child namespace, where outside processes have no pid. */
	PIDS_FOREIGN, /* /proc is missing or another namespace's, so no pid may be looked up. */
};

/* Cached for the snapshot. */
enum pid_view host_read_pid_view(struct host *host);

/* False, with one warning in each snapshot, if /proc is foreign. */
bool host_can_name_pids(struct host *host);

#endif
