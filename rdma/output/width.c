// SPDX-License-Identifier: MIT
/* How wide text is on a terminal, and how much of it fits on a line. */
#include <locale.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/number.h"
#include "base/utf8.h"
#include "output/output.h"

/* The locale is loaded for the first character outside ASCII, so most runs never load it. */
static size_t get_character_width(uint32_t character)
{
	static locale_t utf8;
	locale_t previous;
	int width;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	if (!utf8)
		return 1;
	previous = uselocale(utf8);
	width = wcwidth((wchar_t)character);
	uselocale(previous);
	return width < 0 ? 1 : (size_t)width;
}

size_t text_get_width(const char *text, size_t length)
{
	size_t width = 0;

	for (size_t at = 0; at < length;) {
		uint32_t character;
		size_t size = (unsigned char)text[at] < 0x80 ?
				      1 :
				      utf8_decode(text + at, length - at, &character);

		width += size > 1 ? get_character_width(character) : 1;
		at += size ? size : 1;
	}
	return width;
}

size_t text_fit_width(const char *text, size_t length, size_t width)
{
	size_t at = 0;

	while (at < length) {
		uint32_t character;
		size_t size = utf8_decode(text + at, length - at, &character);
		size_t needed_width = size > 1 ? get_character_width(character) : 1;

		if (needed_width > width)
			break;
		width -= needed_width;
		at += size ? size : 1;
	}
	return at;
}

size_t output_get_width(const struct output *out)
{
	const char *variable = getenv("COLUMNS");
	struct winsize size;
	uint64_t columns;

	if (!out->terminal)
		return SIZE_MAX;
	if (variable && !number_parse(variable, UINT32_MAX, &columns) && columns)
		return (size_t)columns;
	return !ioctl(out->fd, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : SIZE_MAX;
}

/* A word that is longer than a line stays whole, since it may be a path or an address. */
void text_add_wrapped(struct buf *out, size_t width, size_t column, const char *indent,
		      const char *text)
{
	for (size_t gap = 0; *text; gap = strspn(text, " "), text += gap) {
		size_t length = strcspn(text, " "), needed_width = text_get_width(text, length);

		if (gap && column + gap + needed_width > width) {
			buf_printf(out, "\n%s", indent);
			column = strlen(indent);
			gap = 0;
		}
		buf_add(out, text - gap, gap + length);
		column += gap + needed_width;
		text += length;
	}
	buf_add_char(out, '\n');
}

void output_add_wrapped(struct output *out, size_t column, const char *indent, const char *text)
{
	text_add_wrapped(&out->buf, output_get_width(out), column, indent, text);
}
