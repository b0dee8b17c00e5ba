/* SPDX-License-Identifier: MIT */
/* Facts that are text: lines of a word, a space and a value. Readers skip unknown words. */
#ifndef HOST_TEXT_FACT_H
#define HOST_TEXT_FACT_H

#include "base/arena.h"
#include "host/fact.h"

/* For a producer: passes @text to @sink unless @err is set, and frees it. Returns the outcome. */
int text_fact_send(struct host *host, const struct sink *sink, struct buf *text, int err);

/* Reads @fact as a string in @arena, for text_fact_next(). *@text is nullptr on failure. */
[[nodiscard]] int host_read_text_fact(struct host *host, const struct fact *fact,
				      struct arena *arena, char **text);

/* Cuts the first line off *@text. False at the end. */
bool text_fact_next(char **text, char **word, char **value);

#endif
