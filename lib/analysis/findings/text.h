/* SPDX-License-Identifier: MIT */
/*
 * Makes a finding's sentences from the templates in its row. No code reads the result.
 *
 *	{name}		the evidence of that name, or "unknown"; also host, dev, link and pid of the
 *			suspect, and the same with "peer-" in front
 *	{name:a|b|c}	the alternative that a number, an enum or a bool selects, from 0
 *	{name#is|are}	the first alternative for 1, and the second for any other count
 *	[...]		left out if a value in it is absent or false; {name?} only tests a value
 *	\c		the character c
 */
#ifndef ANALYSIS_FINDINGS_TEXT_H
#define ANALYSIS_FINDINGS_TEXT_H

#include "analysis/findings/finding.h"

void finding_format_summary(struct buf *out, const struct finding *finding);

/*
 * Appends a line that is safe to paste into a shell on the suspect's host, or nothing. Each value
 * is one word, and so is each item of a list.
 */
void finding_format_action(struct buf *out, const struct finding *finding);

/* Expands any @template, as an action of that @kind or, for ACTION_NONE, as a summary. */
void finding_format_template(struct buf *out, const struct finding *finding, const char *template,
			     enum action_kind kind);

#endif
