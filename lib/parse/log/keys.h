/* SPDX-License-Identifier: MIT */
/* Searches a text for all of log_keys at once, in either case. Nearly every line has none. */
#ifndef PARSE_LOG_KEYS_H
#define PARSE_LOG_KEYS_H

#include "base/arena.h"

/* Returns nullptr without memory. */
struct key_index *key_index_build(struct arena *arena);

/* The start of the first key in @text, or nullptr. */
const char *key_index_search(const struct key_index *index, const char *text, size_t length);

#endif
