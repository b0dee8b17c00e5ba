// SPDX-License-Identifier: MIT
/* One command line, from its words to its exit status. */
#include <stdlib.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "cli/cli.h"
#include "commands/commands.h"

static bool is_color_enabled(const struct invocation *invocation, bool terminal)
{
	const char *when = option_get_value(&invocation->options, "color");
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	if (when && strcmp(when, "auto") != 0)
		return !strcmp(when, "always");
	return terminal && !(no_color && *no_color) && !(term && !strcmp(term, "dumb"));
}

void invocation_init_output(const struct invocation *invocation,
			    const struct format *default_format, struct output *out)
{
	const struct given_option *end = invocation->options.given + invocation->options.count;

	*out = (struct output){ .format = default_format,
				.diag = invocation->diag,
				.fd = STDOUT_FILENO,
				.pretty = option_count_uses(&invocation->options, "pretty"),
				.oneline = option_count_uses(&invocation->options, "oneline"),
				.no_header = option_count_uses(&invocation->options, "no-header"),
				.terminal = isatty(STDOUT_FILENO) };
	out->color = is_color_enabled(invocation, out->terminal);
	/* -j and -t bear the names of their formats. The last one given counts. */
	for (const struct given_option *given = invocation->options.given; given < end; given++) {
		const char *name =
			strcmp(given->option->name, "format") ? given->option->name : given->value;

		for (size_t i = 0; formats[i]; i++)
			if (!strcmp(formats[i]->name, name))
				out->format = formats[i];
	}
}

int invocation_print(const struct invocation *invocation, struct buf *text)
{
	CLEANUP(output_free)
	struct output out = { .diag = invocation->diag,
			      .fd = STDOUT_FILENO,
			      .buf = MOVE(*text, (struct buf){}) };

	return output_flush(&out);
}

static void inherit_options(struct invocation *invocation, const struct invocation *batch)
{
	invocation->batch = batch;
	for (size_t i = 0; i < batch->options.count; i++) {
		struct given_option given = batch->options.given[i];

		given.inherited = true;
		/* Beside --batch, --force means to continue. It must not let a line replace a file.
		 */
		if (strcmp(given.option->name, "batch") != 0 &&
		    strcmp(given.option->name, "force") != 0)
			invocation->options.given[invocation->options.count++] = given;
	}
}

/* A line of a batch cannot have --batch or --from, which would affect the lines after it. */
static int check_batch_line(const struct invocation *invocation)
{
	if (option_get_value(&invocation->options, "batch"))
		return diag_usage(invocation->diag, "a batch cannot run another");
	if (option_get_value(&invocation->options, "from") !=
	    option_get_value(&invocation->batch->options, "from"))
		return diag_usage(invocation->diag,
				  "--from applies to a whole batch; give it beside --batch");
	return 0;
}

static int dispatch_command(struct invocation *invocation)
{
	struct buf text = {};
	uint64_t io_timeout;
	int err = option_get_io_timeout(&invocation->options, &io_timeout);

	if (err)
		return err;
	session_set_io_timeout(invocation->session, io_timeout);
	if (option_count_uses(&invocation->options, "version")) {
		buf_add_string(&text, "rdmatool " RDMATOOL_VERSION "\n");
		return invocation_print(invocation, &text);
	}
	if (invocation->batch && check_batch_line(invocation))
		return -EINVAL;
	if (option_get_value(&invocation->options, "batch") &&
	    !option_count_uses(&invocation->options, "help"))
		return run_batch(invocation);
	if (!invocation->word_count && !option_count_uses(&invocation->options, "help")) {
		help_format_summary(&text);
		(void)buf_flush(&text, STDERR_FILENO);
		buf_free(&text);
		return STATUS_USAGE;
	}
	err = command_find(invocation);
	if (!err && invocation->help_requested) {
		help_format(&text, invocation->path);
		return invocation_print(invocation, &text);
	}
	err = err ?: invocation_check_options(invocation) ?: invocation_choose_hosts(invocation);
	if (err)
		return err;
	return invocation->command->run ? invocation->command->run(invocation) :
					  run_listing(invocation);
}

enum status invocation_run(struct session *session, const struct invocation *batch,
			   const char *const *argv, size_t argc)
{
	struct invocation invocation = { .session = session, .diag = &session->diag };
	unsigned long missing = session->diag.missing, exhaustion_count = exhaustion_get_count();
	int result;

	if (batch)
		inherit_options(&invocation, batch);
	result = invocation_parse(&invocation, argv, argc) ?: dispatch_command(&invocation);
	arena_free(&invocation.arena);
	/* Resource exhaustion is the cause of whatever else went wrong. */
	result = exhaustion_check_since(exhaustion_count, &session->diag) ?: result;
	if (result < 0)
		return log_error(&session->diag);
	if (result)
		return (enum status)result;
	return session->diag.missing == missing ? STATUS_DONE : STATUS_INCOMPLETE;
}
