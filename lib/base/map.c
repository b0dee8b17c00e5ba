// SPDX-License-Identifier: MIT
#include "base/map.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/exhaustion.h"

struct map_entry {
	uint32_t hash;
	uint32_t key_length;
	char key[]; /* The value follows, aligned. */
};

static size_t get_value_offset(size_t key_length)
{
	return sizeof(struct map_entry) + ((key_length + 7) & ~(size_t)7);
}

static void *get_entry_value(struct map_entry *entry)
{
	return entry ? (char *)entry + get_value_offset(entry->key_length) : nullptr;
}

/* FNV-1a, with the high bits folded in because only the low ones choose a slot. */
static uint32_t hash_key(const unsigned char *key, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325;

	while (length--)
		hash = (hash ^ *key++) * 0x100000001b3;
	return (uint32_t)(hash ^ hash >> 32);
}

/* The slot that holds the key, or the empty one where it belongs. */
static struct map_entry **find_slot(const struct map *map, const void *key, size_t length,
				    uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct map_entry **slot = &map->slots[at & (map->capacity - 1)];

		if (!*slot || ((*slot)->hash == hash && (*slot)->key_length == length &&
			       !memcmp((*slot)->key, key, length)))
			return slot;
	}
}

static bool grow_map(struct map *map)
{
	struct map larger = { .capacity = map->capacity ? map->capacity * 2 : 16 };

	larger.slots = calloc(larger.capacity, sizeof(struct map_entry *));
	if (!larger.slots) {
		exhaustion_record(-ENOMEM);
		return false;
	}
	for (size_t i = 0; i < map->capacity; i++) {
		struct map_entry *entry = map->slots[i];

		if (entry)
			*find_slot(&larger, entry->key, entry->key_length, entry->hash) = entry;
	}
	free(map->slots);
	map->slots = larger.slots;
	map->capacity = larger.capacity;
	return true;
}

void *map_find(const struct map *map, const void *key, size_t key_length)
{
	if (!map->count)
		return nullptr;
	return get_entry_value(*find_slot(map, key, key_length, hash_key(key, key_length)));
}

void *map_add(struct map *map, const void *key, size_t key_length, size_t size, bool *added)
{
	uint32_t hash = hash_key(key, key_length);
	struct map_entry **slot;

	if (added)
		*added = false;
	if (map->count >= map->capacity / 4 * 3 && !grow_map(map))
		return nullptr;
	slot = find_slot(map, key, key_length, hash);
	if (*slot)
		return get_entry_value(*slot);
	*slot = arena_alloc(&map->arena, get_value_offset(key_length) + size);
	if (!*slot)
		return nullptr;
	(*slot)->hash = hash;
	(*slot)->key_length = (uint32_t)key_length;
	memcpy((*slot)->key, key, key_length);
	map->count++;
	if (added)
		*added = true;
	return get_entry_value(*slot);
}

void *map_next(const struct map *map, size_t *cursor)
{
	while (*cursor < map->capacity) {
		struct map_entry *entry = map->slots[(*cursor)++];

		if (entry)
			return get_entry_value(entry);
	}
	return nullptr;
}

const void *map_current_key(const struct map *map, size_t cursor, size_t *length)
{
	*length = map->slots[cursor - 1]->key_length;
	return map->slots[cursor - 1]->key;
}

void map_free(struct map *map)
{
	free(map->slots);
	arena_free(&map->arena);
	*map = (struct map){};
}

void map_release(void *map)
{
	map_free(map);
}
