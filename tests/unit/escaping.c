// SPDX-License-Identifier: MIT
/* Seeded properties: whatever bytes a name has, it stays text in every output. */
#include <iconv.h>
#include <json-c/json.h>

#include "base/utf8.h"
#include "capture/capture.h"
#include "check.h"
#include "output/output.h"

#define ROUNDS 20000

static struct buf name, text;

/* Valid UTF-8 that resembles no escape, unless @broken. */
static const char *random_name(bool broken)
{
	static const char *const pieces[] = {
		"a", "\\x2d", " ", "\"", "\\\\", ",", "=", "-", "@", "%", "%41", "\n", "\r", "\t",
		"\033[2J", "\x7f", "\xc2\x9b", "\xc3\xa9", "\xe2\x80\xae", "\xe6\xbc\xa2",
		"\xf0\x9f\x98\x80",
		/* Broken from here on: cut, overlong, a surrogate, and too large. */
		"\xe2\x82", "\xff", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
		/* And texts that resemble escapes. */
		"\\xff", "\\x5c", "\\x1b"
	};

	name.length = text.length = 0;
	for (uint64_t count = random_below(6); count--;)
		buf_add_string(&name, pieces[random_below(ARRAY_SIZE(pieces) - (broken ? 0 : 8))]);
	return buf_get_string(&name);
}

/* Validated by the C library, independently of our code. */
static bool is_utf8(struct buf *bytes)
{
	static iconv_t converter;
	wchar_t wide[512];
	char *in = (char *)buf_get_string(bytes), *out = (char *)wide;
	size_t left = bytes->length, capacity = sizeof(wide);

	if (!converter)
		converter = iconv_open("WCHAR_T", "UTF-8");
	iconv(converter, nullptr, nullptr, nullptr, nullptr);
	if (iconv(converter, &in, &left, &out, &capacity))
		return false;
	for (const wchar_t *at = wide; (const char *)at < out; at++)
		if (*at > 0x10ffff || (*at >= 0xd800 && *at <= 0xdfff))
			return false;
	return true;
}

static bool has_controls(const char *string, const char *allowed)
{
	for (const char *at = string; *at; at++)
		if (((unsigned char)*at < ' ' || *at == 0x7f) && !strchr(allowed, *at))
			return true;
	return strstr(string, "\xc2\x9b") || strstr(string, "\xe2\x80\xae");
}

static bool unescapes_to_name(const char *escaped)
{
	const char *original = buf_get_string(&name);

	for (; *escaped; escaped++, original++) {
		char byte = *escaped;

		if (!strncmp(escaped, "\\x", 2) && strncmp(escaped, "\\x2d", 4) != 0) {
			byte = (char)strtol((char[]){ escaped[2], escaped[3], 0 }, nullptr, 16);
			escaped += 3;
		}
		if (byte != *original)
			return false;
	}
	return !*original;
}

static void text_has_no_controls_and_loses_nothing(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		random_name(true);
		utf8_escape(&text, name.data, name.length);
		CHECK(is_utf8(&text) && !has_controls(text.data, ""));
		CHECK(unescapes_to_name(text.data));
	}
}

static void json_is_valid_and_reads_back(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct json_object *string;

		random_name(round % 2);
		json_add_string(&text, name.data, name.length);
		CHECK(is_utf8(&text) && !has_controls(text.data, ""));
		string = json_tokener_parse(text.data);
		CHECK(json_object_is_type(string, json_type_string));
		if (round % 2 == 0)
			CHECK_STR(json_object_get_string(string), name.data);
		CHECK(unescapes_to_name(json_object_get_string(string)));
		json_object_put(string);
	}
}

/* Reads one cell as RFC 4180 does, and checks that the line ends after it. */
static const char *read_cell(const char *line)
{
	bool quoted = *line == '"';

	for (line += quoted; quoted ? line[0] != '"' || line[1] == '"' : *line != '\n'; line++) {
		CHECK(*line && (quoted || !strchr(",\"\r", *line)));
		line += *line == '"';
		buf_add_char(&text, *line);
	}
	CHECK_STR(line + quoted, "\n");
	return buf_get_string(&text);
}

static void csv_keeps_a_name_in_one_cell_and_starts_no_formula(void)
{
	struct output out = { .columns.count = 1 };

	for (int round = 0; round < ROUNDS; round++) {
		struct value value = value_from_text(random_name(true));
		const char *cell;

		out.buf.length = 0;
		csv_format.row(&out, &value);
		CHECK(is_utf8(&out.buf) && !has_controls(out.buf.data, "\n\r\t"));
		cell = read_cell(out.buf.data);
		CHECK(!strpbrk((char[]){ cell[strspn(cell, " ")], 0 }, "=+-@\t\r"));
		CHECK(unescapes_to_name(cell + (*cell == '\'')));
	}
	output_free(&out);
}

static void the_keys_of_a_capture_hold_any_name(void)
{
	struct buf back = {};

	for (int round = 0; round < ROUNDS; round++) {
		capture_escape(&text, random_name(true));
		CHECK(is_utf8(&text) && !has_controls(text.data, ""));
		CHECK_STR(capture_unescape(&back, text.data), name.data);
	}
	buf_free(&back);
}

int main(void)
{
	RUN(text_has_no_controls_and_loses_nothing);
	RUN(json_is_valid_and_reads_back);
	RUN(csv_keeps_a_name_in_one_cell_and_starts_no_formula);
	RUN(the_keys_of_a_capture_hold_any_name);
	buf_free(&name);
	buf_free(&text);
	return 0;
}
