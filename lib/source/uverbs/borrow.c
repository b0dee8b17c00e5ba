// SPDX-License-Identifier: MIT
#include "source/uverbs/borrow.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/timeout.h"

static constexpr uint32_t DRIVER_ID_MAX = 63;
/* The kernel allocates and zeroes as much as the list may take, so a short one is tried first. */
static constexpr uint32_t SHORT_LIST_MAX = 511;

int borrowed_invoke(const struct borrowed_fd *borrowed, uint16_t object, uint16_t method,
		    const struct ib_uverbs_attr arguments[IOCTL_ATTRS])
{
	union {
		struct ib_uverbs_ioctl_hdr header;
		char bytes[sizeof(struct ib_uverbs_ioctl_hdr) + IOCTL_ATTRS * sizeof(*arguments)];
	} command = { .header = { .length = sizeof(command),
				  .object_id = object,
				  .method_id = method,
				  .num_attrs = IOCTL_ATTRS,
				  .driver_id = borrowed->node.driver_id } };

	memcpy(command.bytes + sizeof(command.header), arguments, IOCTL_ATTRS * sizeof(*arguments));
	return ioctl(borrowed->fd, RDMA_VERBS_IOCTL, &command) ? -errno : 0;
}

static int list_newest_handles(struct borrowed_fd *borrowed, uint16_t object, uint32_t *handles,
			       uint32_t capacity, uint32_t *count)
{
	const struct ib_uverbs_attr arguments[] = {
		IOCTL_VALUE(UVERBS_ATTR_INFO_OBJECT_ID, sizeof(uint64_t), object),
		IOCTL_POINTER(UVERBS_ATTR_INFO_TOTAL_HANDLES, sizeof(*count), count),
		IOCTL_POINTER(UVERBS_ATTR_INFO_HANDLES_LIST,
			      (uint16_t)(capacity * sizeof(*handles)), handles),
	};
	uint32_t last = borrowed->node.driver_id ? borrowed->node.driver_id : DRIVER_ID_MAX;
	int err;

	*count = 0;
	/* hns and mthca do not report their id. The kernel refuses a wrong one before it acts. */
	while ((err = borrowed_invoke(borrowed, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INFO_HANDLES,
				      arguments)) == -EINVAL &&
	       borrowed->node.driver_id < last)
		borrowed->node.driver_id++;
	/* A device whose firmware lacks DEVX has no such type of object. */
	return err == -ENOENT && object != UVERBS_OBJECT_QP ? 0 : err;
}

int borrowed_list_handles(struct borrowed_fd *borrowed, uint16_t object,
			  uint32_t handles[QP_HANDLES_MAX], uint32_t *count)
{
	int err = list_newest_handles(borrowed, object, handles, SHORT_LIST_MAX, count);

	if (err || *count < SHORT_LIST_MAX)
		return err;
	return list_newest_handles(borrowed, object, handles, QP_HANDLES_MAX, count);
}

int borrowed_query_context(const struct borrowed_fd *borrowed, uint32_t handle, uint32_t lqpn,
			   uint8_t context[DEVX_CONTEXT_SIZE])
{
	const struct devx *devx = borrowed->devx;
	uint8_t command[DEVX_COMMAND_SIZE], reply[DEVX_REPLY_SIZE] = {};
	const struct ib_uverbs_attr arguments[] = {
		IOCTL_VALUE(devx->handle_attribute, 0, handle),
		IOCTL_POINTER(devx->command_attribute, sizeof(command), command),
		IOCTL_POINTER(devx->reply_attribute, sizeof(reply), reply),
	};

	devx->build_query(lqpn, command);

	int err = borrowed_invoke(borrowed, devx->object, devx->query_method, arguments);
	memcpy(context, reply, DEVX_CONTEXT_SIZE);
	return err;
}

int borrowed_init(struct borrowed_fd *borrowed, struct host *host, const struct device *device,
		  uint32_t pid, uint32_t descriptor)
{
	*borrowed = (struct borrowed_fd){
		.pid = pid,
		.descriptor = descriptor,
		.devx = device_get_driver_table(host, device)->query_qp.devx,
		.fd = -1,
	};
	return device_read_uverbs(host, device, &borrowed->node);
}

static int borrow_descriptor(struct borrowed_fd *borrowed)
{
	int process = (int)syscall(SYS_pidfd_open, borrowed->pid, 0), err;
	struct stat status;

	if (process < 0)
		return errno == EINVAL || errno == ENOENT ? -ESRCH : -errno;
	borrowed->fd = (int)syscall(SYS_pidfd_getfd, process, borrowed->descriptor, 0);
	err = borrowed->fd < 0 ? -errno : 0;
	close(process);
	if (err)
		return err == -EBADF ? -ESRCH : err;

	/* The pid or descriptor may have been reused, and the ioctl must reach no other file. */
	if (!fstat(borrowed->fd, &status) && S_ISCHR(status.st_mode) &&
	    status.st_rdev == borrowed->node.number)
		return 0;
	close(borrowed->fd);
	return -ESRCH;
}

/*
 * The descriptor keeps a dead owner's QPs alive and can block the device's removal. So the I/O
 * worker, which runs even while we are stopped, holds it from start to end.
 */
static ssize_t borrow_and_run(const struct blocking_call *call)
{
	struct borrowed_fd borrowed = *(const struct borrowed_fd *)call->in;
	ssize_t result;

	borrowed.fd = call->fd;
	result = call->fd < 0 ? borrow_descriptor(&borrowed) : 0;
	if (result)
		return result;
	result = borrowed.run(call, &borrowed);
	if (call->fd < 0)
		close(borrowed.fd);
	return result;
}

ssize_t borrowed_call(struct host *host, const struct device *device, borrowed_fn *run,
		      struct blocking_call call)
{
	struct io_target target = io_target_from_device(device_get_unique_name(device));
	struct borrowed_fd *borrowed = (struct borrowed_fd *)call.in;

	borrowed->run = run;
	call.run = borrow_and_run;
	call.fd = -1;

	ssize_t result = timed_call(host, target, &call);
	/* Yama lets us trace ourselves and our descendants, and they are not the I/O worker's. */
	if (result == -EPERM && !borrow_descriptor(borrowed)) {
		call.fd = borrowed->fd;
		result = timed_call(host, target, &call);
		close(call.fd);
	}
	if (result == -EPERM || result == -EACCES)
		return diag_fail_as(host->diag, (int)result, ERROR_PTRACE_DENIED, PTRACE_REFUSED);
	if (result == -ENOSYS)
		return diag_fail_as(
			host->diag, -ENOSYS, ERROR_NO_PIDFD_GETFD,
			"this kernel or its seccomp filter offers no pidfd_getfd(), which came with Linux 5.6; 'rdmatool res show qp' works without it");
	return result;
}
