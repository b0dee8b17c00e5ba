// SPDX-License-Identifier: MIT
#include "source/net/netdev.h"

#include "base/map.h"
#include "base/number.h"
#include "host/netns.h"
#include "host/text_fact.h"
#include "model/address.h"
#include "source/fact_types.h"

struct cached_netdev {
	int err;
	struct netdev netdev;
};

struct netdev_cache {
	struct map netdevs;
	bool ipoib_read;
	int ipoib_err;
	const struct ipoib *ipoib;
};

static void release_netdevs(void *state)
{
	map_free(&((struct netdev_cache *)state)->netdevs);
}

static const struct cache_kind cache_kind = { sizeof(struct netdev_cache), release_netdevs };

bool mac_parse(uint8_t *mac, const char *digits)
{
	uint64_t number;

	if (strlen(digits) != (size_t)2 * MAC_LENGTH || number_scan_digits(&digits, 16, &number) ||
	    *digits)
		return false;
	for (int i = MAC_LENGTH; i--; number >>= 8)
		mac[i] = (uint8_t)number;
	return true;
}

static void parse_number(struct netdev *netdev, const char *word, uint32_t number)
{
	if (!strcmp(word, "index")) {
		netdev->index = number;
	} else if (!strcmp(word, "mtu")) {
		netdev->mtu = number;
	} else if (!strcmp(word, "up")) {
		netdev->up = number;
	} else if (!strcmp(word, "carrier")) {
		netdev->carrier = number;
		netdev->has_carrier = true;
	} else if (!strcmp(word, "carrier-changes")) {
		netdev->carrier_changes = number;
	} else if (!strcmp(word, "vlan")) {
		netdev->vlan = (uint16_t)number;
		netdev->has_vlan = true;
	}
}

static void add_member(struct buf *members, char *text)
{
	struct bond_member member = { .name = strsep(&text, " ") };

	member.state = text;
	if (member.state)
		buf_add(members, &member, sizeof(member));
}

static int read_netdev(struct host *host, const char *name, struct arena *arena,
		       struct netdev *netdev)
{
	CLEANUP(buf_free) struct buf addresses = {}, members = {};
	char *text, *word, *value;
	struct address address;
	uint64_t number;
	int err = host_read_text_fact(host, FACT(netdev_fact, name, name), arena, &text);

	if (err)
		return err;
	while (text_fact_next(&text, &word, &value)) {
		if (!strcmp(word, "address") && address_parse(&address, value))
			buf_add(&addresses, &address, sizeof(address));
		else if (!strcmp(word, "hardware"))
			netdev->has_mac = mac_parse(netdev->mac, value);
		else if (!strcmp(word, "bond"))
			netdev->bond = value;
		else if (!strcmp(word, "vrf"))
			netdev->vrf = value;
		else if (!strcmp(word, "member"))
			add_member(&members, value);
		else if (!number_parse(value, UINT32_MAX, &number))
			parse_number(netdev, word, (uint32_t)number);
	}
	netdev->addresses = arena_copy(arena, buf_get_string(&addresses), addresses.length);
	netdev->address_count = BUF_COUNT(&addresses, struct address);
	netdev->members = arena_copy(arena, buf_get_string(&members), members.length);
	netdev->member_count = BUF_COUNT(&members, struct bond_member);
	if (!netdev->addresses || addresses.failed || !netdev->members || members.failed)
		err = host_fail_no_memory(host);
	return err;
}

int host_read_netdev(struct host *host, const char *name, const struct netdev **netdev)
{
	struct netdev_cache *cache = netns_get_cache(host, &cache_kind);
	struct cached_netdev *entry = nullptr;
	bool added = false;

	if (cache)
		entry = map_add(&cache->netdevs, name, strlen(name), sizeof(*entry), &added);
	if (!entry)
		return host_fail_no_memory(host);
	if (added)
		entry->err = read_netdev(host, name, &cache->netdevs.arena, &entry->netdev);
	*netdev = &entry->netdev;
	return entry->err && !added ? host_fail_errno(host, entry->err) : entry->err;
}

bool netdev_has_address(const struct netdev *netdev, const struct address *address)
{
	for (size_t i = 0; i < netdev->address_count; i++)
		if (!memcmp(netdev->addresses[i].bytes, address->bytes, sizeof(address->bytes)))
			return true;
	return false;
}

static bool parse_ipoib(struct ipoib *ipoib, const char *word, char *rest)
{
	const char *name = strsep(&rest, " "), *guid = strsep(&rest, " "),
		   *pkey = strsep(&rest, " ");
	uint64_t number;

	*ipoib = (struct ipoib){ .name = name, .child = !strcmp(word, "child") };
	if ((!ipoib->child && strcmp(word, "parent") != 0) || !pkey ||
	    number_parse(guid, UINT64_MAX, &ipoib->guid) || number_parse(pkey, UINT16_MAX, &number))
		return false;
	ipoib->pkey = (uint16_t)number;
	return true;
}

static int read_ipoib(struct host *host, struct arena *arena, const struct ipoib **link)
{
	char *text, *word, *value;
	int err = host_read_text_fact(host, FACT(ipoib_fact, nullptr), arena, &text);

	while (!err && text_fact_next(&text, &word, &value)) {
		struct ipoib *ipoib = arena_alloc(arena, sizeof(*ipoib));

		if (!ipoib) {
			err = host_fail_no_memory(host);
		} else if (parse_ipoib(ipoib, word, value)) {
			*link = ipoib;
			link = &ipoib->next;
		}
	}
	return err;
}

int host_read_ipoib(struct host *host, const struct ipoib **first)
{
	struct netdev_cache *cache = netns_get_cache(host, &cache_kind);

	if (!cache)
		return -ENOMEM;
	if (!cache->ipoib_read)
		cache->ipoib_err = read_ipoib(host, &cache->netdevs.arena, &cache->ipoib);
	cache->ipoib_read = true;
	*first = cache->ipoib;
	return cache->ipoib_err ? host_fail_errno(host, cache->ipoib_err) : 0;
}
