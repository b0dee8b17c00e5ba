/* SPDX-License-Identifier: MIT */
/* RDMA's family of netlink. */
#ifndef SOURCE_NLDEV_SOCKET_H
#define SOURCE_NLDEV_SOCKET_H

#include "source/netlink/socket.h"
#include "source/nldev/attrs.h"

/* The maximum response to a get at any page size: NLMSG_GOODSIZE. */
static constexpr size_t SOCKET_REPLY_MAX = 8192;
/* The gets in one send. A socket's receive buffer holds that many replies. */
static constexpr uint32_t SOCKET_BATCH = 64;

extern const struct netlink_family nldev_family;

/*
 * Appends "COMMAND [dump] ATTRIBUTE=VALUE..." in decimal, or x and hex for a non-integer. Returns
 * the content of @key.
 */
const char *request_format_key_part(struct buf *key, const struct nlmsghdr *request);

#define nldev_acquire(host, sock) netlink_acquire(host, &nldev_family, sock)
#define nldev_open(host, sock) netlink_open(host, &nldev_family, sock)
#define nldev_exchange(host, ...) netlink_exchange(host, &nldev_family, __VA_ARGS__)

/*
 * Sends gets of equal length, and returns the @replies, which are valid until the next batch. Some
 * may be missing: the kernel drops those that overrun the socket, and once the replies fill their
 * buffer no more gets are sent.
 */
[[nodiscard]] int nldev_batch(struct host *host, struct netlink_socket *sock, const void *requests,
			      size_t length, struct messages *replies);

#endif
