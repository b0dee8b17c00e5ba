/* SPDX-License-Identifier: MIT */
/* Findings for a person: the problems first, equal ones folded into one, and then a summary. */
#ifndef OUTPUT_REPORT_H
#define OUTPUT_REPORT_H

#include "output/output.h"

/* The columns that play each part, by name. A column that the listing lacks counts as empty. */
struct report_layout {
	/* An enum: 0 passed, bad values are problems (highest worst), and others did not run. */
	const char *verdict;
	const char *topic;	    /* What was tested. The summary counts these under this name. */
	const char *host, *subject; /* Findings that differ only in these and the fix are folded. */
	const char *text;
	const char *fix;    /* A line for a shell: a command, a comment, or both. */
	const char *port;   /* Texts that differ only in naming this are folded too. */
	const char *fields; /* As for --fields, to add those of the above that are no default. */

	bool all;	 /* List the findings that are no problems too. */
	bool no_summary; /* Filters leave out some findings, so counts of the rest would mislead. */
};

/* This format needs out->layout, so --format does not offer it. */
extern const struct format report_format;

#endif
