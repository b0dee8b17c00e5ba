// SPDX-License-Identifier: MIT
#include "source/netlink/socket.h"

#include <linux/sock_diag.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "host/netns.h"

static constexpr int OVERRUNS_MAX = 4;

static int fail_open(struct host *host, const struct netlink_family *family, int err)
{
	if (family->absence && (err == -EPROTONOSUPPORT || err == -EAFNOSUPPORT))
		return diag_fail_as(host->diag, -EPROTONOSUPPORT, ERROR_NO_NETLINK_FAMILY, "%s",
				    family->absence);
	return diag_fail(host->diag, err, "cannot open %s netlink socket: %s", family->name,
			 strerror(-err));
}

/* Replaces the kernel's socket with one in @netns, to which it belongs for life. */
static int open_in_netns(struct host *host, struct netlink_socket *sock, const struct netns *netns)
{
	struct mnl_socket *mnl;
	int original_netns_fd, err = netns_enter(host, netns, &original_netns_fd);

	if (err)
		return err;
	mnl = mnl_socket_open2(sock->family->bus, SOCK_CLOEXEC);
	netns_leave(original_netns_fd);
	if (!mnl || mnl_socket_bind(mnl, 0, MNL_SOCKET_AUTOPID)) {
		err = fail_open(host, sock->family, exhaustion_record(-errno));
		if (mnl)
			mnl_socket_close(mnl);
		return diag_result(err);
	}
	if (sock->mnl)
		mnl_socket_close(sock->mnl);
	sock->mnl = mnl;
	sock->netns = netns;
	return 0;
}

int netlink_open(struct host *host, const struct netlink_family *family,
		 struct netlink_socket **sock)
{
	struct netlink_socket *opened;
	int err;

	if (!host->changing && family->is_loaded && !family->is_loaded())
		return diag_result(fail_open(host, family, -EPROTONOSUPPORT));
	opened = calloc(1, sizeof(*opened));
	if (!opened)
		return diag_no_memory(host->diag);
	opened->family = family;
	opened->window = SOCKET_BUFFER;
	err = open_in_netns(host, opened, nullptr);
	if (err) {
		netlink_release(host, opened, false);
		return diag_result(err);
	}
	*sock = opened;
	return 0;
}

static void close_sockets(void *list)
{
	for (struct netlink_socket *sock = *(struct netlink_socket **)list, *next; sock;
	     sock = next) {
		next = sock->next;
		if (sock->mnl)
			mnl_socket_close(sock->mnl);
		free(sock->replies);
		free(sock);
	}
}

/*
 * The list of sockets that are not in use, or NULL if there is no memory for it. A socket pins its
 * namespace, so those that may be in another one end with the snapshot.
 */
static struct netlink_socket **get_idle_list(struct host *host)
{
	static const struct cache_kind kind = { sizeof(struct netlink_socket *), close_sockets };

	return cache_get(host->namespaces ? &host->caches : &host->persistent, &kind);
}

int netlink_acquire(struct host *host, const struct netlink_family *family,
		    struct netlink_socket **sock)
{
	struct netlink_socket **idle = get_idle_list(host);

	while (idle && *idle && (*idle)->family != family)
		idle = &(*idle)->next;
	if (!idle || !*idle)
		return netlink_open(host, family, sock);
	*sock = *idle;
	*idle = (*idle)->next;
	return 0;
}

void netlink_release(struct host *host, struct netlink_socket *sock, bool drained)
{
	struct netlink_socket **idle = drained ? get_idle_list(host) : nullptr;

	sock->dumping = false;
	sock->next = idle ? *idle : nullptr;
	if (idle)
		*idle = sock;
	else
		close_sockets(&sock);
}

static void trace_requests(struct diag *diag, const struct netlink_family *family,
			   const struct nlmsghdr *first, size_t length)
{
	CLEANUP(buf_free) struct buf text = {};

	family->describe(&text, first);
	if (length > first->nlmsg_len)
		buf_printf(&text, ", and %zu more like it", length / first->nlmsg_len - 1);
	diag_trace(diag, TRACE_REQUESTS, "%s", buf_get_string(&text));
}

int netlink_prepare(struct host *host, struct netlink_socket *sock, const void *bytes,
		    size_t length)
{
	const struct netns *netns =
		sock->family->netns ? sock->family->netns(host, bytes) : host->netns;
	int err;

	if (!netns_is_foreign(host, netns))
		netns = nullptr;
	err = netns == sock->netns ? 0 : open_in_netns(host, sock, netns);
	if (err)
		return err;
	if (host->diag->traced & TRACE_REQUESTS)
		trace_requests(host->diag, sock->family, bytes, length);
	sock->target = sock->family->target(host, bytes);
	sock->dumping = ((const struct nlmsghdr *)bytes)->nlmsg_flags & NLM_F_DUMP;
	return 0;
}

static ssize_t receive_into_buffer(struct host *host, struct netlink_socket *sock)
{
	int fd = mnl_socket_get_fd(sock->mnl);
	ssize_t length;

	if (sock->dumping)
		return timed_receive(host, sock->target, fd, sock->buffer, sock->window);
	length = receive_datagram(
		&(struct blocking_call){ .fd = fd, .out = sock->buffer, .out_size = sock->window });
	return length < 0 ? host_fail_errno(host, (int)length) : length;
}

int netlink_receive(struct host *host, struct netlink_socket *sock, struct messages *messages)
{
	ssize_t length = receive_into_buffer(host, sock);

	if (length < 0)
		return (int)length;
	/* The kernel treats a driver's positive status as "more to come", and sends nothing. */
	if (!length)
		return diag_fail_as(host->diag, -EPROTO, ERROR_DUMP_STALLED,
				    "the dump does not advance: the driver fails without an errno");
	*messages = (struct messages){ sock->buffer, (size_t)length };
	return 0;
}

/* A dump that fails halfway has its error in NLMSG_DONE, which mnl_cb_run() ignores. */
int netlink_get_status(struct host *host, const struct nlmsghdr *message)
{
	int error = 0;

	if (mnl_nlmsg_get_payload_len(message) >= sizeof(error))
		memcpy(&error, mnl_nlmsg_get_payload(message), sizeof(error));
	else if (message->nlmsg_type == NLMSG_ERROR)
		return diag_fail(host->diag, -EBADMSG,
				 "malformed netlink message: an error without a number");
	if (error > 0 || error < -LARGEST_ERRNO)
		return diag_fail(host->diag, -EPROTO,
				 "the driver failed with the status %d, which is no errno", error);
	return error ? host_fail_errno(host, error) : 0;
}

/* A dump queues one datagram at a time, so the socket's memory is what that one was given. */
static size_t get_queued_memory(const struct netlink_socket *sock)
{
	uint32_t memory[SK_MEMINFO_VARS];
	socklen_t length = sizeof(memory);

	if (getsockopt(mnl_socket_get_fd(sock->mnl), SOL_SOCKET, SO_MEMINFO, memory, &length))
		return 0;
	return memory[SK_MEMINFO_RMEM_ALLOC];
}

/* Appends the text of the extended acknowledgement @message, if it has one, to the error. */
static void append_kernel_text(struct host *host, const struct nlmsghdr *message,
			       const struct nlmsghdr *request)
{
	size_t offset = sizeof(int) + request->nlmsg_len;
	const struct nlattr *attr;

	if (!(message->nlmsg_flags & NLM_F_ACK_TLVS) || mnl_nlmsg_get_payload_len(message) < offset)
		return;
	mnl_attr_for_each(attr, message, offset)
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG &&
		    !mnl_attr_validate(attr, MNL_TYPE_NUL_STRING)) {
			error_cause_set(&host->diag->cause, ERROR_EXTACK, mnl_attr_get_str(attr));
			diag_add_context(host->diag, "%s" KERNEL_TEXT_PREFIX "%s)",
					 host->diag->error, mnl_attr_get_str(attr));
		}
}

int netlink_query(struct host *host, struct netlink_socket *sock, const struct nlmsghdr *request,
		  const struct sink *sink)
{
	struct nlmsghdr *copy = memcpy(sock->buffer, request, request->nlmsg_len);
	bool dump = request->nlmsg_flags & NLM_F_DUMP;
	struct messages messages = {};
	const struct nlmsghdr *message;
	int err;

	copy->nlmsg_seq = ++sock->sequence;
	sock->busy = true;
	sock->responded = false;
	err = netlink_prepare(host, sock, copy, copy->nlmsg_len);
	/* If this fails, an error only lacks the kernel's text. */
	if (!err && request->nlmsg_flags & NLM_F_ACK)
		mnl_socket_setsockopt(sock->mnl, NETLINK_EXT_ACK, &(int){ 1 }, sizeof(int));
	if (!err)
		err = timed_send(host, sock->target, mnl_socket_get_fd(sock->mnl), copy,
				 copy->nlmsg_len);
	while (!err && sock->busy) {
		err = messages_next(&messages, &message, host->diag);
		if (err <= 0) {
			sock->allocated = dump ? get_queued_memory(sock) : 0;
			err = err ? err : netlink_receive(host, sock, &messages);
		} else if (message->nlmsg_seq != sock->sequence ||
			   message->nlmsg_type == NLMSG_NOOP) {
			err = 0;
		} else if (message->nlmsg_type == NLMSG_DONE ||
			   message->nlmsg_type == NLMSG_ERROR) {
			sock->busy = false;
			err = netlink_get_status(host, message);
			if (err && request->nlmsg_flags & NLM_F_ACK)
				append_kernel_text(host, message, request);
		} else {
			sock->busy = dump || request->nlmsg_flags & NLM_F_ACK;
			sock->responded = true;
			err = sink ? sink->write(message, MNL_ALIGN(message->nlmsg_len),
						 sink->data) :
				     0;
		}
	}
	return err;
}

int netlink_exchange(struct host *host, const struct netlink_family *family,
		     const struct nlmsghdr *request, const struct sink *sink)
{
	/* A change may have been made although its acknowledgement was dropped. */
	int tries = request->nlmsg_flags & NLM_F_ACK ? 1 : OVERRUNS_MAX, err;
	bool responded;

	do {
		struct netlink_socket *sock;

		err = netlink_acquire(host, family, &sock);
		if (err)
			return err;
		err = netlink_query(host, sock, request, sink);
		responded = sock->responded;
		netlink_release(host, sock, !sock->busy);
	} while (err == -ENOBUFS && !responded && --tries);
	return err;
}
