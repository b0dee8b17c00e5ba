// SPDX-License-Identifier: MIT
/* The filter that passes over ordinary lines. */
#include <ctype.h>

#include "base/cleanup.h"
#include "check.h"
#include "parse/log/keys.h"
#include "parse/log/pattern.h"

static void check_key(const struct key_index *index, const char *key)
{
	CHECK(strlen(key) >= KEY_MIN);
	for (size_t before = 0; before < 40; before++) {
		for (size_t after = 0; after < 5; after++) {
			char text[128];
			size_t length = before + strlen(key) + after;

			memset(text, '\t', sizeof(text));
			for (size_t i = 0; key[i]; i++)
				text[before + i] = (char)(after % 2 ? toupper(key[i]) : key[i]);
			CHECK(key_index_search(index, text, length));
		}
	}
}

static void each_key_is_found_at_any_offset_and_in_either_case(void)
{
	CLEANUP(arena_free) struct arena arena = {};
	CLEANUP(buf_free) struct buf keys = {};
	const struct key_index *index = key_index_build(&arena);
	const char *ordinary = "iteration 7 | consumed samples: 448 | loss 0.25";

	pattern_expand(log_keys, &keys);
	for (const char *key = keys.data; key < keys.data + keys.length; key += strlen(key) + 1)
		check_key(index, key);
	CHECK(!key_index_search(index, ordinary, strlen(ordinary)));
}

int main(void)
{
	RUN(each_key_is_found_at_any_offset_and_in_either_case);
}
