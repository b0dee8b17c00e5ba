/* SPDX-License-Identifier: MIT */
/* Many small allocations that are freed together. Zeroed is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>

#include "base/util.h"

struct arena {
	struct arena_block *block;
	size_t used;
	bool failed; /* An allocation returned NULL. */
};

/* Zeroed and aligned for pointers and 64-bit numbers. */
void *arena_alloc(struct arena *arena, size_t size);

/* A copy with a NUL after it. */
void *arena_copy(struct arena *arena, const void *bytes, size_t length);
char *arena_string(struct arena *arena, const char *string); /* NULL stays NULL. */
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) PRINTF(2, 0);

/* Releases all allocations but keeps the largest block, so that a reused arena stops growing. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
