// SPDX-License-Identifier: MIT
#include "source/net/route_table.h"

#include <arpa/inet.h>
#include <netlink/route/route.h>

#include "base/number.h"
#include "host/text_fact.h"
#include "model/address.h"
#include "source/fact_types.h"
#include "source/net/rtnl.h"

static void add_next_hop(struct buf *text, struct rtnl_route *route, struct rtnl_nexthop *hop)
{
	struct nl_addr *destination = rtnl_route_get_dst(route);
	struct nl_addr *gateway = rtnl_route_nh_get_gateway(hop) ?: rtnl_route_nh_get_via(hop);
	uint8_t family = rtnl_route_get_family(route), bytes[16] = {};
	char word[INET6_ADDRSTRLEN];

	/* The destination of a default route has no bytes. */
	if (nl_addr_get_len(destination) <= sizeof(bytes))
		memcpy(bytes, nl_addr_get_binary_addr(destination), nl_addr_get_len(destination));
	buf_printf(text, "route %u %s/%u", rtnl_route_get_table(route),
		   inet_ntop(family, bytes, word, sizeof(word)),
		   nl_addr_get_prefixlen(destination));
	if (gateway)
		buf_printf(text, " %s", nl_addr2str(gateway, word, sizeof(word)));
	buf_add_char(text, '\n');
}

static void add_route(struct buf *text, struct rtnl_route *route, uint32_t ifindex)
{
	uint8_t family = rtnl_route_get_family(route);

	if (rtnl_route_get_type(route) != RTN_UNICAST || (family != AF_INET && family != AF_INET6))
		return;
	for (int i = 0; i < rtnl_route_get_nnexthops(route); i++) {
		struct rtnl_nexthop *hop = rtnl_route_nexthop_n(route, i);

		if (rtnl_route_nh_get_ifindex(hop) == (int)ifindex)
			add_next_hop(text, route, hop);
	}
}

static int produce_routes(struct host *host, const void *netdev, const struct sink *sink)
{
	struct nl_cache *routes;
	struct buf text = {};
	uint32_t ifindex;
	int err = rtnl_read_ifindex(host, netdev, &ifindex) ?:
			  rtnl_read_routes(host, ifindex, &routes);

	if (err)
		return err;
	for (struct nl_object *route = nl_cache_get_first(routes); route;
	     route = nl_cache_get_next(route))
		add_route(&text, (struct rtnl_route *)route, ifindex);
	nl_cache_free(routes);
	return text_fact_send(host, sink, &text, 0);
}

const struct fact_type routes_fact = {
	.key = "routes <name>",
	.lines = "route <number> <address> <address>\nroute <number> <address>",
	.scope = FACT_SCOPE_NETNS,
	.produce = produce_routes,
};

static bool parse_entry(struct route_entry *entry, char *text)
{
	uint64_t table;

	*entry = (struct route_entry){};
	if (number_parse(strsep(&text, " "), UINT32_MAX, &table) || !text ||
	    !address_parse(&entry->destination, strsep(&text, " ")))
		return false;
	entry->table = (uint32_t)table;
	entry->has_gateway = text && address_parse(&entry->gateway, text);
	return true;
}

int host_read_routes(struct host *host, const char *netdev, struct arena *arena,
		     struct route_entry **first)
{
	CLEANUP(buf_free) struct buf content = {};
	int err = host_read_fact(host, FACT(routes_fact, netdev, netdev), &content);
	struct route_entry entry;
	char *word, *rest;

	*first = nullptr;
	for (char *text = content.data; !err && text_fact_next(&text, &word, &rest);) {
		if (strcmp(word, "route") != 0 || !parse_entry(&entry, rest))
			continue;
		*first = arena_alloc(arena, sizeof(entry));
		if (!*first)
			return host_fail_no_memory(host);
		**first = entry;
		first = &(*first)->next;
	}
	return err;
}
