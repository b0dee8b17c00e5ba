// SPDX-License-Identifier: MIT
#include "commands/complete/synopsis.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

/* Bit N is set if the synopsis up to here can match exactly the first N typed words. */
typedef uint64_t word_counts;

static word_counts follow_alternatives(const struct synopsis *synopsis, const char **text,
				       word_counts before);

/* A term may hold brackets of its own, as DEV[/PORT] does. */
static size_t measure_term(const char *text)
{
	size_t length = 0;

	for (int depth = 0; text[length] && text[length] != ' '; length++) {
		depth += (text[length] == '[') - (text[length] == ']');
		if (depth < 0)
			break;
	}
	return length;
}

/* A keyword may be shortened, and one such as "type,pid" may be any of its parts. */
static bool matches_keyword(const char *word, const char *keyword)
{
	return strstr(keyword, word) == keyword || (strchr(keyword, ',') && strstr(keyword, word));
}

static word_counts follow_term(const struct synopsis *synopsis, const char **text,
			       word_counts before)
{
	const char *term = arena_copy(synopsis->arena, *text, measure_term(*text));
	bool placeholder = isupper((unsigned char)**text) && term &&
			   strcmp(term, synopsis->keyword ?: "") != 0;
	word_counts after = 0;

	*text += measure_term(*text);
	if (term && before >> synopsis->count & 1)
		synopsis->next(term, placeholder, synopsis->data);
	for (size_t i = 0; term && i < synopsis->count; i++) {
		const char *word = synopsis->words[i];

		if (!(before >> i & 1))
			continue;
		if (placeholder ? synopsis->matches_placeholder(term, word, synopsis->data) :
				  matches_keyword(word, term))
			after |= (word_counts)2 << i;
	}
	return after;
}

static word_counts follow_optional(const struct synopsis *synopsis, const char **text,
				   word_counts before)
{
	const char *start = *text;
	word_counts all = before | follow_alternatives(synopsis, text, before);

	if (strncmp(*text, "...", 3) != 0)
		return all;
	while (all != before) {
		before = all;
		*text = start;
		all |= follow_alternatives(synopsis, text, before);
	}
	*text += 3;
	return all;
}

/* Moves *@text past the closing bracket or brace. */
static word_counts follow_alternatives(const struct synopsis *synopsis, const char **text,
				       word_counts before)
{
	word_counts ended = 0, now = before;

	while (**text) {
		if (!strchr(" |[]{}", **text)) {
			now = follow_term(synopsis, text, now);
			continue;
		}
		switch (*(*text)++) {
		case '|':
			ended |= now;
			now = before;
			break;
		case '[':
			now = follow_optional(synopsis, text, now);
			break;
		case '{':
			now = follow_alternatives(synopsis, text, now);
			break;
		case ']':
		case '}':
			return ended | now;
		default:
			break;
		}
	}
	return ended | now;
}

void synopsis_follow(const struct synopsis *synopsis, const char *arguments)
{
	if (arguments && synopsis->count < 64)
		follow_alternatives(synopsis, &arguments, 1);
}
