/* SPDX-License-Identifier: MIT */
/* Signs that a port, a GID or a device may have changed: rtnetlink's events, and uevents. */
#ifndef SOURCE_NET_LINK_EVENTS_H
#define SOURCE_NET_LINK_EVENTS_H

#include "host/host.h"

enum {
	WAKEUP_NETWORK,
	WAKEUP_UEVENT,
	WAKEUP_SOCKETS
};

struct link_events {
	struct mnl_socket *sockets[WAKEUP_SOCKETS];
	int fds[WAKEUP_SOCKETS]; /* For poll(). */
};

/* Call link_events_close() even if this fails. */
[[nodiscard]] int link_events_open(struct link_events *events, struct host *host);
void link_events_close(struct link_events *events);

/* Reads the waiting events, and returns whether any of them calls for a new snapshot. */
bool link_events_drain(struct link_events *events);

#endif
