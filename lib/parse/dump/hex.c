// SPDX-License-Identifier: MIT
/* Lines of hex: with offsets, as xxd, hexdump -C, od and we print them, or plain. */
#include <inttypes.h>
#include <strings.h>

#include "base/number.h"
#include "drivers/raw/decode.h"
#include "parse/dump/reader.h"

#define HEX_SEPARATORS " ,:"
constexpr int OD_OFFSET_DIGITS = 7; /* Its offsets are octal, unless it is told otherwise. */
constexpr int QUOTED_WORD_MAX = 24;
#define USE_PLAIN "use plain xxd or 'hexdump -C'"

/* A run of hex digits that ends where a word does. */
struct hex_group {
	const char *digits, *end;
	size_t count;
	bool prefixed;
};

static bool has_prefix(const char *text)
{
	return !strncasecmp(text, "0x", 2) || !strncmp(text, "\\x", 2);
}

static bool scan_group(const char *text, const char *separators, struct hex_group *group)
{
	group->prefixed = has_prefix(text);
	group->digits = group->prefixed ? text + 2 : text;
	group->count = strspn(group->digits, HEX_DIGITS);
	group->end = group->digits + group->count;
	return group->count && (strchr(separators, *group->end) || !strncmp(group->end, "\\x", 2));
}

static void add_digits(struct buf *bytes, const char *digits, size_t count)
{
	if (count == 1)
		buf_add_char(bytes, (char)parse_hex_digit(*digits));
	for (size_t at = 0; at + 1 < count; at += 2)
		buf_add_char(bytes, (char)(parse_hex_digit(digits[at]) * 16 +
					   parse_hex_digit(digits[at + 1])));
}

static int fail_word(struct paste_reader *reader, const char *word)
{
	size_t length = strcspn(word, " ,"), digits = strspn(word, HEX_DIGITS);
	int quoted = length < QUOTED_WORD_MAX ? (int)length : QUOTED_WORD_MAX;
	const char *more = length > QUOTED_WORD_MAX ? "..." : "";

	if (paste_is_ellipsis(word) || memmem(word, length, "..", 2))
		return paste_fail_cut(reader);
	if (digits < length)
		return paste_fail(reader, "'%.*s%s' is not hex, but stands in a hex dump", quoted,
				  word, more);
	if (length <= 3 && strspn(word, DIGITS) == length)
		return paste_fail(
			reader,
			"'%.*s' is not two hex digits; if the bytes are decimal, write them as JSON: [1, 23, 3]",
			quoted, word);
	return paste_fail(
		reader,
		"'%.*s%s' has an odd number of hex digits, so it is not whole bytes; " PASTE_ADVICE,
		quoted, word, more);
}

int paste_parse_hex_string(struct paste_reader *reader, struct buf *bytes, const char *digits)
{
	size_t count = strlen(digits);

	if (count % 2 || strspn(digits, HEX_DIGITS) != count)
		return fail_word(reader, digits);
	add_digits(bytes, digits, count);
	return 0;
}

/* Groups as wide as a word may be numbers, and not runs of bytes. xxd's own are of two bytes. */
static bool is_byte_order_ambiguous(const struct hex_dump *hex)
{
	struct dump dump = { .bytes = (const uint8_t *)hex->bytes.data,
			     .length = hex->bytes.length };
	bool words = hex->group_digits == 8 || hex->group_digits == 16 ||
		     (hex->group_digits == 4 && !hex->offset_digits);

	/* A driver's signature proves the order, since it would not match backwards. */
	return words && !hex->order_proved && !dump_find_decoder(&dump);
}

int paste_hex_close(struct paste_reader *reader)
{
	struct hex_dump *hex = &reader->hex;
	int err = 0;

	if (hex->repeating)
		return paste_fail(
			reader,
			"no offset follows the '*', so the dump's length is unknown; pass on its last line too");
	if (is_byte_order_ambiguous(hex))
		paste_warn(
			reader, hex->line,
			"groups of several bytes are read from left to right, which is wrong if they are little-endian words");
	if (hex->bytes.length || hex->bytes.failed)
		err = paste_add_dump(reader, hex->line, &hex->bytes, &hex->labels);
	buf_free(&hex->bytes);
	*hex = (struct hex_dump){};
	return err;
}

static int start_dump(struct paste_reader *reader)
{
	int err = paste_hex_close(reader);

	reader->hex.line = reader->line;
	reader->hex.labels = reader->heading;
	return err;
}

/* Whether @column shows the @length @bytes, with each @word of them backwards. Spaces get lost. */
static bool matches_ascii_column(const char *column, const char *bytes, size_t length, size_t word)
{
	const char *end = column + strlen(column);

	if (end - column >= 2 && end - column != (ptrdiff_t)length &&
	    ((*column == '|' && end[-1] == '|') || (*column == '>' && end[-1] == '<'))) {
		column++;
		end--;
	}
	for (size_t i = 0; i < length; i++) {
		size_t at = i - i % word + (word - 1 - i % word);
		unsigned char byte = (unsigned char)bytes[at < length ? at : i];

		while (column < end && *column == ' ')
			column++;
		if (byte != ' ' &&
		    (column == end || *column++ != (byte > ' ' && byte <= '~' ? (char)byte : '.')))
			return false;
	}
	return column + strspn(column, " ") >= end;
}

/* Read as hex, each byte of 'xxd -b' has become four, whose digits are all 0 or 1. */
static bool is_bits(const struct hex_dump *hex, const char *bytes, size_t length, size_t width)
{
	for (size_t i = 0; i < length; i++)
		if (bytes[i] & ~0x11)
			return false;
	return hex->group_digits == 8 && width == length / 4;
}

/* Checks the ASCII column after the last group against the bytes. It never supplies any. */
static int check_column(struct paste_reader *reader, const char *column, bool separated)
{
	struct hex_dump *hex = &reader->hex;
	size_t length = hex->last_line_length, word = hex->group_digits / 2, width = strlen(column);
	const char *bytes = hex->bytes.data + hex->bytes.length - length;
	bool forwards = matches_ascii_column(column, bytes, length, 1);
	bool backwards = matches_ascii_column(column, bytes, length, word);

	hex->order_proved |= forwards && !backwards;
	if (backwards && !forwards)
		return paste_fail(
			reader,
			"these are little-endian words, as from 'xxd -e', not bytes; " USE_PLAIN);
	if (forwards && (separated || strcmp(column, "...") != 0))
		return 0;
	if (separated && is_bits(hex, bytes, length, width))
		return paste_fail(reader, "these are bits, as from 'xxd -b', not hex; " USE_PLAIN);
	/* Someone may have blanked a byte and left the column, or added a remark. */
	if (*column == '|' || *column == '#' || !strncmp(column, "<-", 2))
		return 0;
	if (separated && (width == length || strstr(column, " <-") || strstr(column, " #")))
		return 0;
	return fail_word(reader, column);
}

/* The ASCII column can resemble hex, so test for it after each gap of several spaces. */
static int read_groups(struct paste_reader *reader, const char *text)
{
	struct hex_dump *hex = &reader->hex;
	size_t start = hex->bytes.length, gap = 0;
	struct hex_group group;

	while (*text) {
		size_t length = hex->bytes.length - start;

		if (length && gap > 1 && length <= 256 &&
		    (matches_ascii_column(text, hex->bytes.data + start, length, 1) ||
		     is_bits(hex, hex->bytes.data + start, length, strlen(text)) ||
		     matches_ascii_column(text, hex->bytes.data + start, length,
					  hex->group_digits / 2)))
			break;
		if (!scan_group(text, " ", &group) || group.count % 2 ||
		    (hex->group_digits && group.count > hex->group_digits))
			break;
		if (!hex->group_digits)
			hex->group_digits = group.count;
		add_digits(&hex->bytes, group.digits, group.count);
		if (hex->bytes.failed)
			return diag_no_memory(reader->diag);
		if (hex->bytes.length > PASTE_DUMP_MAX)
			return paste_fail_long(reader);
		gap = strspn(group.end, " ");
		text = group.end + gap;
	}
	hex->last_line_length = hex->bytes.length - start;
	if (!hex->last_line_length)
		return fail_word(reader, text);
	return *text ? check_column(reader, text, gap > 1) : 0;
}

/* Whether the offset would be right in decimal, as that of the next line or of one after a "*". */
static bool is_decimal(const struct hex_dump *hex, const struct hex_group *group)
{
	const char *digits = group->digits;
	uint64_t offset;

	if (number_scan_digits(&digits, 10, &offset) || digits != group->end)
		return false;
	if (!hex->repeating || offset < hex->bytes.length)
		return offset == hex->bytes.length;
	return (offset - hex->bytes.length) % hex->last_line_length == 0;
}

/* Fills in the lines that a "*" stands for, and proves that no other is missing. */
static int advance_to_offset(struct paste_reader *reader, const struct hex_group *group)
{
	struct hex_dump *hex = &reader->hex;
	const char *digits = group->digits;
	bool decimal = is_decimal(hex, group);
	uint64_t offset;

	if (number_scan_digits(&digits, hex->offset_base, &offset) || digits != group->end)
		offset = UINT64_MAX;
	else if (offset > PASTE_DUMP_MAX)
		return paste_fail_long(reader);
	while (hex->repeating && offset != UINT64_MAX && hex->bytes.length < offset) {
		char *tail = buf_reserve(&hex->bytes, hex->last_line_length);

		if (!tail)
			return diag_no_memory(reader->diag);
		memcpy(tail, tail - hex->last_line_length, hex->last_line_length);
		hex->bytes.length += hex->last_line_length;
	}
	hex->repeating = false;
	if (offset == hex->bytes.length)
		return 0;
	if (decimal)
		return paste_fail(
			reader,
			"the offsets seem to be decimal, as from 'xxd -d' or 'od -Ad'; " USE_PLAIN);
	return paste_fail(
		reader,
		"the offset is %.*s, but 0x%zx bytes come before it, so lines are missing or repeated; " PASTE_ADVICE,
		group->count < QUOTED_WORD_MAX ? (int)group->count : QUOTED_WORD_MAX, group->digits,
		hex->bytes.length);
}

static int read_offset_line(struct paste_reader *reader, const struct hex_group *offset,
			    const char *text)
{
	struct hex_dump *hex = &reader->hex;
	bool colon = *offset->end == ':';
	int err = 0;

	if (!colon && strspn(text, HEX_DIGITS) > 3)
		return paste_fail(
			reader,
			"these are words in some host's byte order, as from plain hexdump or od, not bytes; " USE_PLAIN);
	if (!hex->offset_digits || strspn(offset->digits, "0") == offset->count) {
		err = start_dump(reader);
		hex->offset_digits = offset->count;
		hex->offset_base = !colon && offset->count == OD_OFFSET_DIGITS ? 8 : 16;
	}
	return err ?: advance_to_offset(reader, offset) ?: read_groups(reader, text);
}

/* Without a colon, only its width distinguishes an offset from the groups of plain hex. */
static const char *skip_offset(const struct hex_dump *hex, const char *line,
			       struct hex_group *offset)
{
	bool continues_plain = hex->bytes.length && !hex->offset_digits;
	struct hex_group first;
	const char *text;

	if (!scan_group(line, " :", offset) || offset->count < 2 || !*offset->end)
		return nullptr;
	text = offset->end + (*offset->end == ':');
	if (*text != ' ')
		return nullptr;
	text += strspn(text, " ");
	if (offset->count >= 4 && offset->count == hex->offset_digits)
		return text;
	if (!scan_group(text, " ", &first))
		return nullptr;
	if (*offset->end == ':')
		return text;
	if (offset->count < 4 || first.count >= offset->count ||
	    (continues_plain && offset->count == hex->group_digits))
		return nullptr;
	/* Prose, such as "2024 12 times". */
	if (offset->count == 4 && *offset->digits != '0')
		return nullptr;
	return text;
}

/* Whether a line that is not all hex was meant to be, so that skipping it would lose bytes. */
static bool is_damaged(const char *line)
{
	size_t words = 0, groups = 0, leading = 0, length = strlen(line), digits = 0;
	struct hex_group group;

	for (const char *at = line; *at; at += strspn(at, " ,"), words++) {
		if (scan_group(at, " ,", &group) && (group.count % 2 == 0 || group.prefixed)) {
			leading += groups == words;
			groups++;
		}
		at += strcspn(at, " ,");
	}
	for (size_t at = 0; at < length; at++)
		digits += parse_hex_digit(line[at]) >= 0;
	if (strspn(line, HEX_DIGITS "x") >= 8 && strstr(line, ".."))
		return true;
	if (words == 1)
		return length >= 16 && digits * 10 >= length * 9;
	return leading >= 3 || (words >= 4 && groups * 4 >= words * 3) ||
	       (leading && strstr(line, "..") && strspn(line, DIGITS));
}

/* The first word that is not a group, or NULL. */
static const char *find_non_hex(const char *text)
{
	struct hex_group group;

	for (; *text; text = group.end + strspn(group.end, HEX_SEPARATORS))
		if (!scan_group(text, HEX_SEPARATORS, &group))
			return text;
	return nullptr;
}

/* A time of day, or a lone word or number that happens to be made of hex digits. */
static bool is_accidental_hex(const struct hex_dump *hex, const char *line)
{
	size_t length = strlen(line);

	if (line[length - 1] == ':' ||
	    (length == 8 && line[2] == ':' && line[5] == ':' && !hex->bytes.length))
		return true;
	return length <= 5 && length % 2 && strspn(line, "abcdefABCDEF") == length;
}

static int read_plain_line(struct paste_reader *reader, const char *text)
{
	struct hex_dump *hex = &reader->hex;
	const char *non_hex = find_non_hex(text);
	size_t previous = SIZE_MAX;
	struct hex_group group;
	int err = 0;

	if (non_hex)
		return is_damaged(text) ? fail_word(reader, non_hex) : 0;
	if (is_accidental_hex(hex, text))
		return 0;
	if (reader->after_ellipsis)
		return paste_fail_cut(reader);
	if (hex->offset_digits || !hex->bytes.length)
		err = start_dump(reader);
	for (; !err && *text; text = group.end + strspn(group.end, HEX_SEPARATORS)) {
		scan_group(text, HEX_SEPARATORS, &group);
		if (group.count % 2 && !(group.prefixed && group.count == 1))
			return fail_word(reader, text);
		group.count += group.count == 1;
		if (group.count > previous)
			return paste_fail(
				reader,
				"the groups of hex digits differ in length, so some may not be bytes of the dump; " PASTE_ADVICE);
		previous = group.count;
		if (!hex->group_digits)
			hex->group_digits = group.count;
		add_digits(&hex->bytes, group.digits, (size_t)(group.end - group.digits));
		if (hex->bytes.length > PASTE_DUMP_MAX)
			return paste_fail_long(reader);
	}
	return err ?: 1;
}

int paste_parse_hex_line(struct paste_reader *reader, const char *line)
{
	struct hex_dump *hex = &reader->hex;
	struct hex_group offset;
	const char *text = skip_offset(hex, line, &offset);
	int err = 0;

	if (text) {
		err = read_offset_line(reader, &offset, text);
	} else if (!strcmp(line, "*") && hex->bytes.length) {
		if (!hex->offset_digits)
			return paste_fail(
				reader,
				"without offsets, nothing says how many lines the '*' stands for; use 'od -v' or 'hexdump -v'");
		hex->repeating = true;
	} else if (scan_group(line, "", &offset) && !*offset.end &&
		   offset.count == hex->offset_digits) {
		/* hexdump and od end with the length. */
		err = advance_to_offset(reader, &offset) ?: paste_hex_close(reader);
	} else {
		return read_plain_line(reader, line);
	}
	return err ?: 1;
}
