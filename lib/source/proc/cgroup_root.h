/* SPDX-License-Identifier: MIT */
/*
 * /proc/PID/cgroup gives paths from the root of the reader's cgroup namespace. In a container that
 * has its own, they have the form "/../../x" and lack the directories that name a pod or a job.
 */
#ifndef SOURCE_PROC_CGROUP_ROOT_H
#define SOURCE_PROC_CGROUP_ROOT_H

#include "host/host.h"
#include "source/proc/job.h"

/* How a path starts that leads out of our namespace, and that could not be resolved. */
#define CGROUP_OUTSIDE "/.."

/*
 * Gives @path, from that @line of /proc/PID/cgroup, as the host has it. The result may be in
 * @whole. It is @path itself if we are in the host's namespace or cannot learn where ours is.
 */
const char *cgroup_resolve_host_path(struct host *host, const char *line, const char *path,
				     struct buf *whole);

/* Whether a job of this @kind, found in such a result, can be trusted. If not, it warns once. */
bool cgroup_names_job(struct host *host, const char *path, enum job_kind kind);

#endif
