// SPDX-License-Identifier: MIT
/* The "cq" listing: completion queues. */
#include "objects/resource/resource.h"

/* These follow the kernel's enum ib_poll_context. rdma's names are off by one. */
static const struct name poll_contexts[] = {
	{ 0, "SOFTIRQ" }, { 1, "WORKQUEUE" }, { 2, "UNBOUND_WORKQUEUE" }, { 3, "DIRECT" }, {},
};

static const struct field fields[] = {
	DEVICE_FIELDS(),
	{ "cqn", "Id of the CQ", NUMBER, ATTR(RES_CQN) },
	{ "cqe", "Completions that it can hold", NUMBER, ATTR(RES_CQE) },
	{ "users", "Queues that complete into it", NUMBER, ATTR(RES_USECNT) },
	{ "poll-ctx", "Where the kernel polls its own CQ", ENUM(poll_contexts),
	  ATTR(RES_POLL_CTX) },
	{ "adaptive-moderation", "Whether it adapts its interrupt rate", BOOL, ATTR(DEV_DIM) },
	{ "ctxn", "Id of its user context", NUMBER, ATTR(RES_CTXN) },
	OWNER_FIELDS,
	DRIVER_FIELD,
	{},
};

const struct object cq_object = RESOURCE_OBJECT(cq, "Completion queues");
