// SPDX-License-Identifier: MIT
/* fabric and fabric path: listings whose --window adds a second sample of the counters. */
#include "views/fabric/fabric.h"

#include "commands/listing.h"

const struct option_spec fabric_options[] = {
	{ "window", 0, "SECONDS", "Read the counters again after this time, and show their rise" },
	{},
};

int run_fabric(struct invocation *invocation)
{
	struct host *host = invocation->session->host;
	uint64_t outer_interval = host->sample_interval;
	struct listing_command listing;
	int err = listing_command_open(&listing, invocation, invocation->command->object);

	if (!err)
		err = option_parse_seconds(&invocation->options, "window", false,
					   &host->sample_interval);
	if (!err && host_is_replay(host) && option_count_uses(&invocation->options, "window"))
		err = diag_usage(
			invocation->diag,
			"a capture has its own window; give --window to 'capture --fabric'");
	err = listing_command_finish(&listing, err);
	host->sample_interval = outer_interval;
	return err;
}
