/* SPDX-License-Identifier: MIT */
/* The messages that the kernel's connection manager has exchanged through a port. */
#ifndef SOURCE_SYSFS_CM_COUNTERS_H
#define SOURCE_SYSFS_CM_COUNTERS_H

#include "source/nldev/devices.h"

enum cm_message : uint8_t {
	CM_REQ, /* A request to connect. */
	CM_REP, /* Its acceptance. */
	CM_REJ, /* Its rejection. The kernel also sends one when a request is abandoned. */
	CM_RTU, /* The confirmation of CM_REP. */
	CM_MESSAGE_COUNT,
};

/* The kernel counts a message and its retries only once it is answered or has timed out. */
struct cm_counters {
	uint64_t sent[CM_MESSAGE_COUNT]; /* With the retries. */
	uint64_t retries[CM_MESSAGE_COUNT];
	uint64_t received[CM_MESSAGE_COUNT];
};

/* SAMPLE_SCOPE() selects the sample. Gives -ENOENT on iWARP, and while ib_cm is not loaded. */
[[nodiscard]] int host_read_cm_counters(struct host *host, const struct device *device,
					uint32_t port, struct cm_counters *counters);

#endif
