// SPDX-License-Identifier: MIT
/* The plain form of each type of value, on which every output and text filter builds. */
#include <inttypes.h>
#include <time.h>

#include "base/clock.h"
#include "model/address.h"
#include "model/value.h"

void name_format(struct buf *out, const struct name *names, uint64_t value)
{
	const struct name *name = name_find_by_value(names, value);

	if (name)
		buf_add_string(out, name->name);
	else
		buf_add_decimal(out, value);
}

/* @count groups of @bits each, in hex with colons between. */
static void format_groups(struct buf *out, uint64_t number, unsigned int count, unsigned int bits)
{
	while (count--) {
		buf_add_hex(out, number >> count * bits & ((1U << bits) - 1), bits / 4);
		if (count)
			buf_add_char(out, ':');
	}
}

static void format_number(struct buf *out, const struct value *value)
{
	if (value->style == STYLE_HEX || value->style == STYLE_HEX_STRING) {
		buf_add_string(out, "0x");
		buf_add_hex(out, value->number, 1);
	} else if (value->style == STYLE_NAMED || value->style == STYLE_SIZE) {
		name_format(out, value->names, value->number);
	} else if (value->style == STYLE_MAC) {
		format_groups(out, value->number, 6, 8);
	} else {
		buf_add_decimal(out, value->number);
	}
}

/* Writes at most six decimals, with a decimal point whatever the caller's locale. */
static void format_real(struct buf *out, double real)
{
	uint64_t whole, fraction;
	int decimals = 6;

	if (real < 0) {
		buf_add_char(out, '-');
		real = -real;
	}
	if (!(real < 1e18)) {
		buf_printf(out, "%.0f", real);
		return;
	}
	whole = (uint64_t)real;
	fraction = (uint64_t)((real - (double)whole) * 2e6 + 1) / 2;
	buf_add_decimal(out, whole + fraction / 1000000);
	fraction %= 1000000;
	if (!fraction)
		return;
	for (; fraction % 10 == 0; fraction /= 10)
		decimals--;
	buf_printf(out, ".%0*" PRIu64, decimals, fraction);
}

static void format_flags(struct buf *out, const struct value *value)
{
	for (uint64_t rest = value->number; rest; rest &= rest - 1) {
		if (rest != value->number)
			buf_add_char(out, ',');
		name_format(out, value->names, (uint64_t)__builtin_ctzll(rest));
	}
}

static void format_time(struct buf *out, uint64_t nanoseconds)
{
	time_t seconds = (time_t)(nanoseconds / SECOND);
	char text[32] = "";
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &parts);
	buf_printf(out, "%s.%03" PRIu64 "Z", text, nanoseconds % SECOND / MILLISECOND);
}

static void format_elements(struct buf *out, const struct value *value)
{
	for (uint32_t i = 0; i < value->length; i++) {
		if (i)
			buf_add_char(out, ',');
		if (value->type == TYPE_LIST) {
			value_format(out, &value->items[i]);
		} else {
			buf_printf(out, "%s=", value->entries[i].key);
			value_format(out, &value->entries[i].value);
		}
	}
}

void value_format(struct buf *out, const struct value *value)
{
	switch (value->type) {
	case TYPE_NUMBER:
		format_number(out, value);
		break;
	case TYPE_SIGNED:
		buf_printf(out, "%" PRId64, value->integer);
		break;
	case TYPE_REAL:
		format_real(out, value->real);
		break;
	case TYPE_BOOL:
		buf_add_string(out, value->number ? "on" : "off");
		break;
	case TYPE_ENUM:
		name_format(out, value->names, value->number);
		break;
	case TYPE_FLAGS:
		format_flags(out, value);
		break;
	case TYPE_GUID:
		format_groups(out, value->number, 4, 16);
		break;
	case TYPE_TIME:
		format_time(out, value->number);
		break;
	case TYPE_RANGE:
		buf_add_decimal(out, value->range.first);
		if (value->range.last != value->range.first)
			buf_printf(out, "-%" PRIu32, value->range.last);
		break;
	case TYPE_TEXT:
	case TYPE_DEVICE:
	case TYPE_LINK:
		buf_add(out, value->text, value->length);
		break;
	case TYPE_ADDRESS:
		address_format(out, value->address, value->style);
		break;
	case TYPE_BYTES:
		for (uint32_t i = 0; i < value->length; i++)
			buf_add_hex(out, value->bytes[i], 2);
		break;
	case TYPE_LIST:
	case TYPE_MAP:
		format_elements(out, value);
		break;
	case TYPE_ABSENT:
	case TYPE_ANY:
		break;
	}
}
