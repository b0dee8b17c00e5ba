/* The model's socket calls, which replace the real ones at link time. */
#ifndef TESTS_MODEL_SOCKETS_H
#define TESTS_MODEL_SOCKETS_H

#include <linux/sock_diag.h>
#include <sys/socket.h>
#include <unistd.h>

#include "host/files.h"
#include "kernel_model.h"

static bool model_interrupts(void)
{
	if (++model.calls > 10000000)
		FAIL("the reader never gives up");
	errno = EINTR;
	return draw_percent(model.interrupted);
}

static struct mnl_socket *model_open(int bus, int flags)
{
	struct mnl_socket *socket = model.socket;

	CHECK(++model.sockets <= MODEL_SOCKETS);
	if (model.sockets > model.max_sockets)
		model.max_sockets = model.sockets;
	while (socket->open)
		socket++;
	*socket = (struct mnl_socket){ .open = true };
	return socket;
}

static int model_bind(struct mnl_socket *socket, unsigned int groups, pid_t pid)
{
	return 0;
}

static int model_descriptor(const struct mnl_socket *socket)
{
	return MODEL_FD + (int)(socket - model.socket);
}

static int model_close(struct mnl_socket *socket)
{
	while (socket->queued--)
		free(socket->queue[socket->head++ % MODEL_QUEUE].bytes);
	socket->open = false;
	model.sockets--;
	return 0;
}

static ssize_t model_send(int fd, const void *bytes, size_t length, int flags)
{
	struct mnl_socket *socket = &model.socket[fd - MODEL_FD];
	int left = (int)length;

	if (model_interrupts())
		return -1;
	CHECK(!socket->dumping && !socket->queued);
	for (const struct nlmsghdr *request = bytes; mnl_nlmsg_ok(request, left);
	     request = mnl_nlmsg_next(request, &left)) {
		struct nlmsghdr *reply;
		int status;

		if (request->nlmsg_flags & NLM_F_DUMP) {
			socket->dumping = true;
			socket->position = 0;
			socket->port = model_get_attribute(request, NLDEV_PORT_INDEX);
			socket->driver_details = model_get_attribute(request, NLDEV_DRIVER_DETAILS);
			socket->sequence = request->nlmsg_seq;
			socket->type = request->nlmsg_type;
			model.dumps++;
			model_dump(socket);
			continue;
		}
		if (model.on_step && draw_percent(2))
			model.on_step();
		reply = model_message(request->nlmsg_type, request->nlmsg_seq);
		status = model_get(request, reply);
		model_queue(socket,
			    status ? model_status(NLMSG_ERROR, request->nlmsg_seq, status) : reply,
			    0);
	}
	return (ssize_t)length;
}

static ssize_t model_receive(struct mnl_socket *socket, void *buffer, size_t size)
{
	size_t at = socket->head % MODEL_QUEUE, length = socket->queue[at].length;

	errno = socket->overrun ? ENOBUFS : EAGAIN;
	if (socket->overrun || !socket->queued) {
		socket->overrun = false;
		return -1;
	}
	CHECK(length <= size);
	memcpy(buffer, socket->queue[at].bytes, length);
	free(socket->queue[at].bytes);
	socket->head++;
	socket->queued--;
	if (size > socket->largest_buffer)
		socket->largest_buffer = size < MODEL_DATAGRAM ? size : MODEL_DATAGRAM;
	if (socket->dumping)
		model_dump(socket);
	return (ssize_t)length;
}

static ssize_t model_receive_one(int fd, void *buffer, size_t size, int flags)
{
	struct mnl_socket *socket = &model.socket[fd - MODEL_FD];

	if (!socket->queued && !socket->overrun)
		FAIL("the reader waits for ever");
	return model_interrupts() ? -1 : model_receive(socket, buffer, size);
}

static int model_receive_many(int fd, struct mmsghdr *headers, unsigned int max_count, int flags,
			      struct timespec *limit)
{
	unsigned int count = 0;

	if (model_interrupts())
		return -1;
	for (; count < max_count; count++) {
		const struct iovec *slot = headers[count].msg_hdr.msg_iov;
		ssize_t length =
			model_receive(&model.socket[fd - MODEL_FD], slot->iov_base, slot->iov_len);

		if (length < 0)
			break;
		headers[count].msg_len = (unsigned int)length;
	}
	return count ? (int)count : -1;
}

static int model_option(int fd, int level, int option, void *value, socklen_t *length)
{
	const struct mnl_socket *socket = &model.socket[fd - MODEL_FD];
	uint32_t *memory = memset(value, 0, *length);

	CHECK_INT(option, SO_MEMINFO);
	for (size_t i = 0; i < socket->queued; i++)
		memory[SK_MEMINFO_RMEM_ALLOC] +=
			socket->queue[(socket->head + i) % MODEL_QUEUE].memory;
	return 0;
}

/* The library opens no socket unless sysfs shows that the RDMA core is loaded. */
static int model_access(const char *path, int mode)
{
	errno = ENOENT;
	return strcmp(path, SYSFS_DEVICES) ? -1 : 0;
}

#define REPLACE(name, by) __typeof__(name)(name) __attribute__((alias(#by)))

REPLACE(mnl_socket_open2, model_open);
REPLACE(mnl_socket_bind, model_bind);
REPLACE(mnl_socket_get_fd, model_descriptor);
REPLACE(mnl_socket_close, model_close);
REPLACE(send, model_send);
REPLACE(recv, model_receive_one);
REPLACE(recvmmsg, model_receive_many);
REPLACE(getsockopt, model_option);
REPLACE(access, model_access);

#endif
