// SPDX-License-Identifier: MIT
/* Wherever a key is in a text, one of its first 4-grams starts at a multiple of the stride. */
#include "parse/log/keys.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "parse/log/pattern.h"

constexpr size_t GRAM_SIZE = sizeof(uint32_t);
constexpr size_t STRIDE = KEY_MIN - GRAM_SIZE + 1;
constexpr size_t BLOCK_GRAMS = 8;
constexpr size_t BLOCK_SIZE = BLOCK_GRAMS * STRIDE;
constexpr int HASH_BITS = 17;
constexpr size_t CHAIN_COUNT = 4096;
static_assert(STRIDE == GRAM_SIZE, "a block ends with its last gram");

struct gram {
	const char *key;
	uint8_t offset, key_length;
	uint16_t next; /* The index of another with the same hash, or 0. */
};

struct key_index {
	uint8_t has_hash[1 << HASH_BITS];
	uint16_t first[CHAIN_COUNT]; /* An index into @grams, or 0. */
	struct gram grams[];
};

static size_t hash_gram(const char *text)
{
	uint32_t gram;

	memcpy(&gram, text, sizeof(gram));
	return (gram | 0x20202020) * 0x9e3779b1U >> (32 - HASH_BITS);
}

struct key_index *key_index_build(struct arena *arena)
{
	CLEANUP(buf_free) struct buf expanded = {};
	struct key_index *index;
	const char *keys;
	uint16_t count = 0;

	pattern_expand(log_keys, &expanded);
	keys = arena_copy(arena, expanded.data, expanded.length);
	index = arena_alloc(arena, sizeof(*index) + expanded.length * sizeof(struct gram));
	if (expanded.failed || arena->failed)
		return nullptr;
	for (const char *key = keys; *key; key += strlen(key) + 1) {
		for (uint8_t offset = 0; offset < STRIDE; offset++) {
			uint16_t *first = &index->first[hash_gram(key + offset) % CHAIN_COUNT];

			index->has_hash[hash_gram(key + offset)] = true;
			index->grams[++count] =
				(struct gram){ key, offset, (uint8_t)strlen(key), *first };
			*first = count;
		}
	}
	return index;
}

static const char *find_key_at(const struct key_index *index, const char *text, size_t at,
			       size_t length)
{
	for (uint16_t i = index->first[hash_gram(text + at) % CHAIN_COUNT]; i;
	     i = index->grams[i].next) {
		const struct gram *gram = &index->grams[i];
		size_t start = at - gram->offset, equal = 0;

		if (gram->offset > at || start + gram->key_length > length)
			continue;
		while (gram->key[equal] && gram->key[equal] == to_lower(text[start + equal]))
			equal++;
		if (!gram->key[equal])
			return text + start;
	}
	return nullptr;
}

/* One branch for a block of grams halves the time of a whole log. */
static bool may_have_key(const struct key_index *index, const char *block)
{
	uint8_t found = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < BLOCK_GRAMS; i++)
		found |= index->has_hash[hash_gram(block + i * STRIDE)];
	return found;
}

static const char *find_key_in_block(const struct key_index *index, const char *text, size_t at,
				     size_t length)
{
	const char *key = nullptr;

	for (size_t end = MIN(at + BLOCK_SIZE, length); !key && at + GRAM_SIZE <= end; at += STRIDE)
		if (index->has_hash[hash_gram(text + at)])
			key = find_key_at(index, text, at, length);
	return key;
}

const char *key_index_search(const struct key_index *index, const char *text, size_t length)
{
	size_t last;

	if (length < BLOCK_SIZE)
		return find_key_in_block(index, text, 0, length);
	/* The last block overlaps the one before it. */
	last = (length - BLOCK_SIZE) / STRIDE * STRIDE;
	for (size_t at = 0;; at = MIN(at + BLOCK_SIZE, last)) {
		const char *key = may_have_key(index, text + at) ?
					  find_key_in_block(index, text, at, length) :
					  nullptr;

		if (key || at == last)
			return key;
	}
}
