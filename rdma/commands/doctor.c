// SPDX-License-Identifier: MIT
/* doctor: a listing whose exit status shows whether it found a fault. */
#include "commands/listing.h"
#include "output/report.h"
#include "views/views.h"

const struct option_spec doctor_options[] = {
	{ "query", .help = "Include Query QP, which borrows the descriptors of running processes" },
	{ "expect", 0, "N[@SPEED]",
	  "Make it a fault if fewer ports are active, at that many Gb/s or more", .repeats = true },
	{},
};

static bool has_filter(const struct invocation *invocation, const char *field)
{
	for (size_t i = 0; i + 1 < invocation->word_count; i++)
		if (!strcmp(invocation->words[i], field))
			return true;
	return false;
}

/* A filter on the check or the severity also shows the findings that are no problem. */
static struct report_layout choose_layout(const struct invocation *invocation)
{
	struct report_layout layout = { "severity", "check", "host",	     "about",
					"evidence", "fix",   .port = "link", .fields = "+link" };

	layout.no_summary = has_filter(invocation, "severity") || has_filter(invocation, "about") ||
			    has_filter(invocation, "evidence") || has_filter(invocation, "fix");
	layout.all = layout.no_summary || has_filter(invocation, "check") ||
		     option_count_uses(&invocation->options, "details");
	return layout;
}

int run_doctor(struct invocation *invocation)
{
	bool fault = false;
	struct doctor_result result = { &fault };
	struct report_layout layout = choose_layout(invocation);
	struct listing_command listing;
	int err = listing_command_open(&listing, invocation, &doctor_object);

	listing_command_report(&listing, &layout);
	if (!err)
		query_set_results(listing.query, (struct view_results){ .doctor = &result });
	if (!err && option_count_uses(&invocation->options, "query"))
		err = query_set(listing.query, DOCTOR_QUERY, "");
	err = listing_command_finish(&listing, err);
	return !err && fault ? STATUS_FAULT : err;
}
