/* SPDX-License-Identifier: MIT */
/* A growing byte buffer. Zeroed is empty. */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/util.h"

struct buf {
	char *data;
	size_t length;
	size_t capacity;
	bool failed; /* An allocation failed. Check once, after the last one. */
};

bool buf_grow(struct buf *buf, size_t extra);
void buf_free(struct buf *buf);

/* Reserves @extra bytes and a NUL, or returns NULL. The caller advances the length. */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
	if (buf->capacity - buf->length <= extra && !buf_grow(buf, extra))
		return nullptr;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a capacity implies data. */
	return buf->data + buf->length;
}

static inline void buf_add(struct buf *buf, const void *bytes, size_t length)
{
	char *tail = length ? buf_reserve(buf, length) : nullptr;

	if (tail) {
		memcpy(tail, bytes, length);
		buf->length += length;
	}
}

static inline void buf_add_char(struct buf *buf, char byte)
{
	buf_add(buf, &byte, 1);
}

static inline void buf_add_string(struct buf *buf, const char *string)
{
	buf_add(buf, string, strlen(string));
}

void buf_add_repeated(struct buf *buf, char byte, size_t count);
void buf_add_decimal(struct buf *buf, uint64_t number);
void buf_add_hex(struct buf *buf, uint64_t number, unsigned int min_digits);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list arguments) PRINTF(2, 0);

/* The content with a NUL after it, until the next append. Never NULL. */
const char *buf_get_string(struct buf *buf);

/* Appends the rest of @fd. Fails with -EFBIG past @limit bytes. */
[[nodiscard]] int buf_read(struct buf *buf, int fd, size_t limit);

/* Writes the content to @fd and empties the buffer. */
[[nodiscard]] int buf_flush(struct buf *buf, int fd);

/* A buffer as an array of one type. */
#define BUF_ITEMS(buf, type) ((type *)(void *)(buf)->data)
#define BUF_COUNT(buf, type) ((buf)->length / sizeof(type))

#endif
