// SPDX-License-Identifier: MIT
/* diff: parses the captures on the command line, and lists what differs. */
#include "commands/listing.h"
#include "views/views.h"

static const char *pop_word(struct invocation *invocation)
{
	invocation->word_count--;
	return *invocation->words++;
}

int run_diff(struct invocation *invocation)
{
	const char *from = option_get_value(&invocation->options, "from");
	const char *earlier = invocation->word_count ? pop_word(invocation) : "";
	/* Filters come in pairs, so the number of words tells whether there is a second capture. */
	const char *second = invocation->word_count % 2 ? pop_word(invocation) : nullptr;
	const char *later = second ?: from;
	struct diag *diag = invocation->diag;
	struct listing_command listing;
	int err;

	if (!*earlier || (later && !*later))
		return diag_usage(
			diag,
			"'diff' takes one or two captures; make them with 'rdmatool capture FILE'");
	if (second && from)
		return diag_usage(diag, "the later capture is named twice, as %s and with --from",
				  second);
	if (later && !strcmp(later, "-") && !strcmp(earlier, "-"))
		return diag_usage(diag, "only one capture can be standard input");
	err = listing_command_open(&listing, invocation, command_get_object(invocation));
	if (!err && second && listing.interval)
		err = diag_usage(diag, "--interval needs a live host, not two captures");
	if (!err)
		err = query_set(listing.query, DIFF_EARLIER, earlier);
	if (!err)
		err = query_set(listing.query, DIFF_LATER, second);
	return listing_command_finish(&listing, err);
}
