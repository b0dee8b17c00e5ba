/* SPDX-License-Identifier: MIT */
/*
 * Calls through a uverbs descriptor that is borrowed from another process. All functions but the
 * last two run in the I/O worker, and return 0 or a negative errno without a message.
 */
#ifndef SOURCE_UVERBS_BORROW_H
#define SOURCE_UVERBS_BORROW_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "base/io_worker.h"
#include "drivers/devx.h"
#include "source/sysfs/driver.h"

/* The kernel lists no more handles than this, and does not report whether there are more. */
#define QP_HANDLES_MAX 16383

#define PTRACE_REFUSED "that needs permission to ptrace it; run as root, or with CAP_SYS_PTRACE"

struct borrowed_fd;

/* A blocking_fn that also gets the open descriptor. */
typedef ssize_t borrowed_fn(const struct blocking_call *call, struct borrowed_fd *borrowed);

struct borrowed_fd {
	uint32_t pid, descriptor;
	struct uverbs_node node;
	const struct devx *devx; /* nullptr unless the driver has DEVX. */

	borrowed_fn *run;
	int fd;
};

#define IOCTL_VALUE(id, length, value) \
	{ .attr_id = (id), .len = (length), .flags = UVERBS_ATTR_F_MANDATORY, .data = (value) }
#define IOCTL_POINTER(id, length, pointer) IOCTL_VALUE(id, length, (uintptr_t)(pointer))

constexpr size_t IOCTL_ATTRS = 3;

int borrowed_invoke(const struct borrowed_fd *borrowed, uint16_t object, uint16_t method,
		    const struct ib_uverbs_attr arguments[IOCTL_ATTRS]);

/*
 * Lists the handles of one type of @object, newest first. It locks no object and costs no firmware
 * command. A descriptor without a context has no handles.
 */
int borrowed_list_handles(struct borrowed_fd *borrowed, uint16_t object,
			  uint32_t handles[QP_HANDLES_MAX], uint32_t *count);

/*
 * Reads the context of the verbs or DEVX QP @handle, which locks the QP. Unless the QP has the
 * number @lqpn, the kernel returns -EINVAL without a firmware command.
 */
int borrowed_query_context(const struct borrowed_fd *borrowed, uint32_t handle, uint32_t lqpn,
			   uint8_t context[DEVX_CONTEXT_SIZE]);

/* Describes descriptor @descriptor of process @pid. It reads facts, so call it outside a producer.
 */
[[nodiscard]] int borrowed_init(struct borrowed_fd *borrowed, struct host *host,
				const struct device *device, uint32_t pid, uint32_t descriptor);

/*
 * Calls @run under the timeout of @device. @call.in must start with a struct borrowed_fd, and
 * @call's .run and .fd are ignored. -ESRCH means that the process has exited, or that the
 * descriptor is no longer open on @device.
 */
ssize_t borrowed_call(struct host *host, const struct device *device, borrowed_fn *run,
		      struct blocking_call call);

#endif
