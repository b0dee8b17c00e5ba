/* SPDX-License-Identifier: MIT */
/*
 * Patterns say what a key or a line of a fact may look like, and which parts get pseudonyms.
 *
 * <KIND> is one of the placeholders in pattern.c, and <one|other> is one of those texts. The last
 * placeholder takes all but the text that follows it; any other ends where the pattern's next byte
 * first occurs. A space matches a run of blanks, which at either end may be empty. All else matches
 * itself, and blanks may follow.
 */
#ifndef REDACT_PATTERN_H
#define REDACT_PATTERN_H

#include "redact/pseudonyms.h"

#define PATTERN_TEXT_MAX 4096 /* Longer text matches nothing. */

/* If @text matches, appends it with its pseudonyms. Otherwise appends nothing. */
bool pattern_rewrite(struct pseudonym_map *map, const char *pattern, const char *text,
		     struct buf *out);

#endif
