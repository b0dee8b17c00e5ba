/* SPDX-License-Identifier: MIT */
/* The network interfaces of the current namespace. The results last until the snapshot ends. */
#ifndef SOURCE_NET_NETDEV_H
#define SOURCE_NET_NETDEV_H

#include "host/host.h"
#include "model/value.h"

#define MAC_LENGTH 6

struct bond_member {
	const char *name;
	const char *state; /* "up", "backup" or "down". */
};

struct netdev {
	uint32_t index, mtu;
	bool up, has_mac, has_vlan;
	uint8_t mac[MAC_LENGTH];
	uint16_t vlan; /* Its own, or that of an interface under it. */
	const struct address *addresses;
	size_t address_count;

	bool has_carrier; /* The rest is known. A capture of release 1.0 lacks it. */
	bool carrier;
	uint32_t carrier_changes;
	const char *bond, *vrf; /* What it is a member of, or NULL. */
	const struct bond_member *members;
	size_t member_count;
};

/* Fails with -ENODEV if this namespace has none of that name. */
[[nodiscard]] int host_read_netdev(struct host *host, const char *name,
				   const struct netdev **netdev);

/* Parses 12 hex digits. */
bool mac_parse(uint8_t *mac, const char *digits);

bool netdev_has_address(const struct netdev *netdev, const struct address *address);

struct ipoib {
	const char *name;
	uint64_t guid; /* Of its port. */
	uint16_t pkey; /* The membership bit is always set. */
	bool child;
	const struct ipoib *next;
};

/* All IPoIB interfaces, as a list that may be empty. */
[[nodiscard]] int host_read_ipoib(struct host *host, const struct ipoib **first);

#endif
