// SPDX-License-Identifier: MIT
/* When a listing of findings is printed as a report. */
#include "output/report.h"

#include "commands/listing.h"

bool listing_command_is_plain(const struct listing_command *listing)
{
	if (!listing->out.terminal || listing->out.format != &table_format)
		return false;
	for (const struct option_spec *option = listing_options; option->name; option++)
		if (option_count_uses(&listing->invocation->options, option->name))
			return false;
	return true;
}

void listing_command_report(struct listing_command *listing, const struct report_layout *layout)
{
	if (!listing_command_is_plain(listing))
		return;
	listing->out.format = &report_format;
	listing->out.layout = layout;
}
