// SPDX-License-Identifier: MIT
#include "source/nldev/attrs.h"

#include <string.h>

static const enum wire wires[NLDEV_ATTRIBUTE_COUNT] = {
#define X(name, number, wire) [number] = WIRE_##wire,
	NLDEV_ATTRIBUTES(X)
#undef X
};

#define fail_truncated(diag) netlink_malformed(diag, "an attribute is longer than what holds it")

int messages_next_attrs(struct messages *messages, struct attrs *attrs, unsigned int unchecked,
			struct diag *diag)
{
	const struct nlmsghdr *message;
	int more = messages_next(messages, &message, diag);

	return more > 0 && attrs_parse_message(attrs, message, unchecked, diag) ? -EBADMSG : more;
}

int messages_each(const void *bytes, size_t length, attrs_fn *visit, void *data, struct diag *diag)
{
	struct messages messages = { bytes, length };
	struct attrs attrs;
	int err = 0;

	while (!err && (err = messages_next_attrs(&messages, &attrs, 0, diag)) > 0)
		err = visit(&attrs, data);
	return err;
}

/* Some nests carry NLA_F_NESTED and some do not. */
static unsigned int get_type(const struct nlattr *attr)
{
	return attr->nla_type & NLA_TYPE_MASK;
}

static const char *get_payload(const struct nlattr *attr)
{
	return (const char *)attr + MNL_ATTR_HDRLEN;
}

static size_t get_length(const struct nlattr *attr)
{
	return attr->nla_len - MNL_ATTR_HDRLEN;
}

/* As mnl_attr_ok(), whose call for every attribute of every row shows in a profile. */
static bool is_complete(const struct nlattr *attr, size_t remaining)
{
	return remaining >= sizeof(*attr) && attr->nla_len >= sizeof(*attr) &&
	       attr->nla_len <= remaining;
}

static bool fits_wire(const struct nlattr *attr, enum wire wire)
{
	size_t length = get_length(attr);

	if (length == wire && wire <= WIRE_U64)
		return true;
	if (wire == WIRE_STRING)
		return length &&
		       (!get_payload(attr)[length - 1] || memchr(get_payload(attr), '\0', length));
	if (wire == WIRE_BINARY || wire == WIRE_NEST)
		return true;
	return length >= wire && (length == 1 || length == 4 || length == 8);
}

static int check_and_index(struct attrs *attrs, const char *start, size_t length,
			   unsigned int unchecked, unsigned int depth, struct diag *diag)
{
	if (depth > ATTRS_DEPTH_MAX)
		return netlink_malformed(diag, "it nests more than %d deep", ATTRS_DEPTH_MAX);
	for (size_t at = 0; at < length;) {
		const struct nlattr *attr = (const void *)(start + at);
		unsigned int type;

		if (!is_complete(attr, length - at))
			return fail_truncated(diag);
		type = get_type(attr);
		if (type < NLDEV_ATTRIBUTE_COUNT) {
			if (!fits_wire(attr, wires[type]))
				return netlink_malformed(diag,
							 "attribute %u cannot be these %zu bytes",
							 type, get_length(attr));
			if (wires[type] == WIRE_NEST && type != unchecked &&
			    check_and_index(nullptr, get_payload(attr), get_length(attr), 0,
					    depth + 1, diag))
				return -EBADMSG;
			if (attrs)
				attrs->at[type] = (uint16_t)(at + MNL_ATTR_HDRLEN);
		}
		at += MNL_ALIGN(attr->nla_len);
	}
	return 0;
}

int attrs_parse(struct attrs *attrs, const void *bytes, size_t length, unsigned int unchecked,
		struct diag *diag)
{
	memset(attrs, 0, sizeof(*attrs));
	attrs->start = bytes;
	if (length > UINT16_MAX)
		return netlink_malformed(diag, "it is larger than 64 KiB");
	return check_and_index(attrs, bytes, length, unchecked, 0, diag);
}

const struct nlattr *nest_next(const struct nlattr *nest, const struct nlattr *previous)
{
	const char *next;

	if (!nest)
		return nullptr;
	next = previous ? (const char *)previous + MNL_ALIGN(previous->nla_len) : get_payload(nest);
	return next < (const char *)nest + nest->nla_len ? (const void *)next : nullptr;
}

void attrs_index_nest(struct attrs *attrs, const struct nlattr *nest)
{
	memset(attrs, 0, sizeof(*attrs));
	attrs->start = (const char *)nest;
	for (const struct nlattr *attr = nullptr; (attr = nest_next(nest, attr));)
		if (get_type(attr) < NLDEV_ATTRIBUTE_COUNT)
			attrs->at[get_type(attr)] = (uint16_t)(get_payload(attr) - attrs->start);
}

int nest_each(const struct nlattr *nest, unsigned int entry, attrs_fn *visit, void *data,
	      struct diag *diag)
{
	struct attrs attrs;
	int err = 0;

	for (const struct nlattr *attr = nullptr; !err && (attr = nest_next(nest, attr));) {
		if (!is_complete(attr,
				 (size_t)((const char *)nest + nest->nla_len - (const char *)attr)))
			return fail_truncated(diag);
		if (get_type(attr) != entry)
			continue;
		err = attrs_parse(&attrs, get_payload(attr), get_length(attr), 0, diag);
		if (!err)
			err = visit(&attrs, data);
	}
	return err;
}

const char *attrs_get_string(const struct attrs *attrs, size_t type)
{
	const struct nlattr *attr = attrs_get(attrs, type);

	return attr ? get_payload(attr) : nullptr;
}
