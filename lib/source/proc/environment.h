/* SPDX-License-Identifier: MIT */
/*
 * The variables by which NCCL and UCX choose ports, as a process was started with them. An
 * environment holds secrets, so nothing else of it gets into a capture, except a rank.
 */
#ifndef SOURCE_PROC_ENVIRONMENT_H
#define SOURCE_PROC_ENVIRONMENT_H

#include "source/proc/libraries.h"

enum job_variable {
	NCCL_IB_HCA,
	NCCL_IB_GID_INDEX,
	NCCL_IB_TC,
	NCCL_IB_SL,
	NCCL_IB_DISABLE,
	NCCL_NET,
	NCCL_IB_ADDR_FAMILY,
	NCCL_IB_ADDR_RANGE,
	NCCL_IB_ROCE_VERSION_NUM,
	NCCL_IBEXT_DISABLE,
	NCCL_NET_PLUGIN,
	UCX_NET_DEVICES,
	UCX_IB_GID_INDEX,
	UCX_TLS,
	JOB_VARIABLES
};

extern const char *const job_variable_names[JOB_VARIABLES];

struct job_variables {
	const char *values[JOB_VARIABLES]; /* NULL if it is not set. */
	const char *files[JOB_VARIABLES];  /* The file of NCCL's that sets it, if one does. */
	const char
		*unread; /* One of NCCL's files may set more, but cannot be read: which and why. */
	bool only_gid_index; /* A capture of release 1.0 has no variable but NCCL_IB_GID_INDEX. */
	bool files_need_version; /* NCCL before 2.30.3 would read other .files, or other .values. */
	struct loaded_libraries libraries;
};

/* The first value of @name in @settings, which are NAME=VALUE with a NUL after each. */
const char *environment_find(const struct buf *settings, const char *name);

/* Reads them once in a snapshot. The result lasts as long. */
[[nodiscard]] int host_read_job_variables(struct host *host, uint32_t process,
					  const struct job_variables **variables);

#endif
