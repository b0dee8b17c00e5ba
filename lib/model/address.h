/* SPDX-License-Identifier: MIT */
/* IP addresses and GIDs, which are the same thing on RoCE. */
#ifndef MODEL_ADDRESS_H
#define MODEL_ADDRESS_H

#include "model/value.h"

/* From 4 or 16 bytes in network order. */
void address_set(struct address *address, const void *bytes, size_t length);

/* From a struct sockaddr of IPv4, IPv6 or InfiniBand, with its port. False for another family. */
bool address_from_socket(struct address *address, const void *socket, size_t length);

/* ADDRESS, ADDRESS/PREFIX, IPV4:PORT or [ADDRESS]:PORT. */
bool address_parse(struct address *address, const char *text);

/* Whether @address is @pattern, or lies in it; a port counts only if the pattern has one. */
bool address_matches(const struct address *address, const struct address *pattern);

/* Clears the bits after the prefix. */
struct address address_get_subnet(const struct address *address);

bool address_is_mapped_ipv4(const struct address *address);
int address_compare(const struct address *a, const struct address *b);
void address_format(struct buf *out, const struct address *address, enum style style);

#endif
