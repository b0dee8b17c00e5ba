/* SPDX-License-Identifier: MIT */
/* Requests to rtnetlink. They always go to the live kernel, so only producers may make them. */
#ifndef SOURCE_NET_RTNL_H
#define SOURCE_NET_RTNL_H

#include "host/timeout.h"

/*
 * The target of every request that takes the RTNL lock, as those of DCB and ethtool do too. Any
 * driver can hold that lock, so no device is to blame, and all interfaces share one timeout.
 */
#define RTNETLINK io_target_printf("rtnetlink")

struct nl_cache;
struct nl_sock;
struct rtnl_link;

/* Gives a socket in the current namespace, for one producer. Its requests have the timeout. */
[[nodiscard]] int rtnl_get_socket(struct host *host, struct nl_sock **socket);

/* Fails with libnl's message for its error @code. */
int rtnl_fail(struct host *host, int code);

/* Unlike if_nametoindex(), it does not make the kernel run modprobe for that name. */
[[nodiscard]] int rtnl_read_ifindex(struct host *host, const char *name, uint32_t *index);

/* The link with this @name, or else with this @index. The caller releases it. */
[[nodiscard]] int rtnl_read_link(struct host *host, int index, const char *name,
				 struct rtnl_link **link);

/* All links. The caller frees the cache. */
[[nodiscard]] int rtnl_read_links(struct host *host, struct nl_cache **links);

/* All addresses, which are read once for each snapshot and namespace. The cache is borrowed. */
[[nodiscard]] int rtnl_read_addresses(struct host *host, struct nl_cache **addresses);

/* The neighbours and the routes of one interface. The caller frees the cache. */
[[nodiscard]] int rtnl_read_neighbours(struct host *host, uint32_t ifindex,
				       struct nl_cache **neighbours);
[[nodiscard]] int rtnl_read_routes(struct host *host, uint32_t ifindex, struct nl_cache **routes);

#endif
