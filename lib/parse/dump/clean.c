// SPDX-License-Identifier: MIT
/* Undoes what terminals, editors, mail and web forms do to text. */
#include "base/lines.h"
#include "base/utf8.h"
#include "parse/dump/reader.h"

#define ESCAPE '\033'

/* The length of a colour, a window title or a like sequence. */
static size_t measure_escape(const char *text, size_t length)
{
	size_t at = 2;

	if (length < 3 || text[0] != ESCAPE)
		return 0;
	if (text[1] == '(')
		return 3;
	if (text[1] == '[') {
		while (at < length && text[at] >= ' ' && text[at] < '@')
			at++;
		return at < length && text[at] >= '@' && text[at] <= '~' ? at + 1 : 0;
	}
	while (text[1] == ']' && at < length && (unsigned char)text[at] >= ' ')
		at++;
	if (text[1] != ']' || at == length)
		return 0;
	if (text[at] == ESCAPE)
		return at + 1 < length && text[at + 1] == '\\' ? at + 2 : 0;
	return text[at] == '\a' ? at + 1 : 0;
}

static const char *get_replacement(uint32_t character)
{
	switch (character) {
	case '\r':
		return "\n";
	case '\t':
	case 0xa0:
	case 0x2007:
	case 0x202f:
		return " ";
	case '\f':
	case 0x200b:
	case 0xfeff:
		return "";
	case 0x2026:
	case 0x22ee:
		return "...";
	default:
		return nullptr;
	}
}

/* Returns how many bytes were not text. Each becomes a question mark. */
static size_t clean_line(struct buf *out, const char *text, size_t length)
{
	bool in_margin = true;
	size_t non_text = 0, size;

	for (; length; text += size, length -= size) {
		uint32_t character = 0;
		const char *plain;

		size = measure_escape(text, length);
		if (size)
			continue;
		size = utf8_decode(text, length, &character);
		plain = size ? get_replacement(character) : nullptr;
		if (plain) {
			buf_add_string(out, plain);
		} else if (!size || character < ' ' || character == 0x7f) {
			buf_add_char(out, '?');
			size = 1;
			non_text++;
		} else if (in_margin && character == '>') {
			buf_add_char(out, ' '); /* A quoted mail. */
		} else {
			buf_add(out, text, size);
			in_margin &= character == ' ';
		}
	}
	buf_add_char(out, '\n');
	return non_text;
}

static bool is_ascii_text(uint8_t byte)
{
	return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\r' || byte == '\t';
}

/* For ASCII text in UTF-16 without a byte-order mark, gives the mark. Otherwise "". */
static const char *infer_byte_order_mark(const uint8_t *bytes, size_t length)
{
	bool big_endian;

	if (length < 16 || length % 2)
		return "";
	big_endian = !bytes[0];
	for (size_t at = 0; at < length; at += 2)
		if (bytes[at + !big_endian] || !is_ascii_text(bytes[at + big_endian]))
			return "";
	return big_endian ? "\xfe\xff" : "\xff\xfe";
}

int paste_clean(struct buf *text, const void *bytes, size_t length)
{
	struct lines lines = { .fd = -1, .limit = 2 * length };
	size_t non_text = 0, ascii = 0;
	int err;

	lines_feed(&lines, infer_byte_order_mark(bytes, length),
		   strlen(infer_byte_order_mark(bytes, length)));
	lines_feed(&lines, bytes, length);
	while ((err = lines_next(&lines)) > 0)
		non_text += clean_line(text, lines.text, lines.length);
	lines_free(&lines);
	buf_get_string(text);
	if (err || text->failed)
		return -ENOMEM;
	for (size_t at = 0; at < text->length; at++)
		ascii += is_ascii_text((uint8_t)text->data[at]);
	/* A context is mostly zeros. A Latin-1 prompt or a stray control byte is still text. */
	return non_text * 8 > ascii;
}
