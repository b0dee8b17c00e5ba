// SPDX-License-Identifier: MIT
#include "base/buf.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/exhaustion.h"

bool buf_grow(struct buf *buf, size_t extra)
{
	size_t capacity = buf->capacity ? buf->capacity : 64;
	char *data = nullptr;

	if (extra < SIZE_MAX / 4 && buf->length < SIZE_MAX / 4) {
		while (capacity <= buf->length + extra)
			capacity *= 2;
		data = realloc(buf->data, capacity);
	}
	if (!data) {
		exhaustion_record(-ENOMEM);
		buf->failed = true;
		return false;
	}
	buf->data = data;
	buf->capacity = capacity;
	return true;
}

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){};
}

void buf_add_repeated(struct buf *buf, char byte, size_t count)
{
	char *tail = buf_reserve(buf, count);

	if (tail) {
		memset(tail, byte, count);
		buf->length += count;
	}
}

void buf_add_decimal(struct buf *buf, uint64_t number)
{
	char *tail = buf_reserve(buf, 20);
	size_t digits = 1;

	if (!tail)
		return;
	for (uint64_t power = 10; digits < 20 && number >= power; power *= 10)
		digits++;
	buf->length += digits;
	for (; digits > 1; number /= 100) {
		unsigned int pair = (unsigned int)(number % 100);

		tail[--digits] = (char)('0' + pair % 10);
		tail[--digits] = (char)('0' + pair / 10);
	}
	if (digits)
		tail[0] = (char)('0' + number);
}

void buf_add_hex(struct buf *buf, uint64_t number, unsigned int min_digits)
{
	unsigned int needed = 16 - (unsigned int)__builtin_clzll(number | 1) / 4;
	unsigned int digits = needed > min_digits ? needed : min_digits;
	char *tail = buf_reserve(buf, digits);

	if (!tail)
		return;
	buf->length += digits;
	for (; digits; number >>= 4)
		tail[--digits] = "0123456789abcdef"[number & 15];
}

void buf_vprintf(struct buf *buf, const char *format, va_list arguments)
{
	[[gnu::uninitialized]] char first_try[256];
	va_list copy;
	char *tail;
	int length;

	va_copy(copy, arguments);
	length = vsnprintf(first_try, sizeof(first_try), format, copy);
	va_end(copy);
	tail = length > 0 ? buf_reserve(buf, (size_t)length) : nullptr;
	if (!tail)
		return;
	if ((size_t)length < sizeof(first_try))
		memcpy(tail, first_try, (size_t)length + 1);
	else
		vsnprintf(tail, (size_t)length + 1, format, arguments);
	buf->length += (size_t)length;
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buf_vprintf(buf, format, arguments);
	va_end(arguments);
}

const char *buf_get_string(struct buf *buf)
{
	char *end = buf_reserve(buf, 0);

	if (!end)
		return "";
	*end = '\0';
	return buf->data;
}

int buf_read(struct buf *buf, int fd, size_t limit)
{
	const size_t step = 4096;
	size_t start = buf->length;

	for (;;) {
		char *tail = buf_reserve(buf, step);
		ssize_t length;

		if (!tail)
			return -ENOMEM;
		length = read(fd, tail, step);
		if (!length)
			return 0;
		if (length < 0 && errno != EINTR)
			return -errno;
		if (length > 0)
			buf->length += (size_t)length;
		if (buf->length - start > limit)
			return -EFBIG;
	}
}

int buf_flush(struct buf *buf, int fd)
{
	size_t length = buf->length;

	buf->length = 0;
	if (buf->failed)
		return -ENOMEM;
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, buf->data + done, length - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN) /* Someone who shares the pipe made it non-blocking. */
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}
