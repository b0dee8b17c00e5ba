// SPDX-License-Identifier: MIT
/* A listing that never ends: each row is written as it comes. */
#include "commands/listing.h"

int run_monitor(struct invocation *invocation)
{
	struct listing_command listing;
	int err = listing_command_open(&listing, invocation, invocation->command->object);

	listing.out.eager = true;
	if (listing.out.format == &json_format)
		listing.out.format = &jsonl_format;
	if (!err && listing.out.format == &table_format)
		err = diag_usage(invocation->diag,
				 "'%s' cannot align a table that never ends; try --format csv",
				 invocation->command->words);
	return listing_command_finish(&listing, err);
}
