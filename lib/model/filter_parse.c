// SPDX-License-Identifier: MIT
/* Parsing the values of a filter, according to the type of its field. */
#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "base/suggest.h"
#include "model/address.h"
#include "model/filter.h"

static const struct name booleans[] = {
	{ 0, "off" }, { 1, "on" }, { 0, "false" }, { 1, "true" }, { 0, "no" },
	{ 1, "yes" }, { 0, "0" },  { 1, "1" },	   { 0 },
};

/* Scans a number. A size such as 1.3K is not whole, so it gives the values on both sides. */
static int scan_bound(const char **text, struct value *below, struct value *above)
{
	bool negative = below->type != TYPE_NUMBER && **text == '-';
	uint64_t rounded_down, rounded_up;
	int err;

	*text += negative;
	if (below->type == TYPE_REAL) {
		err = number_scan_real(text, &below->real);
		above->real = below->real = negative ? -below->real : below->real;
		return err;
	}
	err = number_scan_size(text, &rounded_down, &rounded_up);
	if (err)
		return err;
	if (below->type == TYPE_SIGNED && rounded_up > (uint64_t)INT64_MAX + negative)
		return -ERANGE;
	below->number = negative ? -rounded_up : rounded_down;
	above->number = negative ? -rounded_down : rounded_up;
	return 0;
}

/* N, N-M or N-. A range that runs backwards is -EDOM, and one with no whole number -ENODATA. */
static int parse_range(struct term *term, enum type type)
{
	struct value before = { .type = type }, low = before, high, after;
	const char *text = term->pattern;
	int err = scan_bound(&text, &before, &low);

	high = before;
	after = low;
	if (!err && *text == '-') {
		if (*++text)
			err = scan_bound(&text, &high, &after);
		else if (type == TYPE_REAL)
			high.real = DBL_MAX;
		else
			high.number = type == TYPE_SIGNED ? INT64_MAX : UINT64_MAX;
	}
	if (err || *text)
		return err ?: -EINVAL;
	if (value_compare(&low, &high) > 0)
		return value_compare(&before, &after) < 0 ? -ENODATA : -EDOM;
	term->low = low;
	term->high = high;
	return 0;
}

static int parse_numbers(const struct field *field, struct term *term, enum type type,
			 struct diag *diag)
{
	switch (parse_range(term, type)) {
	case 0:
		return 0;
	case -ERANGE:
		return diag_usage(diag, "%s: '%s' is too large; numbers are 64 bits wide",
				  field->name, term->pattern);
	case -EDOM:
		return diag_usage(diag, "%s: the range '%s' ends below its start", field->name,
				  term->pattern);
	case -ENODATA:
		return diag_usage(
			diag, "%s: '%s' holds no whole number; give a range around a rounded size",
			field->name, term->pattern);
	default:
		return diag_usage(
			diag, "%s: '%s' is not a number or a range such as 5, 0x1f, 10-20 or 1M-",
			field->name, term->pattern);
	}
}

static int parse_name(const struct field *field, struct term *term, const struct name *names,
		      struct diag *diag)
{
	const struct name *name = name_find(names, term->pattern);
	struct suggestion suggestion = { .typed = term->pattern };
	CLEANUP(buf_free) struct buf valid = {};

	if (name) {
		term->low = term->high = value_from_number(name->value);
		return 0;
	}
	/* A value that has no name is shown as its number. */
	if (names != booleans && !parse_range(term, TYPE_NUMBER))
		return 0;
	for (name = names; name->name; name++) {
		suggest_offer(&suggestion, name->name);
		buf_printf(&valid, "%s%s", name == names ? "; the choices are " : ", ", name->name);
	}
	diag_set(diag, true, "%s: '%s' is not a known value%s", field->name, term->pattern,
		 suggest_get_hint(&suggestion, buf_get_string(&valid)));
	return -EINVAL;
}

/* Sixteen hex digits with any colons among them, or a number. */
static int parse_guid(const struct field *field, struct term *term, struct diag *diag)
{
	const char *at = term->pattern;
	unsigned int digits = 0;
	uint64_t guid = 0;

	for (; *at == ':' || parse_hex_digit(*at) >= 0; at++) {
		if (*at != ':') {
			guid = guid << 4 | (uint64_t)parse_hex_digit(*at);
			digits++;
		}
	}
	if (!*at && digits == 16)
		term->low = term->high = value_from_number(guid);
	else if (term->literal && parse_range(term, TYPE_NUMBER))
		return diag_usage(diag, "%s: '%s' is not a GUID such as 0002:c903:00a1:b2c3",
				  field->name, term->pattern);
	return 0;
}

/* A time is matched as text. A prefix, such as a date, matches every time that starts so. */
static int parse_time(const struct field *field, struct term *term, struct arena *arena,
		      struct diag *diag)
{
	static const char form[] = "0000-00-00T00:00:00.000Z";
	const char *text = term->pattern;
	size_t at = 0;

	if (!term->literal && !text[strspn(text, "0123456789-:.TtZz*?")])
		return 0;
	while (form[at] && (form[at] == '0' ? isdigit((unsigned char)text[at]) :
					      toupper((unsigned char)text[at]) == form[at]))
		at++;
	if (text[at] || form[at] == '0')
		return diag_usage(
			diag,
			"%s: '%s' is not a time in UTC such as 2026-01-31 or 2026-01-31T09:30",
			field->name, text);
	term->pattern = arena_printf(arena, "%s*", text);
	return 0;
}

static bool parse_address(struct term *term, struct arena *arena)
{
	struct address address;

	if (address_parse(&address, term->pattern))
		term->address = arena_copy(arena, &address, sizeof(address));
	return term->address;
}

/* rdma prints an IPv6 address and port without brackets. That form is matched as text. */
static bool is_unbracketed(const char *text, struct arena *arena)
{
	const char *colon = strrchr(text, ':');
	const char *bare = colon ? arena_copy(arena, text, (size_t)(colon - text)) : nullptr;
	struct address address;
	uint64_t port;

	return bare && address_parse(&address, bare) && !number_parse(colon + 1, UINT16_MAX, &port);
}

/* NCCL and UCX write DEV:PORT. */
static void split_colon_port(struct term *term, char *pattern)
{
	char *colon = strrchr(pattern, ':');
	uint64_t port;

	if (!colon || colon == pattern || colon[-1] == '\\' ||
	    number_parse(colon + 1, UINT32_MAX, &port))
		return;
	term->port = (int64_t)port;
	*colon = '\0';
}

/* Strips a final /PORT, /-, / or :PORT. Any other slash is part of the device's name. */
static void split_port(struct term *term, char *pattern)
{
	char *slash = strrchr(pattern, '/');
	uint64_t port;

	if (!slash)
		split_colon_port(term, pattern);
	if (!slash || slash == pattern || slash[-1] == '\\')
		return;
	if (!strcmp(slash, "/-"))
		term->port = PORT_NONE;
	else if (!number_parse(slash + 1, UINT32_MAX, &port))
		term->port = (int64_t)port;
	else if (slash[1] && strcmp(slash, "/*") != 0)
		return;
	*slash = '\0';
}

const char *filter_unescape(struct arena *arena, const char *text)
{
	char *plain = arena_string(arena, text), *to = plain;

	for (; plain && *text; text++) {
		if (*text == '\\' && text[1])
			text++;
		*to++ = *text;
	}
	if (plain)
		*to = '\0';
	return plain;
}

/* The length up to the first of @special that no backslash escapes. */
static size_t find_unescaped(const char *text, const char *special)
{
	size_t length = 0;

	for (; text[length] && !strchr(special, text[length]); length++)
		if (text[length] == '\\' && text[length + 1])
			length++;
	return length;
}

static enum type get_term_type(const struct field *field)
{
	return field->type == TYPE_LIST ? field->item : field->type;
}

static int parse_term(const struct field *field, struct term *term, char *pattern,
		      struct arena *arena, struct diag *diag)
{
	enum type type = get_term_type(field);

	term->port = PORT_ANY;
	if (type == TYPE_DEVICE || type == TYPE_LINK)
		split_port(term, pattern);
	term->pattern = pattern;
	/* "[ib_core]" also matches the kernel module ib_core. */
	term->prefix_length = strcspn(pattern, "*?\\[");
	term->literal =
		pattern[find_unescaped(pattern, "*?")] ? nullptr : filter_unescape(arena, pattern);
	switch (type) {
	case TYPE_NUMBER:
		if (name_find(field->names, pattern))
			return parse_name(field, term, field->names, diag);
		return parse_numbers(field, term, type, diag);
	case TYPE_SIGNED:
	case TYPE_REAL:
		return parse_numbers(field, term, type, diag);
	case TYPE_RANGE:
		return parse_numbers(field, term, TYPE_NUMBER, diag);
	case TYPE_BOOL:
		return parse_name(field, term, booleans, diag);
	case TYPE_ENUM:
	case TYPE_FLAGS:
		return parse_name(field, term, field->names, diag);
	case TYPE_GUID:
		return parse_guid(field, term, diag);
	case TYPE_TIME:
		return parse_time(field, term, arena, diag);
	case TYPE_BYTES:
		if (!pattern[strspn(pattern, "0123456789abcdefABCDEF*?")])
			return 0;
		return diag_usage(diag, "%s: '%s' is not hex digits, with * and ? as wildcards",
				  field->name, pattern);
	case TYPE_ADDRESS:
		if (parse_address(term, arena) || !term->literal || is_unbracketed(pattern, arena))
			return 0;
		return diag_usage(diag,
				  "%s: '%s' is not an address or a subnet such as 192.0.2.0/24",
				  field->name, pattern);
	case TYPE_ANY:
		if (parse_range(term, TYPE_NUMBER) && parse_range(term, TYPE_SIGNED))
			parse_address(term, arena);
		return 0;
	default:
		return 0;
	}
}

static int compare_intervals(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;

	return COMPARE(a->first, b->first);
}

static void build_intervals(struct filter *filter, struct arena *arena)
{
	for (size_t i = 0; i < filter->count; i++)
		if (filter->terms[i].low.type != TYPE_NUMBER)
			return;

	struct interval *all = arena_alloc(arena, filter->count * sizeof(*all)), *last = all;

	if (!all)
		return;
	for (size_t i = 0; i < filter->count; i++)
		all[i] = (struct interval){ filter->terms[i].low.number,
					    filter->terms[i].high.number };
	qsort(all, filter->count, sizeof(*all), compare_intervals);
	for (size_t i = 1; i < filter->count; i++) {
		if (all[i].first > last->last)
			*++last = all[i];
		else if (all[i].last > last->last)
			last->last = all[i].last;
	}
	filter->intervals = all;
	filter->interval_count = (size_t)(last - all) + 1;
}

static int compare_prefixes(const void *left, const void *right)
{
	const struct term *a = left, *b = right;

	return memcmp(a->pattern, b->pattern, MIN(a->prefix_length, b->prefix_length)) ?:
		       COMPARE(a->prefix_length, b->prefix_length);
}

int filter_parse(struct filter *filter, const char *text, struct arena *arena, struct diag *diag)
{
	const struct field *field = filter->field;
	const char *rest = text + (*text == '^');
	size_t max_count = 1;

	for (const char *at = rest; *at; at++)
		max_count += *at == ',';
	filter->text = arena_string(arena, text);
	filter->negated = *text == '^';
	filter->terms = arena_alloc(arena, max_count * sizeof(*filter->terms));
	filter->count = 0;
	do {
		size_t length = find_unescaped(rest, ",");
		char *pattern = arena_copy(arena, rest, length);
		int err;

		if (arena->failed)
			return diag_no_memory(diag);
		/* Scripts that join a list leave a comma at its end, and rdma accepts that. */
		if (!*rest && filter->count && field->type != TYPE_TEXT)
			break;
		if (!length && field->type != TYPE_TEXT)
			return diag_usage(diag, "%s: a value is missing in '%s'", field->name,
					  text);
		err = parse_term(field, &filter->terms[filter->count++], pattern, arena, diag);
		if (err)
			return err;
		rest += length;
	} while (*rest++);
	filter->sorted_by_prefix = get_term_type(field) == TYPE_TEXT;
	if (filter->sorted_by_prefix)
		qsort(filter->terms, filter->count, sizeof(*filter->terms), compare_prefixes);
	else if (!field->mask) /* Numbers that are equal under a mask have no order. */
		build_intervals(filter, arena);
	return arena->failed ? diag_no_memory(diag) : 0;
}

void filter_escape(struct buf *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("\\*?,^/:", *text))
			buf_add_char(out, '\\');
		buf_add_char(out, *text);
	}
}

void filter_escape_link(struct buf *out, const char *device, int64_t port)
{
	filter_escape(out, device);
	if (port >= 0)
		buf_printf(out, "/%lld", (long long)port);
}
