/* SPDX-License-Identifier: MIT */
/* One netlink request and its response. */
#ifndef SOURCE_NLDEV_REQUEST_H
#define SOURCE_NLDEV_REQUEST_H

#include "host/host.h"
#include "source/nldev/attrs.h"

union request {
	struct nlmsghdr header;
	char bytes[2048];
};

/* Returns the message, for mnl_attr_put_u32() and the like. @flags is 0 or NLM_F_DUMP. */
struct nlmsghdr *request_start(union request *request, enum nldev_command command, uint16_t flags);

/* Calls request_start() and adds the device's @index. */
struct nlmsghdr *request_start_device(union request *request, enum nldev_command command,
				      uint16_t flags, uint32_t index);

/*
 * Sends a request, and calls @visit, if not NULL, for each message of the response. The request is
 * the fact's key, so a replay must use the same attributes in the same order.
 */
[[nodiscard]] int nldev_query(struct host *host, const struct nlmsghdr *request, attrs_fn *visit,
			      void *data);

/* Like nldev_query(), but on a live host @produce is called instead of sending the request. */
[[nodiscard]] int nldev_query_with(struct host *host, const struct nlmsghdr *request,
				   produce_fn *produce, const void *argument, attrs_fn *visit,
				   void *data);

/* Sends a request that changes something, and waits for its status. A replay refuses it. */
[[nodiscard]] int host_change(struct host *host, struct nlmsghdr *request);

#endif
