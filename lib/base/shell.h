/* SPDX-License-Identifier: MIT */
/* Text for a shell to read. */
#ifndef BASE_SHELL_H
#define BASE_SHELL_H

#include "base/buf.h"

/* Appends @text in single quotes, so that a shell parses it as one word and expands nothing. */
void shell_quote(struct buf *out, const char *text);

/* As shell_quote(), but without the quotes if @text needs none. */
void shell_add_word(struct buf *out, const char *text);

#endif
