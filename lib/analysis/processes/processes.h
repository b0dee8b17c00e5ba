/* SPDX-License-Identifier: MIT */
/* The rules for what a process needs to use RDMA: limits, device nodes, and being scheduled. */
#ifndef ANALYSIS_PROCESSES_PROCESSES_H
#define ANALYSIS_PROCESSES_PROCESSES_H

#include "analysis/findings/finding.h"
#include "source/proc/rdma_cgroup.h"
#include "source/proc/uverbs_fds.h"
#include "source/uverbs/verbs.h"

struct memlock_usage {
	bool has_limit; /* The limit was read. */
	bool exempt;	/* By CAP_IPC_LOCK. */
	bool primary;	/* A low limit is a problem even while little is pinned. */
	uint64_t limit, pinned;
};

void process_evaluate_memlock(struct suspect process, const struct memlock_usage *usage,
			      struct findings *findings);

/* Adds no finding for a limit that is not nearly used and has refused nothing. */
void process_evaluate_cgroup(struct suspect process, const struct cgroup_limit *cgroup,
			     struct findings *findings);

/* @state is the letter in /proc/PID/stat, or 0 if it is unreadable. */
void process_evaluate_run_state(struct suspect process, char state, struct findings *findings);

struct device_removal {
	const char *device; /* One that is in sysfs but not in netlink, or nullptr. */
	bool selected;	    /* That device passes the filters. */
	bool sysfs_unreadable;
	struct uverbs_fd_list deleted_fds;
};

void removal_evaluate(const struct topology_host *host, const struct device_removal *removal,
		      struct findings *findings);

/* A character device in /dev/infiniband. */
struct device_node {
	const char *path; /* nullptr if sysfs does not give the name and the numbers. */
	uint32_t major, minor;
};

struct verbs_access {
	enum verbs_state state;
	const char *reason;
	struct device_node node;
	/* For VERBS_UNSUPPORTED. */
	bool uverbs_loaded, sysfs_unreadable;
	/* For VERBS_NO_NODE: /dev/infiniband has only other devices, and the user named this one.
	 */
	bool only_other_nodes, named;
	bool denied_by_mode; /* For VERBS_NO_PERMISSION. */
	bool abi_mismatch;   /* For VERBS_NO_PROVIDER. */
};

void verbs_evaluate_access(const struct topology_device *device, const struct verbs_access *access,
			   struct findings *findings);

/* @error is set if /dev/infiniband is unreadable. */
void verbs_evaluate_rdma_cm(const struct topology_host *host, bool node_exists, const char *error,
			    struct device_node node, struct findings *findings);

struct resource_usage {
	const char *kind;
	uint64_t count, maximum; /* A maximum of 0 is unknown. */
	bool listed_by_ps;
};

void verbs_evaluate_resources(const struct topology_device *device,
			      const struct resource_usage *resources, size_t count,
			      struct findings *findings);

#endif
