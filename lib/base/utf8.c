// SPDX-License-Identifier: MIT
#include "base/utf8.h"

#include "base/number.h"

size_t utf8_decode(const char *text, size_t length, uint32_t *character)
{
	static const uint32_t min_code[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t size;
	uint32_t code;

	if (!length)
		return 0;
	if (bytes[0] < 0x80) {
		*character = bytes[0];
		return 1;
	}
	size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
		return 0;
	code = bytes[0] & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < min_code[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	*character = code;
	return size;
}

void utf8_add(struct buf *out, uint32_t character)
{
	static const unsigned char marks[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
	size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
	unsigned char bytes[4];

	for (size_t i = size - 1; i; i--, character >>= 6)
		bytes[i] = 0x80 | (character & 0x3f);
	bytes[0] = marks[size] | character;
	buf_add(out, bytes, size);
}

bool utf8_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
	       /* Line and paragraph separators, and the overrides of writing direction. */
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

size_t utf8_count_printable(const char *text, size_t length)
{
	size_t at = 0;

	while (at < length) {
		uint32_t character = (unsigned char)text[at];
		size_t size =
			character < 0x80 ? 1 : utf8_decode(text + at, length - at, &character);

		if (!size || utf8_is_control(character))
			break;
		at += size;
	}
	return at;
}

bool utf8_mimics_escape(const char *text, size_t length)
{
	int byte;

	if (length < 4 || text[0] != '\\' || text[1] != 'x' || parse_hex_digit(text[2]) < 0 ||
	    parse_hex_digit(text[3]) < 0)
		return false;
	byte = parse_hex_digit(text[2]) * 16 + parse_hex_digit(text[3]);
	return byte < ' ' || byte == '\\' || byte > '~';
}

static void escape_slow_path(struct buf *out, const char *text, size_t length)
{
	size_t start = 0, printable_end = utf8_count_printable(text, length);

	for (size_t at = 0; at < length; at++) {
		if (at < printable_end &&
		    (text[at] != '\\' || !utf8_mimics_escape(text + at, length - at)))
			continue;
		buf_add(out, text + start, at - start);
		buf_add_string(out, "\\x");
		buf_add_hex(out, (unsigned char)text[at], 2);
		start = at + 1;
		if (at == printable_end)
			printable_end = start + utf8_count_printable(text + start, length - start);
	}
	if (start < length)
		buf_add(out, text + start, length - start);
}

void utf8_escape(struct buf *out, const char *text, size_t length)
{
	char *tail = buf_reserve(out, length);
	size_t at = 0;

	if (!tail)
		return;
	/* Nearly all text is plain ASCII, and ends here. */
	for (; at < length && text[at] >= ' ' && text[at] <= '~' && text[at] != '\\'; at++)
		tail[at] = text[at];
	out->length += at;
	if (at < length)
		escape_slow_path(out, text + at, length - at);
}
