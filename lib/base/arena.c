// SPDX-License-Identifier: MIT
#include "base/arena.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/exhaustion.h"

constexpr int FIRST_BLOCK_SIZE = 4096;
constexpr int BLOCK_GROWTH_MAX = 1 << 20;

/* For fuzzing, each allocation is a block of its own, so that a sanitizer sees its end. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define EXACT_BLOCKS true
#else
#define EXACT_BLOCKS false
#endif

struct arena_block {
	struct arena_block *previous;
	size_t size;
	alignas(8) char bytes[];
};

static bool add_block(struct arena *arena, size_t min_size)
{
	size_t size = arena->block ? arena->block->size : FIRST_BLOCK_SIZE / 2;
	struct arena_block *block;

	if (size < BLOCK_GROWTH_MAX)
		size *= 2;
	if (size < min_size || EXACT_BLOCKS)
		size = min_size;
	block = malloc(sizeof(*block) + size);
	if (!block)
		return false;
	block->previous = arena->block;
	block->size = size;
	arena->block = block;
	arena->used = 0;
	return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size_t padded = EXACT_BLOCKS ? size : (size + 7) & ~(size_t)7;
	bool fits = !EXACT_BLOCKS && arena->block && arena->block->size - arena->used >= padded;
	void *bytes;

	if (size > SIZE_MAX / 4 || (!fits && !add_block(arena, padded))) {
		exhaustion_record(-ENOMEM);
		arena->failed = true;
		return nullptr;
	}
	bytes = arena->block->bytes + arena->used;
	arena->used += padded;
	return memset(bytes, 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t length)
{
	void *copy = arena_alloc(arena, length + 1);

	return copy && length ? memcpy(copy, bytes, length) : copy;
}

char *arena_string(struct arena *arena, const char *string)
{
	return string ? arena_copy(arena, string, strlen(string)) : nullptr;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
	[[gnu::uninitialized]] char first_try[256];
	va_list copy;
	char *text;
	int length;

	va_copy(copy, arguments);
	length = vsnprintf(first_try, sizeof(first_try), format, copy);
	va_end(copy);
	if ((size_t)length < sizeof(first_try))
		return arena_copy(arena, first_try, (size_t)length);
	text = length < 0 ? nullptr : arena_alloc(arena, (size_t)length + 1);
	if (text)
		vsnprintf(text, (size_t)length + 1, format, arguments);
	return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return text;
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *previous = block->previous;

		free(block);
		block = previous;
	}
}

void arena_reset(struct arena *arena)
{
	if (arena->block) {
		free_blocks(arena->block->previous);
		arena->block->previous = nullptr;
	}
	arena->used = 0;
}

void arena_free(struct arena *arena)
{
	free_blocks(arena->block);
	*arena = (struct arena){};
}
