/* SPDX-License-Identifier: MIT */
/* The controllers of NVMe over RDMA. */
#ifndef SOURCE_SYSFS_NVME_H
#define SOURCE_SYSFS_NVME_H

#include "host/host.h"
#include "model/value.h"

#define NVME_INITIATOR_MODULE "nvme_rdma"

enum nvme_state : uint8_t {
	NVME_STATE_UNKNOWN,
	NVME_STATE_NEW,
	NVME_STATE_LIVE,
	NVME_STATE_RESETTING,
	NVME_STATE_CONNECTING, /* Also between two attempts to reconnect. */
	NVME_STATE_DELETING,
	NVME_STATE_DEAD,
};

struct nvme_controller {
	const char *name;
	struct address target, source; /* The target has its port. */
	bool has_target, has_source;
	enum nvme_state state;
	struct nvme_controller *next;
};

/* The list lasts until the snapshot ends. A capture that lacks it gives -ENODATA. */
[[nodiscard]] int host_read_nvme_controllers(struct host *host,
					     const struct nvme_controller **first);

/*
 * The name of the only controller that a queue with these addresses can belong to, until the
 * snapshot ends, or NULL. Nothing tells apart the queues of two controllers of one target port.
 */
const char *nvme_find_controller(struct host *host, const struct address *local,
				 const struct address *peer);

#endif
