// SPDX-License-Identifier: MIT
#include "model/address.h"

#include <arpa/inet.h>

#include "base/number.h"

static const uint8_t ipv4_prefix[12] = { [10] = 0xff, [11] = 0xff };

/* Offsets in each family's sockaddr. In AF_IB the port is the end of the service id. */
static const struct {
	sa_family_t family;
	uint8_t address_offset, address_length, port_offset;
} socket_layouts[] = {
	{ AF_INET, 4, 4, 2 },
	{ AF_INET6, 8, 16, 2 },
	{ AF_IB, 8, 16, 30 },
};

void address_set(struct address *address, const void *bytes, size_t length)
{
	*address = (struct address){ .ipv4 = length == 4 };
	memcpy(address->bytes, ipv4_prefix, sizeof(ipv4_prefix));
	memcpy(address->bytes + sizeof(address->bytes) - length, bytes, length);
}

bool address_from_socket(struct address *address, const void *socket, size_t length)
{
	const uint8_t *bytes = socket;
	sa_family_t family;

	if (length < sizeof(family))
		return false;
	memcpy(&family, socket, sizeof(family));
	for (size_t i = 0; i < ARRAY_SIZE(socket_layouts); i++) {
		size_t at = socket_layouts[i].address_offset, port = socket_layouts[i].port_offset;

		if (socket_layouts[i].family != family ||
		    length < at + socket_layouts[i].address_length || length < port + 2)
			continue;
		address_set(address, bytes + at, socket_layouts[i].address_length);
		address->port = (uint16_t)(bytes[port] << 8 | bytes[port + 1]);
		address->has_port = true;
		return true;
	}
	return false;
}

static bool parse_plain_address(struct address *address, const char *text, size_t length)
{
	char copy[INET6_ADDRSTRLEN] = "";
	uint8_t bytes[16];

	if (length >= sizeof(copy))
		return false;
	memcpy(copy, text, length);
	if (inet_pton(AF_INET, copy, bytes) == 1)
		address_set(address, bytes, 4);
	else if (inet_pton(AF_INET6, copy, bytes) == 1)
		address_set(address, bytes, 16);
	else
		return false;
	return true;
}

bool address_parse(struct address *address, const char *text)
{
	size_t length = strcspn(text, "/");
	bool bracket = *text == '[';
	const char *rest = text + length;
	uint64_t number;

	if (!parse_plain_address(address, text, length)) {
		length = strcspn(text + bracket, bracket ? "]" : ":");
		rest = text + bracket + length;
		if (!*rest || !parse_plain_address(address, text + bracket, length))
			return false;
		rest += bracket;
	}
	if (*rest == '/' && !number_parse(rest + 1, address->ipv4 ? 32 : 128, &number)) {
		address->has_prefix = true;
		address->prefix = (uint8_t)number;
	} else if (*rest == ':' && !number_parse(rest + 1, UINT16_MAX, &number)) {
		address->has_port = true;
		address->port = (uint16_t)number;
	} else if (*rest) {
		return false;
	}
	return true;
}

static int compare_prefix_bits(const struct address *a, const struct address *b, size_t bits)
{
	size_t whole = bits / 8, ignored = 8 - bits % 8;
	int order = memcmp(a->bytes, b->bytes, whole);

	if (order || bits % 8 == 0)
		return order;
	return COMPARE(a->bytes[whole] >> ignored, b->bytes[whole] >> ignored);
}

bool address_matches(const struct address *address, const struct address *pattern)
{
	size_t bits = pattern->has_prefix ? pattern->prefix + 96U * pattern->ipv4 : 128;

	if (pattern->has_port && (!address->has_port || address->port != pattern->port))
		return false;
	/* An IPv6 subnet such as ::/0 does not reach into IPv4. */
	if (address->ipv4 && bits < 96)
		return false;
	return !compare_prefix_bits(address, pattern, bits);
}

bool address_is_mapped_ipv4(const struct address *address)
{
	return !memcmp(address->bytes, ipv4_prefix, sizeof(ipv4_prefix));
}

int address_compare(const struct address *a, const struct address *b)
{
	int order = memcmp(a->bytes, b->bytes, sizeof(a->bytes));

	if (!order)
		order = COMPARE(a->port, b->port);
	return order ? order : COMPARE(a->prefix, b->prefix);
}

void address_format(struct buf *out, const struct address *address, enum style style)
{
	bool brackets = address->has_port && !address->ipv4 && style != STYLE_UNBRACKETED;
	char text[INET6_ADDRSTRLEN] = "";

	if (style == STYLE_GID) {
		for (size_t i = 0; i < sizeof(address->bytes); i++) {
			if (i && i % 2 == 0)
				buf_add_char(out, ':');
			buf_add_hex(out, address->bytes[i], 2);
		}
		return;
	}
	if (address->ipv4)
		inet_ntop(AF_INET, address->bytes + sizeof(ipv4_prefix), text, sizeof(text));
	else
		inet_ntop(AF_INET6, address->bytes, text, sizeof(text));
	buf_printf(out, brackets ? "[%s]" : "%s", text);
	if (address->has_port)
		buf_printf(out, ":%u", address->port);
	if (address->has_prefix)
		buf_printf(out, "/%u", address->prefix);
}

struct address address_get_subnet(const struct address *address)
{
	struct address subnet = *address;

	for (unsigned int bit = (subnet.ipv4 ? 96U : 0) + subnet.prefix; bit < 128; bit++)
		subnet.bytes[bit / 8] &= (uint8_t)~(0x80 >> bit % 8);
	return subnet;
}
