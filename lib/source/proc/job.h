/* SPDX-License-Identifier: MIT */
/* What the path of a cgroup says about the work that runs in it. */
#ifndef SOURCE_PROC_JOB_H
#define SOURCE_PROC_JOB_H

#include "base/buf.h"

/* A later kind names a job better: a pod is made of containers, which run in units. */
enum job_kind {
	JOB_NONE,
	JOB_UNIT,
	JOB_CONTAINER,
	JOB_POD,
	JOB_SLURM,
};

/* Replaces the content of @name with a name such as "slurm:4242" or "unit:cron.service". */
enum job_kind cgroup_parse_job(struct buf *name, const char *path);

#endif
