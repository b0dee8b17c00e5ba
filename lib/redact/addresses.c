// SPDX-License-Identifier: MIT
/*
 * Pseudonyms for addresses. As in Crypto-PAn, a keyed hash of the bits before each bit decides
 * whether it is flipped. That is a permutation, and it maps every subnet onto one of the same size.
 */
#include <endian.h>

#include "model/address.h"
#include "redact/pseudonyms.h"

#define LOCAL_BIT_OF_MAC (UINT64_C(1) << 41)
#define GROUP_BIT_OF_MAC (UINT64_C(1) << 40)
#define LID_PATH_BITS 7
#define LID_MULTICAST 0xc000
#define LINK_LOCAL UINT64_C(0xfe80000000000000)

/* The first @bits of a value that is aligned to the left. A list of these ends with 0 bits. */
struct prefix {
	uint64_t value;
	unsigned int bits;
};

#define IPV4(a, b, bits) { (uint64_t)(a) << 56 | (uint64_t)(b) << 48, bits }

static const struct prefix ipv4_ranges[] = {
	IPV4(0, 0, 32),
	IPV4(10, 0, 8),
	IPV4(100, 64, 10),
	IPV4(172, 16, 12),
	IPV4(192, 168, 16),
	IPV4(169, 254, 16),
	IPV4(224, 0, 4),
	{ 0x7f00000100000000, 32 },
	{ 0xffffffff00000000, 32 },
	{},
};

static const struct prefix ipv6_ranges[] = {
	{ 0, 64 },
	{ 0x2000000000000000, 3 },
	{ 0xfd00000000000000, 8 },
	{ LINK_LOCAL, 64 },
	{ 0xfec0000000000000, 10 },
	{ 0xff00000000000000, 8 },
	{},
};

static uint64_t mask_prefix(uint64_t value, unsigned int bits)
{
	return bits ? value & UINT64_MAX << (64 - bits) : 0;
}

static bool is_range_ancestor(const struct prefix *ranges, uint64_t head, unsigned int bits)
{
	for (; ranges->bits; ranges++)
		if (bits < ranges->bits && mask_prefix(ranges->value, bits) == head)
			return true;
	return false;
}

/* Permutes values of @bits, so that each of the @ranges is mapped onto itself. */
static uint64_t permute_bits(const struct pseudonym_map *map, const char *kind, uint64_t value,
			     unsigned int bits, const struct prefix *ranges)
{
	uint64_t flips = 0;

	for (unsigned int i = 0; i < bits; i++) {
		uint64_t head = mask_prefix(value << (64 - bits), i);
		uint64_t node = htobe64(head | UINT64_C(1) << (63 - i));

		flips <<= 1;
		if (!is_range_ancestor(ranges, head, i))
			flips |= pseudonym_hash(map, kind, &node, sizeof(node)) & 1;
	}
	return value ^ flips;
}

/* The local bit has no effect on the others, since EUI-64 inverts it and some drivers do not. */
static uint64_t permute_mac(const struct pseudonym_map *map, uint64_t mac)
{
	/* An iWARP GID starts with a MAC, and must not come to have another scope. */
	static const struct prefix scopes[] = { { 0xfc80000000000000, 10 }, { 0 } };
	const uint64_t flags = LOCAL_BIT_OF_MAC | GROUP_BIT_OF_MAC;

	return (permute_bits(map, "mac", mac & ~LOCAL_BIT_OF_MAC, 48, scopes) & ~flags) |
	       (mac & flags);
}

uint64_t pseudonymize_mac(const struct pseudonym_map *map, uint64_t mac)
{
	return mac & ~LOCAL_BIT_OF_MAC ? permute_mac(map, mac) : mac;
}

/* A GUID is made from a MAC by putting ff:fe in its middle, or on some adapters 03:00. */
uint64_t pseudonymize_guid(const struct pseudonym_map *map, uint64_t guid)
{
	static const struct prefix zero[] = { { 0, 64 }, { 0 } };
	uint64_t middle = guid >> 24 & 0xffff, mac;

	if (middle != 0xfffe && middle != 0x0300)
		return permute_bits(map, "guid", guid, 64, zero);
	mac = pseudonymize_mac(map, guid >> 40 << 24 | (guid & 0xffffff));
	return mac >> 24 << 40 | middle << 24 | (mac & 0xffffff);
}

uint64_t pseudonymize_subnet_prefix(const struct pseudonym_map *map, uint64_t prefix)
{
	return permute_bits(map, "ipv6", prefix, 64, ipv6_ranges);
}

/* The low bits stay, because with an LMC they choose a path to the same port. */
uint32_t pseudonymize_lid(const struct pseudonym_map *map, uint32_t lid)
{
	static const struct prefix multicast[] = { { (uint64_t)LID_MULTICAST << 48, 2 }, { 0 } };
	uint64_t block;

	if (!lid || lid >= LID_MULTICAST)
		return lid;
	block = permute_bits(map, "lid", lid >> LID_PATH_BITS, 16 - LID_PATH_BITS, multicast);
	lid = (uint32_t)block << LID_PATH_BITS | lid % (1U << LID_PATH_BITS);
	/* 0 stays 0, so the LID that would become 0 gets what 0 would have become. */
	return lid   ?:
		       (uint32_t)permute_bits(map, "lid", 0, 16 - LID_PATH_BITS, multicast)
			       << LID_PATH_BITS;
}

void pseudonymize_ipv4(const struct pseudonym_map *map, uint8_t bytes[4])
{
	uint32_t address;

	memcpy(&address, bytes, sizeof(address));
	address = htobe32((uint32_t)permute_bits(map, "ipv4", be32toh(address), 32, ipv4_ranges));
	memcpy(bytes, &address, sizeof(address));
}

/* The halves are mapped apart, so that the lower one remains the GUID of its port. */
void pseudonymize_gid(const struct pseudonym_map *map, uint8_t bytes[16])
{
	uint64_t halves[2], prefix, guid;

	memcpy(halves, bytes, sizeof(halves));
	prefix = be64toh(halves[0]);
	guid = be64toh(halves[1]);
	if (!prefix && guid >> 32 == 0xffff) {
		pseudonymize_ipv4(map, bytes + 12);
		return;
	}
	/* The GID of an iWARP port is its MAC, followed by zeros. */
	if (!guid && !(prefix & 0xffff) && prefix != LINK_LOCAL)
		halves[0] = htobe64(pseudonymize_mac(map, prefix >> 16) << 16);
	else
		halves[0] = htobe64(pseudonymize_subnet_prefix(map, prefix));
	halves[1] = htobe64(pseudonymize_guid(map, guid));
	memcpy(bytes, halves, sizeof(halves));
}

bool pseudonymize_address(struct pseudonym_map *map, const char *text, struct buf *out)
{
	bool in_full = strlen(text) == strlen("0000:") * 8 - 1 && !strchr(text, '/');
	struct address address;

	if (!address_parse(&address, text))
		return false;
	pseudonymize_gid(map, address.bytes);
	address_format(out, &address, in_full && !address.has_port ? STYLE_GID : STYLE_PLAIN);
	return true;
}
