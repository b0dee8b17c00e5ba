// SPDX-License-Identifier: MIT
#include "source/net/link_events.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#define KERNEL_UEVENTS 1
static constexpr int DRAIN_MAX = 4096;

static const struct {
	int bus;
	unsigned int groups;
	const char *required_text; /* What a message must hold to be of interest. */
} kinds[WAKEUP_SOCKETS] = {
	[WAKEUP_NETWORK] = { NETLINK_ROUTE, RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR,
			     "" },
	[WAKEUP_UEVENT] = { NETLINK_KOBJECT_UEVENT, KERNEL_UEVENTS, "SUBSYSTEM=infiniband" },
};

int link_events_open(struct link_events *events, struct host *host)
{
	*events = (struct link_events){};
	for (size_t i = 0; i < WAKEUP_SOCKETS; i++) {
		events->sockets[i] = mnl_socket_open2(kinds[i].bus, SOCK_CLOEXEC | SOCK_NONBLOCK);
		if (!events->sockets[i] ||
		    mnl_socket_bind(events->sockets[i], kinds[i].groups, MNL_SOCKET_AUTOPID)) {
			int err = -errno;

			return diag_fail(host->diag, err,
					 "cannot subscribe to the kernel's events: %s",
					 strerror(-err));
		}
		events->fds[i] = mnl_socket_get_fd(events->sockets[i]);
	}
	return 0;
}

void link_events_close(struct link_events *events)
{
	for (size_t i = 0; i < WAKEUP_SOCKETS; i++)
		if (events->sockets[i])
			mnl_socket_close(events->sockets[i]);
	*events = (struct link_events){};
}

bool link_events_drain(struct link_events *events)
{
	bool woken = false;
	char message[4096];

	for (size_t i = 0; i < WAKEUP_SOCKETS; i++) {
		for (int count = 0; count < DRAIN_MAX; count++) {
			ssize_t length = recv(events->fds[i], message, sizeof(message), 0);

			if (length < 0 && errno == EAGAIN)
				break;
			/* Lost events are a reason to read the state again too. */
			woken |= length < 0 ||
				 memmem(message, (size_t)length, kinds[i].required_text,
					strlen(kinds[i].required_text));
		}
	}
	return woken;
}
