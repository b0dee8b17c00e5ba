/* SPDX-License-Identifier: MIT */
/* The cgroups that govern a process, in version 1 or 2. */
#ifndef SOURCE_PROC_CGROUP_H
#define SOURCE_PROC_CGROUP_H

#include "host/host.h"

/* @own_hierarchy means version 1, where each controller has a hierarchy to itself. */
typedef int cgroup_fn(const char *directory, bool own_hierarchy, void *data);

/* Calls @visit for the process's cgroup of that controller, and for each one above it. */
[[nodiscard]] int host_each_cgroup(struct host *host, uint32_t process, const char *controller,
				   cgroup_fn *visit, void *data);

#endif
