/* SPDX-License-Identifier: MIT */
/* Netlink messages and their attributes, checked once and then read without checks. */
#ifndef SOURCE_NLDEV_ATTRS_H
#define SOURCE_NLDEV_ATTRS_H

#include <libmnl/libmnl.h>
#include <stdint.h>
#include <string.h>

#include "base/diag.h"
#include "source/netlink/messages.h"
#include "source/nldev/nldev.h"

#define ATTRS_DEPTH_MAX 8

/* The attributes of one message or nest, by type. Of two with the same type, the last counts. */
struct attrs {
	const char *start;
	uint16_t at[NLDEV_ATTRIBUTE_COUNT]; /* Offset of the payload; 0 if absent. */
};

/* Returns 0 to continue. Anything else ends the iteration and becomes its result. */
typedef int attrs_fn(const struct attrs *attrs, void *data);

/* Like messages_next(), but returns the message's attributes, as attrs_parse() does. */
[[nodiscard]] int messages_next_attrs(struct messages *messages, struct attrs *attrs,
				      unsigned int unchecked, struct diag *diag);

/* Calls @visit with the attributes of each message in @bytes. */
[[nodiscard]] int messages_each(const void *bytes, size_t length, attrs_fn *visit, void *data,
				struct diag *diag);

/*
 * Indexes a run of attributes, and checks them and their nests; -EBADMSG if one is malformed.
 * The inside of a nest of type @unchecked is left to the caller.
 */
[[nodiscard]] int attrs_parse(struct attrs *attrs, const void *bytes, size_t length,
			      unsigned int unchecked, struct diag *diag);

static inline int attrs_parse_message(struct attrs *attrs, const struct nlmsghdr *message,
				      unsigned int unchecked, struct diag *diag)
{
	return attrs_parse(attrs, (const char *)message + MNL_NLMSG_HDRLEN,
			   message->nlmsg_len - MNL_NLMSG_HDRLEN, unchecked, diag);
}

/* Indexes a nest that attrs_parse() has checked. */
void attrs_index_nest(struct attrs *attrs, const struct nlattr *nest);

/* The attribute after @previous in a checked nest, or its first, or NULL. @nest may be NULL. */
const struct nlattr *nest_next(const struct nlattr *nest, const struct nlattr *previous);

/* Calls @visit for each nest of type @entry within @nest, and checks it first. */
[[nodiscard]] int nest_each(const struct nlattr *nest, unsigned int entry, attrs_fn *visit,
			    void *data, struct diag *diag);

static inline const struct nlattr *attrs_get(const struct attrs *attrs, size_t type)
{
	if (!attrs || !attrs->at[type])
		return nullptr;
	return (const void *)(attrs->start + attrs->at[type] - MNL_ATTR_HDRLEN);
}

static inline uint64_t attr_get_number(const struct nlattr *attr)
{
	const uint8_t *payload = (const uint8_t *)attr + MNL_ATTR_HDRLEN;
	size_t length = attr->nla_len - MNL_ATTR_HDRLEN;
	uint64_t wide;
	uint32_t narrow;

	if (length == sizeof(narrow)) {
		memcpy(&narrow, payload, sizeof(narrow));
		return narrow;
	}
	if (length == sizeof(wide)) {
		memcpy(&wide, payload, sizeof(wide));
		return wide;
	}
	return length ? *payload : 0;
}

/* These return false or NULL if the attribute is absent. */
static inline bool attrs_get_number(const struct attrs *attrs, size_t type, uint64_t *number)
{
	const struct nlattr *attr = attrs_get(attrs, type);

	if (attr)
		*number = attr_get_number(attr);
	return attr;
}

const char *attrs_get_string(const struct attrs *attrs, size_t type);

#endif
