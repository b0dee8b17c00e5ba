/* SPDX-License-Identifier: MIT */
/*
 * The patterns of prefixes and phrases. They are in lower case, and match either case.
 *
 *   a|b {a|b}  alternatives
 *   <name>     a placeholder of placeholders.c, which stores a value; other text in <> is literal
 *   <word>     the shortest text without spaces with which the rest matches; <any> may have spaces
 *   space      a run of spaces and "_=:", which may be empty except within a word
 *   *          the remaining letters of a word
 *   ~          up to four words, none of which is a preposition
 *   ^ $        the start and the end of the message
 *   \          makes the next character literal
 *
 * A phrase starts and ends at the boundary of a word.
 */
#ifndef PARSE_LOG_PATTERN_H
#define PARSE_LOG_PATTERN_H

#include "parse/log/message.h"

/* Tables of these end with a row that has no patterns. */
struct phrase {
	const char *patterns;
	uint64_t terms;
	bool opaque; /* No later phrase matches within it. For a prefix: no prefix follows it. */
	bool has_number;
	int slot; /* Gets @number. */
	uint32_t number;
	const char *call;
};

extern const struct phrase log_prefixes[], log_phrases[];

constexpr size_t KEY_MIN = 7;

/* The alternatives of the texts, of which every message that can give a record has one. */
extern const char log_keys[];

struct matched_value {
	int slot;
	uint64_t number;
	const char *text; /* In the original's case, or nullptr for a number. */
	size_t length;
};

/* One attempt to match. Positions point into @lower. */
struct match {
	const char *original;
	char *lower;
	const char *message, *start; /* Where ^ matches, and where the pattern starts. */
	struct matched_value captures[8];
	size_t count;
	uint64_t bytes; /* Has get_byte_bit() of each byte of the text. */
	char gid[LOG_NAME_SIZE];
};

struct log_placeholder {
	const char *name;
	/* Returns the end of the value at @at, or nullptr. */
	const char *(*scan)(struct match *match, const struct log_placeholder *self,
			    const char *at);
	int slot;
	uint32_t min, max; /* The range of a number. A maximum of 0 is UINT32_MAX. */
};

/* Ends with a row that has no name. */
extern const struct log_placeholder log_placeholders[];

/* Scans a date and a time. Returns their end, or nullptr. */
const char *log_scan_time(const char *text, uint64_t *ret_time, bool *ret_has_zone);

/* Appends each alternative of @patterns to @out, with a NUL after it. */
void pattern_expand(const char *patterns, struct buf *out);

/* The head of a pattern is compared as one word, which may extend past the text. */
constexpr size_t LOWER_SIZE = MESSAGE_MAX + sizeof(uint64_t);

/* The compiled tables, in @arena. Returns nullptr without memory. */
struct log_grammar *grammar_compile(struct arena *arena);

/*
 * Adds the terms and values of @text to @message, which keeps those that it has. @text is shorter
 * than MESSAGE_MAX. @lower gets it in lower case, with times blanked and the host masked. Returns
 * the length of the prefixes.
 */
size_t grammar_parse(const struct log_grammar *grammar, const char *text, char lower[LOWER_SIZE],
		     struct log_message *message);

static inline bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline bool is_lower(char byte)
{
	return byte >= 'a' && byte <= 'z';
}

static inline bool is_word_byte(char byte)
{
	return is_digit(byte) || is_lower(byte);
}

static inline char to_lower(char byte)
{
	return (char)(byte + (byte >= 'A' && byte <= 'Z' ? 'a' - 'A' : 0));
}

#endif
