/* SPDX-License-Identifier: MIT */
/* "Did you mean": offer each valid word, then get the hint. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include <stddef.h>

struct suggestion {
	const char *typed; /* Set this and zero the rest. */
	char nearest[80];
	size_t distance;
	char hint[104];
};

void suggest_offer(struct suggestion *suggestion, const char *word);

/* Whether an offered word is near enough to be what was meant. */
bool suggest_has_match(const struct suggestion *suggestion);

/* "; did you mean 'WORD'?", or else @otherwise. */
const char *suggest_get_hint(struct suggestion *suggestion, const char *otherwise);

#endif
