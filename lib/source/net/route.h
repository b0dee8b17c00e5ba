/* SPDX-License-Identifier: MIT */
/* The kernel's routes. That to a peer is not a fact: no capture can hold the route to every peer.
 */
#ifndef SOURCE_NET_ROUTE_H
#define SOURCE_NET_ROUTE_H

#include <net/if.h>

#include "host/host.h"
#include "model/value.h"

struct route {
	struct address source;
	char netdev[IF_NAMESIZE];
	bool to_self; /* The peer is this host, so the interface is lo wherever the address is. */
};

/* @peer is an address, which may end in %INTERFACE, or a name. A replay refuses it. */
[[nodiscard]] int host_read_route(struct host *host, const char *peer, struct route *route);

/* Checks the form of @peer as host_read_route() does, without a resolver or kernel query. */
[[nodiscard]] int route_check_peer(struct host *host, const char *peer);

/* Gives the interface of the IPv4 default route. */
[[nodiscard]] int host_read_default_netdev(struct host *host, char netdev[IF_NAMESIZE]);

/* Gives the interface of the route from @source, an IPv4 address with a prefix, to its subnet. */
[[nodiscard]] int host_read_subnet_netdev(struct host *host, const struct address *source,
					  char netdev[IF_NAMESIZE]);

#endif
