// SPDX-License-Identifier: MIT
/* gid pick: prints the bare index for scripts, and explains the choice on request. */
#include "base/cleanup.h"
#include "commands/listing.h"
#include "views/views.h"

static void store_sentence(const char *sentence, void *sentences)
{
	buf_add(sentences, sentence, strlen(sentence) + 1);
}

static void log_sentence(const char *sentence, void *data)
{
	const struct listing_command *listing = data;

	if (query_has_several_hosts(listing->query))
		log_message("%s: %s", query_get_host_name(listing->query), sentence);
	else
		log_message("%s", sentence);
}

static int format_index(struct row *row, void *text)
{
	value_format(text, row_get(row, "index"));
	buf_add_char(text, '\n');
	return ROW_STOP;
}

static int print_index(struct listing_command *listing)
{
	struct buf text = {};
	int err = query_each(listing->query, format_index, &text);

	if (!err)
		return invocation_print(listing->invocation, &text);
	buf_free(&text);
	return err;
}

int run_gid_pick(struct invocation *invocation)
{
	CLEANUP(buf_free) struct buf sentences = {};
	bool details = option_count_uses(&invocation->options, "details");
	struct listing_command listing;
	struct gid_pick_listener listener = { details ? log_sentence : store_sentence,
					      details ? (void *)&listing : &sentences };
	int err = listing_command_open(&listing, invocation, &gid_pick_object);

	if (!err)
		err = listing_command_shape(&listing);
	if (!err) {
		bool single_result = !listing.interval && !query_has_several_hosts(listing.query);
		bool bare = listing.out.format == &text_format && single_result &&
			    !option_get_value(&invocation->options, "fields") &&
			    !option_get_value(&invocation->options, "count-by");

		if (details || single_result)
			query_set_results(listing.query,
					  (struct view_results){ .gid_pick = &listener });
		err = bare ? print_index(&listing) : listing_command_run(&listing);
	}
	/* A failure is explained even without --details, unless the error itself lists the ports.
	 */
	if (err && err != -ENOTUNIQ)
		for (size_t at = 0; at < sentences.length; at += strlen(sentences.data + at) + 1)
			log_message("%s", sentences.data + at);
	listing_command_close(&listing);
	return err;
}
