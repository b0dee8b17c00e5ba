/* SPDX-License-Identifier: MIT */
/* What iproute2's rdma accepts beyond the plain grammar. */
#ifndef CLI_IPROUTE2_H
#define CLI_IPROUTE2_H

/* The lists have spaces between their words, in the order in which rdma tries an abbreviation. */
struct iproute2_grammar {
	const char *command; /* The words so far, spelled out. */
	const char *words;   /* The command words that may follow. */
	const char *filters; /* The filters whose names may be shortened. */
	const char *ignored; /* The filters that rdma accepts here and ignores. */
	const char *keyword; /* One that is in capitals, and so resembles a placeholder in help. */
	bool bare_link;	     /* "link" with nothing after it means all links. */
};

/* Never NULL. The row for a command that rdma lacks is empty. */
const struct iproute2_grammar *iproute2_grammar(const char *command);

#endif
