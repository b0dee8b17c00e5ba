// SPDX-License-Identifier: MIT
#include "base/lines.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/input.h"
#include "base/utf8.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define REPLACEMENT_CHARACTER 0xfffd
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00
#define SURROGATE_BITS 0x3ffU
constexpr int READ_SIZE_MIN = 512;
constexpr int READ_SIZE_MAX = 128 << 10;

static size_t count_buffered(const struct lines *lines)
{
	return lines->input.length - lines->consumed;
}

static void consume_bytes(struct lines *lines, size_t length)
{
	lines->consumed += length;
	lines->next.offset += (off_t)length;
}

static uint32_t read_utf16_unit(const struct lines *lines, const char *at)
{
	const unsigned char *bytes = (const unsigned char *)at;

	return lines->big_endian ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0];
}

/*
 * A surrogate without its partner becomes U+FFFD, and half a character waits for the rest.
 * iconv() would need a module of glibc's, which the image and minimal hosts lack.
 */
static int convert_utf16(struct lines *lines)
{
	struct buf *from = &lines->unconverted;
	size_t left = from->length, size;
	const char *in = from->data;

	for (; left >= 2; in += size, left -= size) {
		uint32_t character = read_utf16_unit(lines, in);
		bool high = (character & ~SURROGATE_BITS) == HIGH_SURROGATE;

		if (high && left < 4)
			break;
		size = high && (read_utf16_unit(lines, in + 2) & ~SURROGATE_BITS) == LOW_SURROGATE ?
			       4 :
			       2;
		if (size == 4)
			character = 0x10000 + ((character & SURROGATE_BITS) << 10) +
				    (read_utf16_unit(lines, in + 2) & SURROGATE_BITS);
		else if (high || (character & ~SURROGATE_BITS) == LOW_SURROGATE)
			character = REPLACEMENT_CHARACTER;
		utf8_add(&lines->input, character);
	}
	if (lines->input.failed || from->failed)
		return -ENOMEM;
	if (left)
		memmove(from->data, in, left);
	from->length = left;
	return 0;
}

/* Reads start small, since many callers need one short line from the middle of a file. */
static int fill_buffer(struct lines *lines)
{
	struct buf *input = &lines->input, *into = lines->utf16 ? &lines->unconverted : input;
	size_t size = MIN(MAX(lines->read_size, READ_SIZE_MIN), READ_SIZE_MAX);
	ssize_t length;
	char *tail;

	if (input->data)
		memmove(input->data, input->data + lines->consumed, count_buffered(lines));
	input->length -= lines->consumed;
	lines->consumed = 0;
	tail = buf_reserve(into, size);
	if (!tail)
		return -ENOMEM;
	if (lines->file)
		length = input_read(lines->file, tail, size);
	else if (lines->positioned)
		length = pread(lines->fd, tail, size, lines->next.offset + (off_t)input->length);
	else
		length = read(lines->fd, tail, size);
	if (length < 0 && lines->file)
		return (int)length;
	if (length < 0)
		return errno == EINTR ? 0 : -errno;
	into->length += (size_t)length;
	lines->read_size = (size_t)length == size ? 2 * size : size;
	lines->ended = !length;
	return lines->utf16 ? convert_utf16(lines) : 0;
}

/* Handles a byte-order mark. Three bytes of input, or its end or first newline, are enough. */
static int detect_encoding(struct lines *lines)
{
	const char *bytes = buf_get_string(&lines->input);

	lines->started = true;
	if (!strncmp(bytes, UTF8_MARK, strlen(UTF8_MARK)))
		consume_bytes(lines, strlen(UTF8_MARK));
	if (strncmp(bytes, "\xff\xfe", 2) != 0 && strncmp(bytes, "\xfe\xff", 2) != 0)
		return 0;
	lines->utf16 = true;
	lines->big_endian = bytes[0] == '\xfe';
	lines->unconverted = lines->input;
	lines->unconverted.length -= 2;
	memmove(lines->unconverted.data, bytes + 2, lines->unconverted.length);
	lines->input = (struct buf){};
	return convert_utf16(lines);
}

/* The length of the next line with its newline, or 0 if no newline has arrived. */
static size_t measure_line(const struct lines *lines)
{
	const char *first = count_buffered(lines) ? lines->input.data + lines->consumed : nullptr;
	const char *end = first ? memchr(first, '\n', count_buffered(lines)) : nullptr;

	return end ? (size_t)(end - first) + 1 : 0;
}

void lines_feed(struct lines *lines, const void *bytes, size_t length)
{
	buf_add(&lines->input, bytes, length);
	buf_get_string(&lines->input);
	lines->ended = true;
}

/* Makes at most @limit bytes of an unfinished line the current line. */
static int split_line(struct lines *lines)
{
	char *text = lines->input.data + lines->consumed;
	const char *cut = memrchr(text, '\r', lines->limit);

	lines->text = text;
	lines->length = cut ? (size_t)(cut - text) : lines->limit;
	if (!cut)
		lines->displaced = text[lines->length];
	text[lines->length] = '\0';
	consume_bytes(lines, lines->length + (cut != nullptr));
	return 1;
}

int lines_next(struct lines *lines)
{
	size_t size = 0;
	int err = lines->input.failed ? -ENOMEM : 0;

	lines->position = lines->next;
	if (lines->displaced)
		lines->input.data[lines->consumed] = MOVE(lines->displaced, '\0');
	while (!err && !lines->started)
		err = count_buffered(lines) >= strlen(UTF8_MARK) || lines->ended ||
				      measure_line(lines) ?
			      detect_encoding(lines) :
			      fill_buffer(lines);
	while (!err && !(size = measure_line(lines)) && !lines->ended)
		err = count_buffered(lines) > 2 * lines->limit + 4 ? -E2BIG : fill_buffer(lines);
	if (err && (err != -E2BIG || !lines->splits_long_lines))
		return err;
	lines->length = size ? size : count_buffered(lines);
	if (lines->splits_long_lines && lines->length > lines->limit)
		return split_line(lines);
	if (!lines->length || !lines->input.data)
		return 0;
	lines->text = lines->input.data + lines->consumed;
	consume_bytes(lines, lines->length);
	lines->next.lines_before++;
	if (size)
		lines->length--;
	while (lines->length && lines->text[lines->length - 1] == '\r')
		lines->length--;
	lines->text[lines->length] = '\0';
	return lines->length > lines->limit ? -E2BIG : 1;
}

void lines_free(struct lines *lines)
{
	buf_free(&lines->input);
	buf_free(&lines->unconverted);
}
