/* SPDX-License-Identifier: MIT */
/* An interface's ARP and IPv6 neighbour entries. */
#ifndef SOURCE_NET_NEIGHBOURS_H
#define SOURCE_NET_NEIGHBOURS_H

#include "base/arena.h"
#include "source/net/netdev.h"

enum neighbour_state : uint8_t {
	NEIGHBOUR_INCOMPLETE, /* A request is outstanding, and none has been answered. */
	NEIGHBOUR_FAILED,
	NEIGHBOUR_STALE, /* It was resolved, and has not been confirmed recently. */
	NEIGHBOUR_REACHABLE,
	NEIGHBOUR_PERMANENT,
};

struct neighbour {
	struct address address;
	enum neighbour_state state;
	bool has_mac;
	uint8_t mac[MAC_LENGTH];
	struct neighbour *next;
};

/*
 * Builds the list in @arena. A missing entry proves nothing, since an adapter's traffic does not
 * refresh it.
 */
[[nodiscard]] int host_read_neighbours(struct host *host, const char *netdev, struct arena *arena,
				       struct neighbour **first);

#endif
