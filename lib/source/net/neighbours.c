// SPDX-License-Identifier: MIT
#include "source/net/neighbours.h"

#include <linux/neighbour.h>
#include <netinet/ether.h>
#include <netlink/route/neighbour.h>

#include "host/text_fact.h"
#include "model/address.h"
#include "source/fact_types.h"
#include "source/net/rtnl.h"

/* Entries in other states, such as those of multicast addresses, name no peer. */
static const struct {
	const char *name;
	int kernel_states;
} states[] = {
	[NEIGHBOUR_INCOMPLETE] = { "incomplete", NUD_INCOMPLETE },
	[NEIGHBOUR_FAILED] = { "failed", NUD_FAILED },
	[NEIGHBOUR_STALE] = { "stale", NUD_STALE | NUD_DELAY | NUD_PROBE },
	[NEIGHBOUR_REACHABLE] = { "reachable", NUD_REACHABLE },
	[NEIGHBOUR_PERMANENT] = { "permanent", NUD_PERMANENT },
};

static void add_entry(struct buf *text, struct rtnl_neigh *entry)
{
	struct nl_addr *peer = rtnl_neigh_get_dst(entry), *mac = rtnl_neigh_get_lladdr(entry);
	char word[INET6_ADDRSTRLEN];
	size_t state = 0;

	while (state < ARRAY_SIZE(states) &&
	       !(rtnl_neigh_get_state(entry) & states[state].kernel_states))
		state++;
	if (!peer || state == ARRAY_SIZE(states))
		return;
	buf_printf(text, "%s %s", states[state].name, nl_addr2str(peer, word, sizeof(word)));
	if (mac && nl_addr_get_len(mac) == MAC_LENGTH)
		buf_printf(text, " %s", nl_addr2str(mac, word, sizeof(word)));
	buf_add_char(text, '\n');
}

static int produce_neighbours(struct host *host, const void *netdev, const struct sink *sink)
{
	struct nl_cache *entries;
	struct buf text = {};
	uint32_t ifindex;
	int err = rtnl_read_ifindex(host, netdev, &ifindex) ?:
			  rtnl_read_neighbours(host, ifindex, &entries);

	if (err)
		return err;
	for (struct nl_object *entry = nl_cache_get_first(entries); entry;
	     entry = nl_cache_get_next(entry))
		add_entry(&text, (struct rtnl_neigh *)entry);
	nl_cache_free(entries);
	return text_fact_send(host, sink, &text, 0);
}

const struct fact_type neighbours_fact = {
	.key = "neighbours <name>",
	.lines = "<stale|reachable|permanent> <address> <hardware>\n"
		 "<incomplete|failed|stale|reachable|permanent> <address>",
	.scope = FACT_SCOPE_NETNS,
	.produce = produce_neighbours,
};

static bool parse_entry(struct neighbour *entry, const char *state, char *text)
{
	struct ether_addr mac = {};

	*entry = (struct neighbour){};
	while (entry->state < ARRAY_SIZE(states) && strcmp(state, states[entry->state].name) != 0)
		entry->state++;
	if (entry->state == ARRAY_SIZE(states) ||
	    !address_parse(&entry->address, strsep(&text, " ")))
		return false;
	entry->has_mac = text && ether_aton_r(text, &mac);
	memcpy(entry->mac, &mac, sizeof(entry->mac));
	return true;
}

int host_read_neighbours(struct host *host, const char *netdev, struct arena *arena,
			 struct neighbour **first)
{
	CLEANUP(buf_free) struct buf content = {};
	int err = host_read_fact(host, FACT(neighbours_fact, netdev, netdev), &content);
	struct neighbour entry;
	char *state, *rest;

	*first = nullptr;
	for (char *text = content.data; !err && text_fact_next(&text, &state, &rest);) {
		if (!parse_entry(&entry, state, rest))
			continue;
		*first = arena_alloc(arena, sizeof(entry));
		if (!*first)
			return host_fail_no_memory(host);
		**first = entry;
		first = &(*first)->next;
	}
	return err;
}
