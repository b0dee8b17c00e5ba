/* SPDX-License-Identifier: MIT */
/* The settings of the RDMA subsystem as a whole. */
#ifndef SOURCE_NLDEV_SETTINGS_H
#define SOURCE_NLDEV_SETTINGS_H

#include "source/nldev/request.h"

enum netns_mode {
	NETNS_EXCLUSIVE,
	NETNS_SHARED,
};

/* Calls @visit once, with the SYS_ attributes that this kernel has. */
[[nodiscard]] int query_system_settings(struct host *host, attrs_fn *visit, void *data);

/* Reads one of them. Fails with -EOPNOTSUPP if this kernel lacks it. */
[[nodiscard]] int host_read_setting(struct host *host, enum nldev_attribute attribute,
				    uint64_t *value);

#endif
