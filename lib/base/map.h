/* SPDX-License-Identifier: MIT */
/* A hash table from byte strings to values of any type. Zeroed is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/arena.h"

struct map {
	struct map_entry **slots;
	size_t capacity;
	size_t count;
	struct arena arena; /* Holds the entries. The caller may put what they point to here. */
};

void *map_find(const struct map *map, const void *key, size_t key_length);

/*
 * The value under @key, made of @size zeroed bytes if there was none. It never moves. NULL means
 * no memory. @added is optional.
 */
void *map_add(struct map *map, const void *key, size_t key_length, size_t size, bool *added);

/* Each value once, in no order, then NULL. Start with *@cursor at 0. */
void *map_next(const struct map *map, size_t *cursor);

/* The key of the value that map_next() gave last. No NUL follows it. */
const void *map_current_key(const struct map *map, size_t cursor, size_t *length);

void map_free(struct map *map);

/* Initialises a struct cache_kind whose state is a map. */
void map_release(void *map);
#define MAP_CACHE { sizeof(struct map), map_release }

#endif
