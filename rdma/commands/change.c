// SPDX-License-Identifier: MIT
/* Runs any command that changes something. Its data is its struct change. */
#include "changes/change.h"
#include "base/cleanup.h"

#include "commands/commands.h"

int run_change(struct invocation *invocation)
{
	const struct command *command = invocation->command;
	CLEANUP(output_free) struct output out = {};
	int err = change_run(invocation->session->host, command->data, command->words,
			     invocation->words, invocation->word_count);

	if (err)
		return err;
	/* The output is empty, which in JSON is an empty array. */
	invocation_init_output(invocation, &text_format, &out);
	return output_end(&out);
}
