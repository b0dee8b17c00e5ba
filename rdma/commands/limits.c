// SPDX-License-Identifier: MIT
/* dev limits: a listing in which limits that cannot be read are reported. */
#include "commands/listing.h"
#include "objects/objects.h"

int run_limits(struct invocation *invocation)
{
	struct listing_command listing;
	int err = listing_command_open(&listing, invocation, &limits_object) ?:
			  query_set(listing.query, LIMITS_REQUIRED, "");

	return listing_command_finish(&listing, err);
}
