// SPDX-License-Identifier: MIT
/* The command line and its filters. An input is words, one to a line. */
#include "harness/harness.h"

void make_seeds(void)
{
	add_command_seeds('\n');
	add_text_seed("__complete\n--\nres\nshow\nqp\n--sort\n-lqpn,st");
	add_text_seed("__complete\n--\n-j\nlink\nshow\nr");
}

void fuzz(const uint8_t *bytes, size_t length)
{
	struct arena arena = {};
	char *rest = arena_copy(&arena, bytes, length);
	const char *words[WORDS_MAX];
	size_t count = 0;

	/* Each word is copied, so that reading past its end is seen. */
	while (rest && count < WORDS_MAX)
		words[count++] = arena_string(&arena, strsep(&rest, "\n"));
	run_on_sample(&samples[length % sample_count], words, count);
	arena_free(&arena);
}
