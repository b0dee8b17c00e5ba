// SPDX-License-Identifier: MIT
/*
 * clone_hosts SEED COUNT DIRECTORY INCIDENT...: writes COUNT copies of recorded hosts, in pairs.
 * Each INCIDENT is a directory of tests/data/incidents with the soft-RoCE hosts gpu1 and gpu2. SEED
 * selects the one pair in 50 that copies a later INCIDENT instead of the first. Each pair gets its
 * own names, boot IDs, GUIDs and subnets, and every header gets the same time.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "capture/capture.h"

constexpr unsigned long HOST_COUNT_MAX = 2 << 16;
constexpr long PAIRS_PER_INCIDENT = 50;

PRINTF(4, 5)
static void replace_all(struct buf *bytes, const char *pattern, size_t length, const char *format,
			...)
{
	const char *rest = buf_get_string(bytes), *end = rest + bytes->length, *match;
	struct buf result = {};
	va_list arguments;

	for (; (match = memmem(rest, (size_t)(end - rest), pattern, length));
	     rest = match + length) {
		buf_add(&result, rest, (size_t)(match - rest));
		va_start(arguments, format);
		buf_vprintf(&result, format, arguments);
		va_end(arguments);
	}
	if (!result.length)
		return;
	buf_add(&result, rest, (size_t)(end - rest));
	buf_free(bytes);
	*bytes = result;
}

/* @pattern is a string literal, which may contain NULs. */
#define REPLACE(bytes, pattern, ...) replace_all(bytes, pattern, sizeof(pattern) - 1, __VA_ARGS__)

static void rewrite_text(struct buf *line, unsigned int pair)
{
	unsigned int high = pair >> 8, low = pair & 255;

	REPLACE(line, "\"gpu1\\n", "\"node%u\\n", 2 * pair);
	REPLACE(line, "\"gpu2\\n", "\"node%u\\n", 2 * pair + 1);
	REPLACE(line, "boot_id\",\"text\":\"", "boot_id\",\"text\":\"%04x", pair);
	REPLACE(line, "192.0.2.", "10.%u.%u.", high, low);
	REPLACE(line, "198.51.100.", "11.%u.%u.", high, low);
	REPLACE(line, "ffff:c000:02", "ffff:0a%02x:%02x", high, low);
	REPLACE(line, "ffff:c633:64", "ffff:0b%02x:%02x", high, low);
	REPLACE(line, "hardware 02000000", "hardware 0200%04x", pair);
	REPLACE(line, ":00ff:fe00:", ":%02xff:fe%02x:", high, low);
	REPLACE(line, "::ff:fe00:", "::%x:fe%02x:", high << 8 | 255, low);
}

/* The peers' GIDs, and the GUIDs, which are little-endian. */
static void rewrite_data(struct buf *data, unsigned int pair)
{
	int high = (int)(pair >> 8), low = pair & 255;

	REPLACE(data, "\xff\xff\xc0\x00\x02", "\xff\xff\x0a%c%c", high, low);
	REPLACE(data, "\xff\xff\xc6\x33\x64", "\xff\xff\x0b%c%c", high, low);
	REPLACE(data, "\x00\xfe\xff\x00", "%c\xfe\xff%c", low, high);
}

static void write_line(FILE *output, const struct lines *lines, unsigned int pair)
{
	static const char member[] = "\"data\":\"";
	CLEANUP(buf_free) struct buf line = {}, data = {};
	const char *start = strstr(lines->text, member);

	if (!lines->position.lines_before) {
		fprintf(output, "%.*s,\"time\":\"2026-01-01T00:00:00.000Z\"}\n",
			(int)(strrchr(lines->text, ',') - lines->text), lines->text);
		return;
	}
	start = start ? start + strlen(member) : lines->text + lines->length;
	buf_add(&line, lines->text, (size_t)(start - lines->text));
	rewrite_text(&line, pair);
	if (base64_decode(&data, start, strcspn(start, "\"")))
		errx(1, "line %lu is not base64", lines_get_number(lines));
	rewrite_data(&data, pair);
	base64_encode(&line, data.data, data.length);
	fprintf(output, "%s%s\n", buf_get_string(&line), strchrnul(start, '"'));
}

static FILE *open_capture(const char *directory, const char *prefix, unsigned int number,
			  const char *mode)
{
	CLEANUP(buf_free) struct buf path = {};
	FILE *file;

	buf_printf(&path, "%s/%s%u.capture", directory, prefix, number);
	file = fopen(buf_get_string(&path), mode);
	if (!file)
		err(1, "cannot open %s", path.data);
	return file;
}

static void clone_host(const char *incident, const char *directory, unsigned int host)
{
	FILE *input = open_capture(incident, "gpu", 1 + host % 2, "r");
	FILE *output = open_capture(directory, "node", host, "w");
	CLEANUP(lines_free) struct lines lines = { .fd = fileno(input), .limit = CAPTURE_LINE_MAX };

	while (lines_next(&lines) > 0)
		write_line(output, &lines, host / 2);
	if (fclose(output) || fclose(input))
		err(1, "cannot write node%u.capture in %s", host, directory);
}

int main(int argc, char **argv)
{
	unsigned long count = argc > 4 ? strtoul(argv[2], nullptr, 10) : 0;
	const char *incident = nullptr;

	if (!count || count > HOST_COUNT_MAX)
		errx(2, "usage: clone_hosts SEED COUNT DIRECTORY INCIDENT...");
	srand48(strtol(argv[1], nullptr, 10));
	for (unsigned int host = 0; host < count; host++) {
		if (host % 2 == 0)
			incident = argc > 5 && lrand48() % PAIRS_PER_INCIDENT == 0 ?
					   argv[5 + lrand48() % (argc - 5)] :
					   argv[4];
		clone_host(incident, argv[3], host);
	}
	return 0;
}
