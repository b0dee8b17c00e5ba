// SPDX-License-Identifier: MIT
#include "base/fold.h"

#include <ctype.h>
#include <stdlib.h>

constexpr int DIGITS_MAX = 18;

static size_t count_digits(const char *text)
{
	return strspn(text, "0123456789");
}

/* The offset of the number in which @a and @b first differ. */
static size_t find_number_offset(const char *a, const char *b)
{
	size_t offset = 0;

	while (a[offset] && a[offset] == b[offset])
		offset++;
	while (offset && isdigit((unsigned char)a[offset - 1]))
		offset--;
	return offset;
}

static bool differs_only_in_number(const char *a, const char *b, size_t offset)
{
	size_t a_digits, b_digits;

	if (strncmp(a, b, offset) != 0)
		return false;
	a_digits = count_digits(a + offset);
	b_digits = count_digits(b + offset);
	return a_digits && b_digits && a_digits <= DIGITS_MAX && b_digits <= DIGITS_MAX &&
	       !strcmp(a + offset + a_digits, b + offset + b_digits);
}

/* A range pads its numbers to the width of the first, so 10 follows 9, and 010 does not. */
static bool is_successor(const char *number, const char *previous)
{
	size_t width = count_digits(number), previous_width = count_digits(previous);

	return strtoull(number, nullptr, 10) == strtoull(previous, nullptr, 10) + 1 &&
	       (width == previous_width || (width > previous_width && *number != '0'));
}

static void add_group(struct buf *out, const char *const *names, size_t count, size_t offset)
{
	buf_add(out, names[0], offset);
	for (size_t first = 0, last; first < count; first = last + 1) {
		for (last = first; last + 1 < count &&
				   is_successor(names[last + 1] + offset, names[last] + offset);)
			last++;
		buf_add_char(out, first ? ',' : '[');
		buf_add(out, names[first] + offset, count_digits(names[first] + offset));
		if (last > first)
			buf_printf(out, "-%.*s", (int)count_digits(names[last] + offset),
				   names[last] + offset);
	}
	buf_printf(out, "]%s", names[0] + offset + count_digits(names[0] + offset));
}

void fold_names(struct buf *out, const char *const *names, size_t count)
{
	for (size_t first = 0, end; first < count; first = end) {
		size_t offset =
			first + 1 < count ? find_number_offset(names[first], names[first + 1]) : 0;

		for (end = first + 1;
		     end < count && differs_only_in_number(names[first], names[end], offset);)
			end++;
		buf_add_string(out, first ? "," : "");
		if (end - first > 1)
			add_group(out, names + first, end - first, offset);
		else
			buf_add_string(out, names[first]);
	}
}
