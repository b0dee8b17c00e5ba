/* SPDX-License-Identifier: MIT */
/*
 * Netlink sockets of any family. A socket runs one dump at a time, so a request that is made in the
 * middle of a dump gets a second socket. Idle sockets are reused.
 */
#ifndef SOURCE_NETLINK_SOCKET_H
#define SOURCE_NETLINK_SOCKET_H

#include "host/timeout.h"
#include "source/netlink/messages.h"

/* In the message of a refused change, this precedes the kernel's own text, and ")" follows it. */
#define KERNEL_TEXT_PREFIX " (kernel: "

/* The kernel makes a dump's datagrams as large as the buffers it has seen, up to about this. */
#define SOCKET_BUFFER 32768

struct netlink_family {
	int bus;
	const char *name; /* With its article, for messages. */
	void (*describe)(struct buf *text, const struct nlmsghdr *request); /* For the trace. */
	/* What the request waits for, if it blocks. */
	struct io_target (*target)(struct host *host, const struct nlmsghdr *request);
	/* Optional: the namespace that the request is for, if not always the current one. */
	const struct netns *(*netns)(struct host *host, const struct nlmsghdr *request);
	/* Set both if a module has the family, since opening a socket would load that module. */
	bool (*is_loaded)(void);
	const char *absence; /* The message for a kernel without it. */
};

struct netlink_socket {
	const struct netlink_family *family;
	struct netlink_socket *next;
	struct mnl_socket *mnl;
	const struct netns *netns; /* Where it was opened, unless that is the caller's own. */
	uint32_t sequence;
	struct io_target target; /* The latest request's target. */
	bool dumping;	  /* That request is a dump, so each receive makes the kernel work. */
	bool busy;	  /* A response has not been read to its end. */
	bool responded;	  /* The latest request's sink has had a message. */
	size_t window;	  /* How much of the buffer a receive offers. */
	size_t allocated; /* The kernel's memory for a dump's current datagram; 0 if unknown. */
	char *replies;	  /* Buffers for a batch of replies, or NULL. */
	alignas(struct nlmsghdr) char buffer[SOCKET_BUFFER];
};

/*
 * Acquires an idle socket, or a new one. -EPROTONOSUPPORT means that the kernel lacks the family.
 */
[[nodiscard]] int netlink_acquire(struct host *host, const struct netlink_family *family,
				  struct netlink_socket **sock);

/* Opens a new socket, whose datagram size no earlier receive has raised. */
[[nodiscard]] int netlink_open(struct host *host, const struct netlink_family *family,
			       struct netlink_socket **sock);

/* Makes the socket idle if it is @drained of replies, and else closes it. */
void netlink_release(struct host *host, struct netlink_socket *sock, bool drained);

/* Before these requests are sent: moves the socket to their namespace, and sets its target. */
[[nodiscard]] int netlink_prepare(struct host *host, struct netlink_socket *sock, const void *bytes,
				  size_t length);

/* Waits for one datagram, which is valid until the next. */
[[nodiscard]] int netlink_receive(struct host *host, struct netlink_socket *sock,
				  struct messages *messages);

/* For NLMSG_DONE and NLMSG_ERROR: 0, or the error that the message carries. */
[[nodiscard]] int netlink_get_status(struct host *host, const struct nlmsghdr *message);

/* Sends one request and passes each message of the response, padded, to @sink if not NULL. */
[[nodiscard]] int netlink_query(struct host *host, struct netlink_socket *sock,
				const struct nlmsghdr *request, const struct sink *sink);

/* Like netlink_query(), on any socket. A request whose whole response was dropped is sent again. */
[[nodiscard]] int netlink_exchange(struct host *host, const struct netlink_family *family,
				   const struct nlmsghdr *request, const struct sink *sink);

#endif
