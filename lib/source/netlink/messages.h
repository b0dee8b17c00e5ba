/* SPDX-License-Identifier: MIT */
/* Walks the messages of a datagram or a fact, of any netlink family. */
#ifndef SOURCE_NETLINK_MESSAGES_H
#define SOURCE_NETLINK_MESSAGES_H

#include <libmnl/libmnl.h>

#include "base/diag.h"

#define netlink_malformed(diag, ...) \
	diag_fail(diag, -EBADMSG, "malformed netlink message: " __VA_ARGS__)

struct messages {
	const char *next;
	size_t left;
};

/* Returns 1 with the next message, 0 at the end, or -EBADMSG. */
[[nodiscard]] int messages_next(struct messages *messages, const struct nlmsghdr **message,
				struct diag *diag);

#endif
