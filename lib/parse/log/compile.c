// SPDX-License-Identifier: MIT
/* Compiles the tables of patterns into an index. */
#include <errno.h>

#include "base/cleanup.h"
#include "parse/log/compiled.h"

constexpr int PATTERN_MAX = 512;

/* Returns the first of @stops in @text that is outside braces, or the end of @text. */
static const char *find_outside_braces(const char *text, const char *stops)
{
	for (int depth = 0; *text && (depth || !strchr(stops, *text)); text++)
		depth += (*text == '{') - (*text == '}');
	return text;
}

/* Appends @head and @tail, in which the first group is replaced by each alternative in turn. */
static void expand_groups(char *head, size_t length, const char *tail, struct buf *out)
{
	size_t literal = strcspn(tail, "{");
	const char *end, *rest;

	memcpy(head + length, tail, literal);
	if (!tail[literal]) {
		buf_add(out, head, length + literal);
		buf_add_char(out, '\0');
		return;
	}
	rest = find_outside_braces(tail + literal + 1, "}") + 1;
	for (const char *start = tail + literal + 1; start < rest; start = end + 1) {
		char joined[PATTERN_MAX];

		end = find_outside_braces(start, "|}");
		strcpy(mempcpy(joined, start, (size_t)(end - start)), rest);
		expand_groups(head, length + literal, joined, out);
	}
}

void pattern_expand(const char *patterns, struct buf *out)
{
	for (const char *end; *patterns; patterns = end + !!*end) {
		char head[PATTERN_MAX], tail[PATTERN_MAX];

		end = find_outside_braces(patterns, "|");
		*(char *)mempcpy(tail, patterns, (size_t)(end - patterns)) = '\0';
		expand_groups(head, 0, tail, out);
	}
}

static bool skip_placeholder(const char **text, const char *name)
{
	size_t length = strlen(name);
	bool found = !strncmp(*text + 1, name, length) && (*text)[length + 1] == '>';

	*text += found ? length + 1 : 0;
	return found;
}

/* Leaves *@text at the last byte that it has used. */
static uint8_t compile_byte(const char **text)
{
	static const char operators[] = " *~^$";

	if (**text == '\\')
		return (uint8_t)*++*text;
	if (strchr(operators, **text))
		return (uint8_t)(OP_SPACE + strchr(operators, **text) - operators);
	if (**text != '<')
		return (uint8_t)to_lower(**text);
	for (const struct log_placeholder *row = log_placeholders; row->name; row++)
		if (*row->name == (*text)[1] && skip_placeholder(text, row->name))
			return (uint8_t)(OP_PLACEHOLDER + row - log_placeholders);
	return skip_placeholder(text, "word") ? OP_WORD :
	       skip_placeholder(text, "any")  ? OP_ANY :
						'<';
}

static void summarize_pattern(struct pattern *pattern)
{
	uint8_t mask[sizeof(pattern->head)] = {};
	size_t length = 0;

	while (length < sizeof(mask) && is_literal(pattern->code[length]))
		mask[length++] = UINT8_MAX;
	memcpy(&pattern->head, pattern->code, length);
	memcpy(&pattern->head_mask, mask, sizeof(mask));
	for (const uint8_t *code = pattern->code; *code; code++)
		pattern->bytes |= is_literal(*code) ? get_byte_bit((char)*code) : 0;
}

static void add_phrase(struct log_grammar *grammar, struct arena *arena, struct phrase phrase,
		       bool is_prefix)
{
	CLEANUP(buf_free) struct buf texts = {};

	pattern_expand(phrase.patterns, &texts);
	arena->failed |= texts.failed;
	for (const char *text = texts.data; !arena->failed && text < texts.data + texts.length;
	     text++) {
		struct pattern *pattern = arena_alloc(arena, sizeof(*pattern) + strlen(text) + 1);
		struct pattern **link;

		if (!pattern)
			return;
		pattern->phrase = phrase;
		for (uint8_t *code = pattern->code; *text; text++)
			*code++ = compile_byte(&text);
		summarize_pattern(pattern);
		link = &grammar->chains[is_prefix ? CHAIN_PREFIX :
					*pattern->code == OP_START ?
						    CHAIN_START :
						    get_chain((char *)pattern->code)];
		while (*link)
			link = &(*link)->next;
		*link = pattern;
	}
}

static void add_names(struct log_grammar *grammar, struct arena *arena, const struct name *names,
		      struct phrase phrase)
{
	const char *prefix = phrase.patterns;

	for (phrase.has_number = true; names->name; names++) {
		phrase.patterns = arena_printf(arena, "%s%s", prefix, names->name) ?: "";
		phrase.number = (uint32_t)names->value;
		add_phrase(grammar, arena, phrase, false);
	}
}

struct log_grammar *grammar_compile(struct arena *arena)
{
	struct log_grammar *grammar = arena_alloc(arena, sizeof(*grammar));
	const struct phrase errno_phrase = { "", TERM_FAILURE | TERM_FAILED, .opaque = true,
					     .slot = LOG_ERRNO };

	if (!grammar)
		return nullptr;
	for (const struct phrase *row = log_prefixes; row->patterns; row++)
		add_phrase(grammar, arena, *row, true);
	/* These come first, so that "Cannot allocate memory" describes no call. */
	for (int number = 1; number <= EHWPOISON; number++)
		add_names(grammar, arena,
			  (struct name[]){ { (uint64_t)number, strerror(number) }, {} },
			  errno_phrase);
	add_names(grammar, arena, errno_names, errno_phrase);
	add_names(grammar, arena, wc_statuses + 1, (struct phrase){ "", .slot = LOG_STATUS });
	add_names(grammar, arena, wc_descriptions, (struct phrase){ "", .slot = LOG_STATUS });
	add_names(grammar, arena, async_events,
		  (struct phrase){ "{ibv|ib}_event_", TERM_EVENT, .slot = LOG_EVENT });
	add_names(grammar, arena, cm_events,
		  (struct phrase){ "cm_event_", SUGGESTS(CM) | TERM_CONCLUSIVE,
				   .slot = LOG_CM_EVENT });
	for (const struct phrase *row = log_phrases; row->patterns; row++)
		add_phrase(grammar, arena, *row, false);
	return arena->failed ? nullptr : grammar;
}
