/* SPDX-License-Identifier: MIT */
/* The steps of a plain listing, for the commands that add to them. */
#ifndef COMMANDS_LISTING_H
#define COMMANDS_LISTING_H

#include "commands/commands.h"

struct listing_command {
	struct invocation *invocation;
	struct query *query;
	struct output out;
	uint64_t interval; /* In nanoseconds; 0 means only once. */
	uint64_t samples;
};

/* Reads --interval, such as 2 or 0.5. Leaves @nanoseconds alone if it was not given. */
[[nodiscard]] int option_parse_interval(const struct invocation *invocation, uint64_t *nanoseconds);

/*
 * Makes the query and the output from the options and the invocation's words, and touches nothing.
 * Close the listing even if this fails.
 */
[[nodiscard]] int listing_command_open(struct listing_command *listing,
				       struct invocation *invocation, const struct object *object);

/* Whether a person is reading a table, and no option selects a form or order. */
bool listing_command_is_plain(const struct listing_command *listing);

/* Prints a report instead of such a table. Call it before the shaping. @layout is borrowed. */
void listing_command_report(struct listing_command *listing, const struct report_layout *layout);

/* Applies --fields, --sort, --limit and --count-by. Add fields and choose the format before it. */
[[nodiscard]] int listing_command_shape(struct listing_command *listing);

/* Lists the rows and prints them: once, or at each --interval. */
[[nodiscard]] int listing_command_run(struct listing_command *listing);

/* For a command that prints by itself: ends the output of a listing that gave @err. */
[[nodiscard]] int listing_command_end(struct listing_command *listing, int err);
void listing_command_close(struct listing_command *listing);

/* The default last steps: shapes and runs the listing unless @err is set, then closes it. */
[[nodiscard]] int listing_command_finish(struct listing_command *listing, int err);

#endif
