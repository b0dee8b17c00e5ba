/* SPDX-License-Identifier: MIT */
/*
 * Queries a device through libibverbs. The library prints warnings, has global state and loads its
 * providers only once, none of which our caller should inherit, so it runs in a child process.
 */
#ifndef SOURCE_UVERBS_IBVERBS_CHILD_H
#define SOURCE_UVERBS_IBVERBS_CHILD_H

#include "host/host.h"

struct ibverbs_request {
	const char *device;
	uint32_t first_port, last_port;
	bool by_sysfs;		   /* Deny libibverbs netlink, where it would cause a modprobe. */
	const struct netns *netns; /* The child starts there, where the device may be opened. */
	const char *unique_name;   /* The target of a timeout. */
};

/* Fills the empty @text with the fact "verbs INDEX". A child that misses the timeout is killed. */
[[nodiscard]] int ibverbs_run_query(struct host *host, const struct ibverbs_request *request,
				    struct buf *text);

#endif
