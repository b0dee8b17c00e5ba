/* SPDX-License-Identifier: MIT */
/* The index of patterns that compile.c builds for match.c. */
#ifndef PARSE_LOG_COMPILED_H
#define PARSE_LOG_COMPILED_H

#include "parse/log/pattern.h"

/* The bytes of a compiled pattern that are not literal. */
enum : uint8_t {
	OP_SPACE = 1,
	OP_LETTERS,
	OP_GAP,
	OP_START,
	OP_END,
	OP_WORD,
	OP_ANY
};
constexpr uint8_t OP_PLACEHOLDER = 0x80;

/* Phrases are in a chain for their first three letters, or in one of these. */
enum {
	CHAIN_DIGIT = 1021,
	CHAIN_START,
	CHAIN_PREFIX,
	CHAIN_COUNT
};

struct pattern {
	struct pattern *next;
	uint64_t head, head_mask; /* The literal bytes with which it starts. */
	uint64_t bytes;		  /* Has get_byte_bit() of each literal byte. */
	struct phrase phrase;
	uint8_t code[];
};

struct log_grammar {
	struct pattern *chains[CHAIN_COUNT];
};

static inline size_t get_chain(const char *text)
{
	uint32_t letters = 0;

	for (int i = 0; i < 3 && is_lower(text[i]); i++)
		letters = letters << 8 | (uint8_t)text[i];
	return letters ? letters % CHAIN_DIGIT : CHAIN_DIGIT;
}

static inline bool is_literal(uint8_t code)
{
	return code > OP_ANY && code < OP_PLACEHOLDER;
}

/* Several bytes share a bit, which only admits more patterns. */
static inline uint64_t get_byte_bit(char byte)
{
	return UINT64_C(1) << ((byte & 31) | (~byte & 64) >> 1);
}

#endif
