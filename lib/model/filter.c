// SPDX-License-Identifier: MIT
/* Matching a parsed filter. */
#include "model/filter.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "base/utf8.h"
#include "model/address.h"

static size_t get_character_length(const char *text, const char *end)
{
	uint32_t character;
	size_t length = utf8_decode(text, (size_t)(end - text), &character);

	return length ? length : 1;
}

static bool is_same_byte(unsigned char a, unsigned char b, bool ignore_case)
{
	return a == b || (ignore_case && tolower(a) == tolower(b));
}

/* fnmatch() will not do: names and addresses contain brackets, and may be invalid UTF-8. */
static bool glob_matches(const char *pattern, const char *text, size_t length, bool ignore_case)
{
	const char *end = text + length, *after_star = nullptr, *retry = text;

	while (text < end) {
		bool escaped = pattern[0] == '\\' && pattern[1];

		if (*pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (*pattern == '?') {
			pattern++;
			text += get_character_length(text, end);
		} else if (*pattern && is_same_byte(pattern[escaped], *text, ignore_case)) {
			pattern += 1 + escaped;
			text++;
		} else if (after_star) {
			pattern = after_star;
			retry += get_character_length(retry, end);
			text = retry;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

/* Matches the value as text shows it: in any case, or exactly for a kernel module in brackets. */
static bool formatted_value_matches(const struct term *term, const struct value *value)
{
	bool brackets = type_is_text(value->type) && value->style == STYLE_KERNEL;
	CLEANUP(buf_free) struct buf text = {};

	if (brackets)
		buf_printf(&text, "[%s]", value->text);
	else
		value_format(&text, value);
	return glob_matches(term->pattern, buf_get_string(&text), text.length, !brackets);
}

/* Whether the term has a number from @first to @last. */
static bool term_overlaps(const struct term *term, uint64_t first, uint64_t last)
{
	if (term->low.type == TYPE_SIGNED)
		return term->high.integer >= 0 && first <= term->high.number;
	return term->low.type && first <= term->high.number && last >= term->low.number;
}

static bool signed_matches(const struct term *term, int64_t integer)
{
	if (integer >= 0)
		return term_overlaps(term, (uint64_t)integer, (uint64_t)integer) &&
		       (term->low.type != TYPE_SIGNED || integer >= term->low.integer);
	return term->low.type == TYPE_SIGNED && integer >= term->low.integer &&
	       integer <= term->high.integer;
}

static bool masked_number_matches(const struct term *term, uint64_t number, uint64_t mask)
{
	if (term->low.number == term->high.number)
		return !((number ^ term->low.number) & mask);
	return term_overlaps(term, number, number) ||
	       term_overlaps(term, number & mask, number & mask);
}

static bool flags_match(const struct term *term, uint64_t flags)
{
	for (unsigned int bit = 0; bit < 64; bit++)
		if (flags >> bit & 1 && term_overlaps(term, bit, bit))
			return true;
	return false;
}

static bool link_matches(const struct term *term, const struct value *link)
{
	const char *slash = strrchr(link->text, '/');
	uint64_t port;

	if (!slash || !glob_matches(term->pattern, link->text, (size_t)(slash - link->text), false))
		return false;
	if (number_parse(slash + 1, UINT32_MAX, &port))
		return term->port == PORT_ANY || term->port == PORT_NONE;
	return term->port == PORT_ANY || term->port == (int64_t)port;
}

static bool term_matches(const struct term *term, const struct value *value)
{
	switch (value->type) {
	case TYPE_NUMBER:
	case TYPE_BOOL:
	case TYPE_ENUM:
	case TYPE_GUID:
		if (!term->low.type)
			return formatted_value_matches(term, value);
		/* A name may be all digits: the MTU code 5 is shown as "4096". */
		return term_overlaps(term, value->number, value->number) ||
		       (value->style == STYLE_NAMED && formatted_value_matches(term, value));
	case TYPE_SIGNED:
		return signed_matches(term, value->integer);
	case TYPE_REAL:
		return term->low.type == TYPE_REAL && value->real >= term->low.real &&
		       value->real <= term->high.real;
	case TYPE_FLAGS:
		return flags_match(term, value->number);
	case TYPE_RANGE:
		return term_overlaps(term, value->range.first, value->range.last);
	case TYPE_TEXT:
	case TYPE_DEVICE:
		return glob_matches(term->pattern, value->text, value->length, false) ||
		       (value->style == STYLE_KERNEL && *term->pattern == '[' &&
			formatted_value_matches(term, value));
	case TYPE_LINK:
		return link_matches(term, value);
	case TYPE_ADDRESS:
		if (term->address && address_matches(value->address, term->address))
			return true;
		/* Without brackets, an IPv6 address and its port parse as another address. */
		return (!term->address || value->style == STYLE_UNBRACKETED) &&
		       formatted_value_matches(term, value);
	case TYPE_MAP:
		for (uint32_t i = 0; i < value->length; i++)
			if (glob_matches(term->pattern, value->entries[i].key,
					 strlen(value->entries[i].key), false))
				return true;
		return false;
	default:
		return formatted_value_matches(term, value);
	}
}

/* The index of the first interval that ends at or above @number. */
static size_t find_interval(const struct filter *filter, uint64_t number)
{
	size_t low = 0, high = filter->interval_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (filter->intervals[middle].last < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool any_interval_overlaps(const struct filter *filter, uint64_t first, uint64_t last)
{
	size_t index = find_interval(filter, first);

	return index < filter->interval_count && filter->intervals[index].first <= last;
}

/* The first term in [@low, @high) whose pattern has at least @byte at @offset. */
static const struct term *find_term(const struct term *low, const struct term *high, size_t offset,
				    int byte)
{
	while (low < high) {
		const struct term *middle = low + (high - low) / 2;

		if ((unsigned char)middle->pattern[offset] < byte)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Tries only the terms whose literal prefix starts @value, narrowing the range byte by byte. */
static bool any_pattern_matches(const struct filter *filter, const struct value *value)
{
	const struct term *term = filter->terms, *end = term + filter->count;

	for (size_t offset = 0; term < end; offset++) {
		int byte = (unsigned char)value->text[offset];

		for (; term < end && term->prefix_length == offset; term++)
			if (term_matches(term, value))
				return true;
		term = find_term(term, end, offset, byte);
		end = find_term(term, end, offset, byte + 1);
	}
	return false;
}

static bool any_term_matches(const struct filter *filter, const struct value *value)
{
	uint64_t mask = filter->field->mask;

	if (value->type == TYPE_LIST) {
		for (uint32_t i = 0; i < value->length; i++)
			if (any_term_matches(filter, &value->items[i]))
				return true;
		return false;
	}
	if (filter->sorted_by_prefix && value->type == TYPE_TEXT)
		return any_pattern_matches(filter, value);
	if (filter->intervals && value->type == TYPE_RANGE)
		return any_interval_overlaps(filter, value->range.first, value->range.last);
	/* A number that is shown by name also matches a term that spells the name. */
	if (filter->intervals && value->style != STYLE_NAMED &&
	    (value->type == TYPE_NUMBER || value->type == TYPE_ENUM || value->type == TYPE_GUID))
		return any_interval_overlaps(filter, value->number, value->number);
	for (size_t i = 0; value->type && i < filter->count; i++)
		if (mask ? masked_number_matches(&filter->terms[i], value->number, mask) :
			   term_matches(&filter->terms[i], value))
			return true;
	return false;
}

bool filter_passes(const struct filter *filter, struct row *row)
{
	const struct value *value = row_get_value(row, filter->field);
	bool present = value->type, matches = any_term_matches(filter, value);

	if (!matches && filter->also) {
		value = row_get_value(row, filter->also);
		present |= value->type != TYPE_ABSENT;
		matches = any_term_matches(filter, value);
	}
	return present ? matches != filter->negated : filter->field->flags & FIELD_SCOPE;
}

bool filter_admits(const struct filter *filter, const char *device, int64_t port)
{
	bool whole_devices = filter->field->type == TYPE_DEVICE;

	for (size_t i = 0; i < filter->count; i++) {
		const struct term *term = &filter->terms[i];

		if (!glob_matches(term->pattern, device, strlen(device), false))
			continue;
		if (whole_devices || term->port == PORT_ANY || term->port == port)
			return !filter->negated;
		/* Naming a port selects its device, but excluding a port does not exclude it. */
		if (port == PORT_ANY && !filter->negated)
			return true;
	}
	return filter->negated;
}

bool filter_get_single_value(const struct filter *filter, uint64_t *number)
{
	const struct term *term = filter->terms;

	*number = term->low.number;
	return !filter->negated && filter->count == 1 && term->low.type == TYPE_NUMBER &&
	       term->low.number == term->high.number;
}

static void add_overlaps(struct range_set *matched, const struct filter *filter, struct range range)
{
	for (size_t i = find_interval(filter, range.first);
	     i < filter->interval_count && filter->intervals[i].first <= range.last; i++)
		(void)range_set_add(matched, (uint32_t)MAX(filter->intervals[i].first, range.first),
				    (uint32_t)MIN(filter->intervals[i].last, range.last));
}

void filter_trim(const struct filter *filter, struct row *row)
{
	struct value list = *row_get_value(row, filter->field), *items;
	CLEANUP(range_set_free) struct range_set matched = {};

	if (filter->negated)
		return;
	for (uint32_t i = 0; i < list.length; i++)
		add_overlaps(&matched, filter, list.items[i].range);
	list.length = (uint32_t)BUF_COUNT(&matched.ranges, struct range);
	items = arena_alloc(&row->arena, list.length * sizeof(*items));
	row->arena.failed |= matched.ranges.failed;
	for (uint32_t i = 0; items && i < list.length; i++) {
		items[i].type = TYPE_RANGE;
		items[i].range = BUF_ITEMS(&matched.ranges, struct range)[i];
	}
	list.items = items;
	if (items)
		row_put(row, filter->field->name, list);
}
