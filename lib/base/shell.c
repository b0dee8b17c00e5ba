// SPDX-License-Identifier: MIT
#include "base/shell.h"

void shell_quote(struct buf *out, const char *text)
{
	buf_add_char(out, '\'');
	for (; *text; text++)
		buf_printf(out, *text == '\'' ? "'\\'%c" : "%c", *text);
	buf_add_char(out, '\'');
}

void shell_add_word(struct buf *out, const char *text)
{
	static const char plain[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./:@=";

	/* zsh expands a word that starts with '='. */
	if (*text && *text != '=' && !text[strspn(text, plain)])
		buf_add_string(out, text);
	else
		shell_quote(out, text);
}
