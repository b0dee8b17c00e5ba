// SPDX-License-Identifier: MIT
/* Matches all patterns against a message in one pass. */
#include "parse/log/compiled.h"

constexpr int WILDCARD_MAX = 300;
constexpr int GAP_WORDS_MAX = 4;
constexpr int UNKNOWN_TOKENS_MAX = 32; /* How many words may precede a prefix. */

static const char *match_code(struct match *match, const uint8_t *code, const char *at);

/* @next is the pattern's next byte. The "::" that starts an address is no separator. */
static const char *skip_separators(const struct match *match, const char *at, uint8_t next)
{
	const char *start = at;

	while (*at != (char)next && (*at == ' ' || *at == '\t' || *at == '_' || *at == '=' ||
				     (*at == ':' && at[1] != ':')))
		at++;
	return at == start && at > match->lower && is_word_byte(at[-1]) && is_word_byte(*at) ?
		       nullptr :
		       at;
}

static const char *skip_gap_word(const char *at)
{
	static const char *const prepositions[] = { "for ", "from ", "on ",	"with ",
						    "to ",  "in ",   "during ", "of " };
	const char *start = at;

	for (size_t i = 0; i < ARRAY_SIZE(prepositions); i++)
		if (*at == *prepositions[i] &&
		    !strncmp(at, prepositions[i], strlen(prepositions[i])))
			return nullptr;
	while (is_word_byte(*at) || *at == '-' || *at == '/')
		at++;
	return at > start && (*at == ' ' || *at == '_') ? at + 1 : nullptr;
}

/* Matches @code after as little text as possible that the wildcard @op allows. */
static const char *match_wildcard(struct match *match, uint8_t op, const uint8_t *code,
				  const char *at)
{
	bool literal_follows = is_literal(*code);
	size_t count = match->count;

	for (int left = op == OP_GAP ? GAP_WORDS_MAX : WILDCARD_MAX; at && left >= 0; left--) {
		const char *end = literal_follows && *at != (char)*code ?
					  nullptr :
					  match_code(match, code, at);

		if (end)
			return end;
		match->count = count;
		if (op == OP_GAP)
			at = skip_gap_word(at);
		else
			at = *at && (op == OP_ANY || *at != ' ') ? at + 1 : nullptr;
	}
	return nullptr;
}

/* Returns the end of the match, or nullptr. */
static const char *match_code(struct match *match, const uint8_t *code, const char *at)
{
	for (; at && *code; code++) {
		if (*code >= OP_PLACEHOLDER) {
			const struct log_placeholder *row =
				&log_placeholders[*code - OP_PLACEHOLDER];

			at = row->scan(match, row, at);
		} else if (*code > OP_ANY) {
			if (*at++ != (char)*code)
				return nullptr;
		} else if (*code == OP_SPACE) {
			at = skip_separators(match, at, code[1]);
		} else if (*code == OP_LETTERS) {
			while (is_lower(*at))
				at++;
		} else if (*code == OP_START) {
			at = at == match->message ? at : nullptr;
		} else if (*code == OP_END) {
			at = at[strspn(at, " .!\t")] ? nullptr : at;
		} else {
			return match_wildcard(match, *code, code + 1, at);
		}
	}
	if (at && is_word_byte((char)code[-1]) && is_word_byte(*at))
		return is_digit(*at) && !is_digit((char)code[-1]) ? at : nullptr;
	return at;
}

/* Most patterns fail on their summaries. */
static inline const char *match_pattern(struct match *match, const struct pattern *pattern,
					const char *at)
{
	uint64_t head;

	memcpy(&head, at, sizeof(head));
	if ((head & pattern->head_mask) != pattern->head || pattern->bytes & ~match->bytes)
		return nullptr;
	match->start = at;
	match->count = 0;
	return match_code(match, pattern->code, at);
}

static void store_value(struct log_message *message, const struct matched_value *capture,
			bool replace)
{
	if (!capture->text && (replace || !message_has(message, capture->slot)))
		message_set(message, capture->slot, capture->number);
	if (capture->text && (replace || !*message->texts[capture->slot]))
		*(char *)mempcpy(message->texts[capture->slot], capture->text, capture->length) =
			'\0';
}

/* Applies the patterns of @chain that match at @at. Returns the end of an opaque one, or nullptr.
 */
static const char *apply_phrases(const struct pattern *chain, struct match *match, const char *at,
				 struct log_message *message)
{
	for (; chain; chain = chain->next) {
		const struct phrase *phrase = &chain->phrase;
		const char *end = match_pattern(match, chain, at);

		if (!end)
			continue;
		message->terms |= phrase->terms;
		for (size_t i = 0; i < match->count; i++)
			store_value(message, &match->captures[i], false);
		if (phrase->has_number && !message_has(message, phrase->slot))
			message_set(message, phrase->slot, phrase->number);
		if (phrase->call && !*message->texts[SLOT_DESCRIBED_CALL])
			strcpy(message->texts[SLOT_DESCRIBED_CALL], phrase->call);
		if (phrase->opaque)
			return end;
	}
	return nullptr;
}

static void parse_phrases(const struct log_grammar *grammar, struct match *match, const char *at,
			  const char *end, struct log_message *message)
{
	while (at < end) {
		const char *next;

		if (!is_word_byte(*at)) {
			at++;
			continue;
		}
		next = apply_phrases(grammar->chains[get_chain(at)], match, at, message);
		if (next > at)
			at = next;
		else
			while (is_word_byte(*at))
				at++;
	}
}

/* Stores the values of the first prefix that matches at *@at, and moves past it. */
static const struct phrase *apply_prefix(const struct pattern *chain, struct match *match,
					 const char **at, struct log_message *message)
{
	for (; chain; chain = chain->next) {
		const char *end = match_pattern(match, chain, *at);

		if (!end)
			continue;
		message->terms |= chain->phrase.terms;
		for (const struct matched_value *capture = match->captures;
		     capture < match->captures + match->count; capture++) {
			/* The innermost writer counts, and the collector's clock, which all lines
			 * share. */
			store_value(message, capture, capture->text || capture->slot != SLOT_TIME);
			/* A host may be named "rdma1". */
			if (capture->text && capture->slot == LOG_HOST)
				memset(match->lower + (capture->text - match->original), '#',
				       capture->length);
		}
		/* A prefix that gives only a time does not identify the writer. */
		if (match->count && !match->captures->text && match->captures->slot >= SLOT_TIME &&
		    !chain->phrase.opaque)
			memset(match->lower + (*at - match->lower), ' ', (size_t)(end - *at));
		*at = end;
		return &chain->phrase;
	}
	return nullptr;
}

/* Text that is no known prefix belongs to the message, unless a library's prefix follows it. */
static void parse_prefixes(const struct log_grammar *grammar, struct match *match,
			   struct log_message *message)
{
	const char *at = match->message;

	for (int unknown_count = 0; *at && unknown_count < UNKNOWN_TOKENS_MAX;) {
		const struct phrase *prefix =
			apply_prefix(grammar->chains[CHAIN_PREFIX], match, &at, message);

		if (!prefix) {
			at += strcspn(at, " ]");
			at += *at == ']';
			unknown_count++;
		}
		at += strspn(at, " \t");
		if (prefix && (prefix->opaque || !unknown_count))
			match->message = at;
		if (prefix && prefix->opaque)
			return;
	}
}

size_t grammar_parse(const struct log_grammar *grammar, const char *text, char lower[LOWER_SIZE],
		     struct log_message *message)
{
	struct match match = { text, lower };
	size_t length = strlen(text), prefix_length;

	for (size_t i = 0; i < length; i++) {
		lower[i] = to_lower(text[i]);
		match.bytes |= get_byte_bit(lower[i]);
	}
	memset(lower + length, 0, sizeof(uint64_t));
	match.message = lower + strspn(lower, " \t>");
	parse_prefixes(grammar, &match, message);
	prefix_length = (size_t)(match.message - lower);
	apply_phrases(grammar->chains[CHAIN_START], &match, match.message, message);
	parse_phrases(grammar, &match, match.message, lower + length, message);
	/* The names of source files and functions show only that this is a library's RDMA code. */
	if ((message->terms & (TERM_LIBRARY | TERM_RDMA)) == TERM_LIBRARY) {
		struct log_message names = {};

		parse_phrases(grammar, &match, lower, match.message, &names);
		message->terms |= names.terms & (TERM_RDMA | TERM_OFI);
	}
	if (!*message->excerpt)
		memcpy(message->excerpt, text + prefix_length,
		       strnlen(text + prefix_length, LOG_EXCERPT_SIZE - 1));
	return prefix_length;
}
