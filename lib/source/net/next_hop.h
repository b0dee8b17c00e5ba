/* SPDX-License-Identifier: MIT */
/* Whether the kernel could send to a peer, found without sending a packet. */
#ifndef SOURCE_NET_NEXT_HOP_H
#define SOURCE_NET_NEXT_HOP_H

#include "host/host.h"
#include "model/value.h"

enum next_hop {
	NEXT_HOP_FINE, /* Or nothing is known. */
	NEXT_HOP_NO_ROUTE,
	NEXT_HOP_NO_NEIGHBOUR,
};

/* Queries the route as the RDMA core does for a RoCE v2 path: from this source, through this
 * interface. */
enum next_hop host_read_next_hop(struct host *host, const char *netdev,
				 const struct address *source, const struct address *peer);

#endif
