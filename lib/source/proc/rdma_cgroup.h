/* SPDX-License-Identifier: MIT */
/* The limits that rdma cgroups set for a process. */
#ifndef SOURCE_PROC_RDMA_CGROUP_H
#define SOURCE_PROC_RDMA_CGROUP_H

#include "source/nldev/devices.h"

struct cgroup_limit {
	const char *directory; /* Of the cgroup. */
	const char *device;    /* As the cgroup's files have it: "NAME", or "NAME index=N". */
	const char *resource;  /* hca_handle or hca_object. */
	uint64_t limit, used;
	/* The highest use, and the allocations that this cgroup refused. 0 if not reported. */
	uint64_t peak, refusals;
	const char *device_name; /* Without the index. */
};

/* Calls @visit for each limit of the process's cgroup and of those above it, in version 1 or 2. */
[[nodiscard]] int
host_read_cgroup_limits(struct host *host, uint32_t process,
			int (*visit)(const struct cgroup_limit *limit, void *data), void *data);

/*
 * The same for each cgroup that has refused an allocation, even if its processes have ended.
 * Captures without --query, and kernels without rdma.events, have none.
 */
[[nodiscard]] int
host_read_refusing_cgroups(struct host *host,
			   int (*visit)(const struct cgroup_limit *limit, void *data), void *data);

/*
 * Counts the allocations on @device that an rdma cgroup has refused to any process in the cgroup of
 * @process, or below it. Returns false if the kernel does not report that.
 */
bool host_cgroup_failures(struct host *host, uint32_t process, const struct device *device,
			  uint64_t *count);

#endif
