// SPDX-License-Identifier: MIT
#include "base/suggest.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

constexpr int WORD_LENGTH_MAX = 79;

static bool is_same_letter(const char *a, const char *b)
{
	return !strncasecmp(a, b, 1);
}

/* Edits from @a to @b, where swapping two neighbours is one edit and letter case is none. */
static size_t compute_edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][WORD_LENGTH_MAX + 1] = {};

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + !is_same_letter(&a[i - 1], &b[j - 1]));
			if (i > 1 && j > 1 && is_same_letter(&a[i - 1], &b[j - 2]) &&
			    is_same_letter(&a[i - 2], &b[j - 1]))
				row[j] = MIN(row[j], older[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void suggest_offer(struct suggestion *suggestion, const char *word)
{
	size_t typed = strlen(suggestion->typed), length = strlen(word), edits;

	if (!typed || typed > WORD_LENGTH_MAX || length > WORD_LENGTH_MAX)
		return;
	edits = compute_edit_distance(suggestion->typed, typed, word, length);
	if (typed > 1 && !strncasecmp(suggestion->typed, word, typed))
		edits = MIN(edits, 1);
	if (edits > (typed + 2) / 3 || edits >= length)
		return;
	if (!suggest_has_match(suggestion) || edits < suggestion->distance) {
		memcpy(suggestion->nearest, word, length + 1);
		suggestion->distance = edits;
	}
}

bool suggest_has_match(const struct suggestion *suggestion)
{
	return suggestion->nearest[0];
}

const char *suggest_get_hint(struct suggestion *suggestion, const char *otherwise)
{
	if (!suggest_has_match(suggestion))
		return otherwise;
	snprintf(suggestion->hint, sizeof(suggestion->hint), "; did you mean '%s'?",
		 suggestion->nearest);
	return suggestion->hint;
}
