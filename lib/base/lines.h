/* SPDX-License-Identifier: MIT */
/*
 * Reads a text file by lines, the same whether it has LF or CRLF, a UTF-8 byte-order mark, or no
 * final newline. With a byte-order mark, UTF-16 is read too and given as UTF-8.
 */
#ifndef BASE_LINES_H
#define BASE_LINES_H

#include <sys/types.h>

#include "base/buf.h"

/* Where a line starts. Zeroed is the start of the file. */
struct line_position {
	off_t offset;
	unsigned long lines_before;
};

/* Set the members of the first group and zero the rest. */
struct lines {
	int fd;
	size_t limit;	 /* Of a line, in bytes. */
	bool positioned; /* Use pread() from @next, so that readers can share @fd. UTF-8 only. */
	struct line_position next;
	size_t read_size;	 /* Optional, of the first read. It doubles after each full one. */
	struct input_file *file; /* If set, it is read instead of @fd. */
	bool splits_long_lines; /* A line past @limit comes in pieces, cut at a CR if it has one. */

	char *text; /* The line without its end, with a NUL after it, until the next call. */
	size_t length;
	struct line_position position;

	struct buf input; /* In UTF-8. */
	size_t consumed;
	char displaced; /* The byte that the NUL after a piece replaced. */
	bool started, ended;
	bool utf16, big_endian; /* In UTF-16, offsets count converted bytes. */
	struct buf unconverted; /* Read, but not yet in @input. */
};

/* Appends input from memory, before the first line is read. The descriptor is then never used. */
void lines_feed(struct lines *lines, const void *bytes, size_t length);

/* 1 for a line, 0 at the end, -E2BIG for a line past the limit, or another negative errno. */
[[nodiscard]] int lines_next(struct lines *lines);

/* The number, from 1, of the line that lines_next() last gave or refused. */
static inline unsigned long lines_get_number(const struct lines *lines)
{
	return lines->position.lines_before + 1;
}

void lines_free(struct lines *lines);

#endif
