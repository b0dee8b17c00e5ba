// SPDX-License-Identifier: MIT
/* counters: a listing to which --netdev adds rows and columns. */
#include "commands/listing.h"
#include "objects/objects.h"

const struct option_spec counters_options[] = {
	{ "netdev", 0, nullptr,
	  "Add the interface's pauses, discards and errors, and connection retries" },
	{},
};

int run_counters(struct invocation *invocation)
{
	bool netdev = option_count_uses(&invocation->options, "netdev");
	struct listing_command listing;
	int err = listing_command_open(&listing, invocation,
				       netdev ? &all_counters_object : &counters_object);

	return listing_command_finish(&listing, err);
}
