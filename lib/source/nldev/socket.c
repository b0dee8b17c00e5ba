// SPDX-License-Identifier: MIT
#include "source/nldev/socket.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "host/netns.h"
#include "source/nldev/device_cache.h"
#include "source/sysfs/modules.h"

#define NLDEV_COMMAND_MASK 0x3ff /* Applies to nlmsg_type. */

/* The replies to a batch, and behind them the slots for those of one more send. */
#define REPLIES_PACKED (256 << 10)
#define REPLIES_SIZE (REPLIES_PACKED + (size_t)SOCKET_BATCH * SOCKET_REPLY_MAX)

const char *request_format_key_part(struct buf *key, const struct nlmsghdr *request)
{
	const struct nlattr *attr;

	buf_add_decimal(key, request->nlmsg_type - NLDEV_MESSAGE_TYPE(0));
	if (request->nlmsg_flags & NLM_F_DUMP)
		buf_add_string(key, " dump");
	mnl_attr_for_each(attr, request, 0) {
		const uint8_t *bytes = mnl_attr_get_payload(attr);
		size_t length = mnl_attr_get_payload_len(attr);

		buf_add_char(key, ' ');
		buf_add_decimal(key, mnl_attr_get_type(attr));
		buf_add_char(key, '=');
		if (length == 1 || length == 4 || length == 8) {
			buf_add_decimal(key, attr_get_number(attr));
			continue;
		}
		buf_add_char(key, 'x');
		for (size_t i = 0; i < length; i++)
			buf_add_hex(key, bytes[i], 2);
	}
	return buf_get_string(key);
}

static void request_describe(struct buf *text, const struct nlmsghdr *request)
{
	buf_add_string(text, "nldev ");
	request_format_key_part(text, request);
}

static const struct device *find_request_device(struct host *host, const struct nlmsghdr *request)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, request, 0)
		if (mnl_attr_get_type(attr) == NLDEV_DEV_INDEX)
			return host_find_cached_device(host, mnl_attr_get_u32(attr));
	return nullptr;
}

static struct io_target get_request_target(struct host *host, const struct nlmsghdr *request)
{
	const struct device *device = find_request_device(host, request);

	return device ? io_target_from_device(device_get_unique_name(device)) :
			io_target_printf("the kernel's RDMA core");
}

/* In shared mode only a port's response differs: only the interface's namespace sees its name. */
static const struct netns *get_request_netns(struct host *host, const struct nlmsghdr *request)
{
	const struct device *device =
		host->namespaces ? find_request_device(host, request) : nullptr;

	if (!device || (!host->namespaces->exclusive &&
			(request->nlmsg_type & NLDEV_COMMAND_MASK) == CMD_PORT_GET))
		return host->netns;
	return device->read_from;
}

const struct netlink_family nldev_family = {
	.bus = NETLINK_RDMA,
	.name = "an RDMA",
	.describe = request_describe,
	.target = get_request_target,
	.netns = get_request_netns,
	.is_loaded = rdma_core_is_loaded,
	.absence =
		"this kernel has no RDMA support loaded; try 'modprobe ib_core' and your adapter's driver, or read a capture with --from FILE",
};

/* Receives each reply into its own slot of @buffer, compacts them, and returns the length. */
static ssize_t receive_replies(int fd, char *buffer)
{
	struct mmsghdr headers[SOCKET_BATCH];
	struct iovec slots[SOCKET_BATCH];
	int count, tries = 0;
	size_t filled = 0;

	for (size_t i = 0; i < SOCKET_BATCH; i++) {
		slots[i] = (struct iovec){ buffer + i * SOCKET_REPLY_MAX, SOCKET_REPLY_MAX };
		headers[i] =
			(struct mmsghdr){ .msg_hdr = { .msg_iov = &slots[i], .msg_iovlen = 1 } };
	}
	/* The kernel has replied by now. After an overrun, ENOBUFS precedes the replies. */
	while ((count = recvmmsg(fd, headers, SOCKET_BATCH, MSG_DONTWAIT, nullptr)) < 0 &&
	       errno != EAGAIN)
		if ((errno != EINTR && errno != ENOBUFS) || ++tries == INTERRUPTIONS_MAX)
			return -errno;
	for (int i = 0; i < count; i++) {
		const struct nlmsghdr *reply = slots[i].iov_base;
		size_t length = headers[i].msg_len < sizeof(*reply) ? 0 : reply->nlmsg_len;

		if (length < sizeof(*reply) || length > headers[i].msg_len)
			return -EBADMSG;
		memmove(buffer + filled, reply, MNL_ALIGN(length));
		filled += MNL_ALIGN(length);
	}
	return (ssize_t)filled;
}

/* A round trip to the I/O worker costs as much as dozens of gets, so it makes many sends. */
static ssize_t exchange_gets(const struct blocking_call *call)
{
	const char *requests = call->in;
	size_t step = (size_t)SOCKET_BATCH * ((const struct nlmsghdr *)call->in)->nlmsg_len;
	size_t filled = 0;

	for (size_t at = 0; at < call->in_size && filled <= REPLIES_PACKED; at += step) {
		size_t left = call->in_size - at;
		ssize_t length = send_datagram(
			&(struct blocking_call){ .fd = call->fd,
						 .in = requests + at,
						 .in_size = left < step ? left : step });

		if (!length)
			length = receive_replies(call->fd, (char *)call->out + filled);
		if (length < 0)
			return length;
		filled += (size_t)length;
		blocking_report_progress(call);
	}
	return (ssize_t)filled;
}

int nldev_batch(struct host *host, struct netlink_socket *sock, const void *requests, size_t length,
		struct messages *replies)
{
	int err = netlink_prepare(host, sock, requests, length);
	ssize_t filled;

	if (err)
		return err;
	if (!sock->replies)
		sock->replies = malloc(REPLIES_SIZE);
	if (!sock->replies)
		return diag_no_memory(host->diag);
	filled = timed_call(host, sock->target,
			    &(struct blocking_call){ exchange_gets, mnl_socket_get_fd(sock->mnl),
						     requests, length, sock->replies,
						     REPLIES_SIZE });
	if (filled == -EBADMSG)
		return netlink_malformed(host->diag, "the response to a get is truncated");
	if (filled < 0)
		return (int)filled;
	*replies = (struct messages){ sock->replies, (size_t)filled };
	return 0;
}
