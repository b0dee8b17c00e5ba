/* SPDX-License-Identifier: MIT */
/* The unicast routes through an interface. They apply to a peer that no QP names any more. */
#ifndef SOURCE_NET_ROUTE_TABLE_H
#define SOURCE_NET_ROUTE_TABLE_H

#include "base/arena.h"
#include "host/host.h"
#include "model/value.h"

struct route_entry {
	struct address destination; /* With its prefix. */
	struct address gateway;
	bool has_gateway;
	uint32_t table;
	struct route_entry *next;
};

/*
 * Builds the list in @arena, from every routing table. If no route matches an IPv4 peer, the kernel
 * sends ARP requests for it on @netdev.
 */
[[nodiscard]] int host_read_routes(struct host *host, const char *netdev, struct arena *arena,
				   struct route_entry **first);

#endif
