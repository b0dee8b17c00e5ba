/* SPDX-License-Identifier: MIT */
/* Distinguishes printable UTF-8 from other bytes, and escapes the others. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/buf.h"

/* The length of the character that starts @text, or 0 if it is broken, overlong or a surrogate. */
size_t utf8_decode(const char *text, size_t length, uint32_t *character);

/* Appends a character, which must be neither a surrogate nor above U+10FFFF. */
void utf8_add(struct buf *out, uint32_t character);

/* Whether a terminal or an editor would act on the character instead of showing it. */
bool utf8_is_control(uint32_t character);

/* The length of the leading bytes that are valid UTF-8 without control characters. */
size_t utf8_count_printable(const char *text, size_t length);

/*
 * Whether @text starts with a backslash that a reader would mistake for one of our \xNN escapes.
 * Other backslashes, such as the one in systemd's \x2d, are never escaped.
 */
bool utf8_mimics_escape(const char *text, size_t length);

/* Appends @text with each such backslash, control character or broken byte as \xNN. */
void utf8_escape(struct buf *out, const char *text, size_t length);

#endif
