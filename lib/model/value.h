/* SPDX-License-Identifier: MIT */
/* One value of one field. It carries its own style, so outputs need not know its source. */
#ifndef MODEL_VALUE_H
#define MODEL_VALUE_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/range_set.h"

enum type : uint8_t {
	TYPE_ABSENT,  /* Unlike zero, it is not printed and matches no filter. */
	TYPE_NUMBER,  /* .number */
	TYPE_SIGNED,  /* .integer */
	TYPE_REAL,    /* .real */
	TYPE_BOOL,    /* .number */
	TYPE_ENUM,    /* .number, with .names */
	TYPE_FLAGS,   /* .number, with .names for its bit positions */
	TYPE_GUID,    /* .number */
	TYPE_TIME,    /* .number of nanoseconds since 1970 */
	TYPE_RANGE,   /* .range */
	TYPE_TEXT,    /* .text of .length bytes, with a NUL after them */
	TYPE_DEVICE,  /* Like text. A filter may add a port, which only selects the device. */
	TYPE_LINK,    /* Like text: DEV/PORT, or DEV/- without a port */
	TYPE_ADDRESS, /* .address */
	TYPE_BYTES,   /* .length .bytes */
	TYPE_LIST,    /* .length .items */
	TYPE_MAP,     /* .length .entries, for names that are known only at run time */
	TYPE_ANY,     /* Only for a field, whose values then each have their own type. */
};

enum style : uint8_t {
	STYLE_PLAIN,
	STYLE_HEX,	   /* A number: 0x2f6 in text, a number in JSON. */
	STYLE_HEX_STRING,  /* A number: 0x2f6 in text, "2f6" in JSON, as rdma has memory keys. */
	STYLE_NAMED,	   /* A number: its name from .names in text, a number in JSON. */
	STYLE_MAC,	   /* A number: 02:00:5e:00:53:01 in text, a number in JSON. */
	STYLE_SIZE,	   /* A number of bytes, shortened in a table on a terminal. */
	STYLE_KERNEL,	   /* A kernel module's name: [ib_core] in text, bare in JSON. */
	STYLE_GID,	   /* An address with all 32 digits, as sysfs has GIDs. */
	STYLE_UNBRACKETED, /* An address and port with no brackets around IPv6, as rdma has it. */
	STYLE_MAXIMUM, /* A number in a map that limits the entry before it: "qp 9/64" in text. */
};

/* Tables of these end with a row that has no name. */
struct name {
	uint64_t value;
	const char *name;
	bool bad; /* A state that deserves attention. */
};

struct address {
	uint8_t bytes[16]; /* IPv4 is held as ::ffff:a.b.c.d. */
	bool ipv4;	   /* Show only the last four bytes. */
	bool has_port, has_prefix;
	uint8_t prefix; /* The length in bits, counted in the address as it is shown. */
	uint16_t port;
};

struct value {
	enum type type;
	enum style style;
	uint32_t length;
	union {
		uint64_t number;
		int64_t integer;
		double real;
		struct range range;
		const char *text;
		const uint8_t *bytes;
		const struct address *address;
		const struct value *items;
		const struct map_item *entries;
	};
	const struct name *names;
};

struct map_item {
	const char *key;
	struct value value;
};

static inline struct value value_from_number(uint64_t number)
{
	return (struct value){ .type = TYPE_NUMBER, .number = number };
}

static inline struct value value_from_real(double real)
{
	return (struct value){ .type = TYPE_REAL, .real = real };
}

static inline struct value value_from_bool(bool truth)
{
	return (struct value){ .type = TYPE_BOOL, .number = truth };
}

static inline struct value value_from_enum(uint64_t number, const struct name *names)
{
	return (struct value){ .type = TYPE_ENUM, .number = number, .names = names };
}

/* Borrows @address. */
static inline struct value value_from_address(const struct address *address)
{
	return (struct value){ .type = address ? TYPE_ADDRESS : TYPE_ABSENT, .address = address };
}

/* Borrows @text. NULL gives an absent value. */
static inline struct value value_from_text(const char *text)
{
	return (struct value){ .type = text ? TYPE_TEXT : TYPE_ABSENT,
			       .length = text ? (uint32_t)strlen(text) : 0,
			       .text = text };
}

static inline bool type_is_text(enum type type)
{
	return type == TYPE_TEXT || type == TYPE_DEVICE || type == TYPE_LINK;
}

/* For people: "number", "enum" and so on. */
const char *type_get_name(enum type type);

const struct name *name_find_by_value(const struct name *names, uint64_t value);
const struct name *name_find(const struct name *names, const char *name);

/* The value under @key in a map, or an absent one. Never NULL. */
const struct value *value_get_entry(const struct value *map, const char *key);

/* A total order. Absent values come last, and digits in text compare as numbers. */
int value_compare(const struct value *a, const struct value *b);

/* Makes @value independent of what it borrows from. False means no memory. */
bool value_copy_to_arena(struct value *value, struct arena *arena);

/* Appends the plain form: not escaped, on one line, with commas between items. */
void value_format(struct buf *out, const struct value *value);

/* Appends the name in @names, or else the number. */
void name_format(struct buf *out, const struct name *names, uint64_t value);

#endif
