// SPDX-License-Identifier: MIT
/* Produces the text facts about network interfaces from rtnetlink. */

#include <net/if.h>
#include <net/if_arp.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/link/vlan.h>

#include "host/files.h"
#include "host/text_fact.h"
#include "model/address.h"
#include "source/fact_types.h"
#include "source/net/rtnl.h"

static constexpr int STACKED_MAX = 8; /* As deep as the kernel lets interfaces nest. */

/* An IPoIB hardware address is a QP number and a GID. A broadcast GID holds the P_Key. */
static constexpr int IPOIB_ADDRESS_LENGTH = 20;
static constexpr int IPOIB_PKEY_AT = 8;
static constexpr int IPOIB_GUID_AT = 12;

static void add_bytes(struct buf *text, const struct nl_addr *address, size_t from, size_t to)
{
	const uint8_t *bytes = nl_addr_get_binary_addr(address);

	for (size_t i = from; i < to; i++)
		buf_add_hex(text, bytes[i], 2);
}

/* The interface that @link is stacked on, or 0 if there is none in this namespace. */
static int get_lower_index(struct rtnl_link *link)
{
	int32_t namespace;

	if (!rtnl_link_get_link_netnsid(link, &namespace) ||
	    rtnl_link_get_link(link) == rtnl_link_get_ifindex(link))
		return 0;
	return rtnl_link_get_link(link);
}

/* RoCE tags its frames with the VLAN under a macvlan, too. */
static void add_vlan(struct host *host, struct buf *text, struct rtnl_link *link, int depth)
{
	struct rtnl_link *lower = nullptr;

	if (rtnl_link_is_vlan(link)) {
		buf_printf(text, "vlan %d\n", rtnl_link_vlan_get_id(link));
	} else if (depth < STACKED_MAX && get_lower_index(link) &&
		   !rtnl_read_link(host, get_lower_index(link), nullptr, &lower)) {
		add_vlan(host, text, lower, depth + 1);
		rtnl_link_put(lower);
	}
}

/* @netdev, if not NULL, is written ahead of the address. */
static void add_address(struct buf *text, const char *netdev, struct rtnl_addr *entry)
{
	struct nl_addr *local = rtnl_addr_get_local(entry);
	int family = rtnl_addr_get_family(entry);
	struct address address;

	if (!local || nl_addr_get_len(local) != (family == AF_INET ? 4 : 16) ||
	    (family != AF_INET && family != AF_INET6))
		return;
	address_set(&address, nl_addr_get_binary_addr(local), nl_addr_get_len(local));
	buf_add_string(text, "address ");
	if (netdev)
		buf_printf(text, "%s ", netdev);
	address_format(text, &address, STYLE_PLAIN);
	buf_printf(text, "/%d\n", rtnl_addr_get_prefixlen(entry));
}

static int add_addresses(struct host *host, struct buf *text, const char *netdev, int index)
{
	struct nl_cache *addresses;
	int err = rtnl_read_addresses(host, &addresses);

	if (err)
		return err;
	for (struct nl_object *entry = nl_cache_get_first(addresses); entry;
	     entry = nl_cache_get_next(entry))
		if (rtnl_addr_get_ifindex((struct rtnl_addr *)entry) == index)
			add_address(text, netdev, (struct rtnl_addr *)entry);
	return 0;
}

static bool is_kind(struct rtnl_link *link, const char *kind)
{
	return rtnl_link_get_type(link) && !strcmp(rtnl_link_get_type(link), kind);
}

static bool has_carrier(struct rtnl_link *link)
{
	return rtnl_link_get_flags(link) & IFF_UP && rtnl_link_get_carrier(link);
}

static void add_carrier(struct buf *text, struct rtnl_link *link)
{
	uint32_t changes;

	buf_printf(text, "carrier %d\n", has_carrier(link));
	if (!rtnl_link_get_carrier_changes(link, &changes))
		buf_printf(text, "carrier-changes %u\n", changes);
}

static void add_master(struct host *host, struct buf *text, struct rtnl_link *link)
{
	struct rtnl_link *master = nullptr;

	if (!rtnl_link_get_master(link) ||
	    rtnl_read_link(host, rtnl_link_get_master(link), nullptr, &master))
		return;
	if (is_kind(master, "bond") || is_kind(master, "vrf"))
		buf_printf(text, "%s %s\n", rtnl_link_get_type(master), rtnl_link_get_name(master));
	rtnl_link_put(master);
}

/* libnl does not decode a member's role, so that comes from sysfs. */
static const char *read_member_state(struct host *host, struct rtnl_link *member)
{
	CLEANUP(buf_free) struct buf role = {};

	if (!has_carrier(member))
		return "down";
	bool backup = !host_read(host, &role, "/sys/class/net/%s/bonding_slave/state",
				 rtnl_link_get_name(member)) &&
		      !strcmp(buf_get_string(&role), "backup");
	return backup ? "backup" : "up";
}

static int add_members(struct host *host, struct buf *text, struct rtnl_link *bond)
{
	struct nl_cache *links;
	int err = rtnl_read_links(host, &links);

	if (err)
		return err;
	for (struct nl_object *next = nl_cache_get_first(links); next;
	     next = nl_cache_get_next(next)) {
		struct rtnl_link *link = (struct rtnl_link *)next;

		if (rtnl_link_get_master(link) == rtnl_link_get_ifindex(bond))
			buf_printf(text, "member %s %s\n", rtnl_link_get_name(link),
				   read_member_state(host, link));
	}
	nl_cache_free(links);
	return 0;
}

static int produce_netdev(struct host *host, const void *name, const struct sink *sink)
{
	struct buf text = {};
	struct nl_addr *hardware;
	struct rtnl_link *link;
	int err = rtnl_read_link(host, 0, name, &link);

	if (err)
		return err;
	buf_printf(&text, "index %d\nmtu %u\nup %d\n", rtnl_link_get_ifindex(link),
		   rtnl_link_get_mtu(link), !!(rtnl_link_get_flags(link) & IFF_UP));
	hardware = rtnl_link_get_addr(link);
	if (hardware) {
		buf_add_string(&text, "hardware ");
		add_bytes(&text, hardware, 0, nl_addr_get_len(hardware));
		buf_add_char(&text, '\n');
	}
	add_vlan(host, &text, link, 0);
	add_carrier(&text, link);
	add_master(host, &text, link);
	err = add_addresses(host, &text, nullptr, rtnl_link_get_ifindex(link));
	if (!err && is_kind(link, "bond"))
		err = add_members(host, &text, link);
	rtnl_link_put(link);
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type netdev_fact = {
	.key = "netdev <name>",
	.lines = "<index|mtu|up|vlan|carrier|carrier-changes> <number>\nhardware <hardware>\n"
		 "address <address>\n<bond|vrf> <name>\nmember <name> <up|down|backup>",
	.scope = FACT_SCOPE_NETNS,
	.expected = true,
	.produce = produce_netdev,
};

static int produce_interfaces(struct host *host, const void *unused, const struct sink *sink)
{
	struct buf text = {};
	struct nl_cache *links;
	int err = rtnl_read_links(host, &links);

	if (err)
		return err;
	for (struct nl_object *next = nl_cache_get_first(links); !err && next;
	     next = nl_cache_get_next(next)) {
		struct rtnl_link *link = (struct rtnl_link *)next;
		const struct nl_addr *hardware = rtnl_link_get_addr(link);

		if (rtnl_link_get_arptype(link) != ARPHRD_ETHER || !hardware)
			continue;
		buf_printf(&text, "hardware %s ", rtnl_link_get_name(link));
		add_bytes(&text, hardware, 0, nl_addr_get_len(hardware));
		buf_add_char(&text, '\n');
		err = add_addresses(host, &text, rtnl_link_get_name(link),
				    rtnl_link_get_ifindex(link));
	}
	nl_cache_free(links);
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type interfaces_fact = {
	.key = "interfaces",
	.lines = "hardware <name> <hardware>\naddress <name> <address>",
	.scope = FACT_SCOPE_NETNS,
	.produce = produce_interfaces,
};

static void add_ipoib(struct buf *text, struct rtnl_link *link)
{
	struct nl_addr *own = rtnl_link_get_addr(link), *all = rtnl_link_get_broadcast(link);
	const char *kind = rtnl_link_get_type(link);
	int parent = rtnl_link_get_link(link);

	/* A bond inherits the type and the address of its member. */
	if (rtnl_link_get_arptype(link) != ARPHRD_INFINIBAND ||
	    (kind && strcmp(kind, "ipoib") != 0) || !own ||
	    nl_addr_get_len(own) != IPOIB_ADDRESS_LENGTH || !all ||
	    nl_addr_get_len(all) != IPOIB_ADDRESS_LENGTH)
		return;
	buf_printf(text, "%s %s 0x",
		   parent && parent != rtnl_link_get_ifindex(link) ? "child" : "parent",
		   rtnl_link_get_name(link));
	add_bytes(text, own, IPOIB_GUID_AT, IPOIB_ADDRESS_LENGTH);
	buf_add_string(text, " 0x");
	add_bytes(text, all, IPOIB_PKEY_AT, IPOIB_PKEY_AT + 2);
	buf_add_char(text, '\n');
}

static int produce_ipoib(struct host *host, const void *unused, const struct sink *sink)
{
	struct buf text = {};
	struct nl_cache *links;
	int err = rtnl_read_links(host, &links);

	if (err)
		return err;
	for (struct nl_object *link = nl_cache_get_first(links); link;
	     link = nl_cache_get_next(link))
		add_ipoib(&text, (struct rtnl_link *)link);
	nl_cache_free(links);
	return text_fact_send(host, sink, &text, 0);
}

const struct fact_type ipoib_fact = {
	.key = "ipoib",
	.lines = "<parent|child> <name> <guid> <number>",
	.scope = FACT_SCOPE_NETNS,
	.expected = true,
	.produce = produce_ipoib,
};
