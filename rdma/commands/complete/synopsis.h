/* SPDX-License-Identifier: MIT */
/*
 * Follows typed words through a command's arguments as help shows them: keywords, PLACEHOLDERS,
 * { alternatives | ... }, [optional parts] and [repeated parts]...
 */
#ifndef COMMANDS_COMPLETE_SYNOPSIS_H
#define COMMANDS_COMPLETE_SYNOPSIS_H

#include "base/arena.h"

struct synopsis {
	const char *const *words;
	size_t count;
	struct arena *arena;
	/* Whether a typed word can be the placeholder. */
	bool (*matches_placeholder)(const char *placeholder, const char *word, void *data);
	/* Gets each keyword and placeholder that can follow the words, perhaps more than once. */
	void (*next)(const char *term, bool placeholder, void *data);
	void *data;
	const char *keyword; /* Optional: a term in capitals that is not a placeholder. */
};

void synopsis_follow(const struct synopsis *synopsis, const char *arguments);

#endif
