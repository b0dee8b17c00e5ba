// SPDX-License-Identifier: MIT
/* The options that many commands share, and which of all options a command takes. */
#include "cli/cli.h"

const struct option_spec global_options[] = {
	{ "json", 'j', nullptr, "Print JSON", .abbreviates = true },
	{ "pretty", 'p', nullptr, "Indent JSON", .abbreviates = true },
	{ "details", 'd', nullptr, "Show more fields; twice for the driver's details and QPs",
	  .abbreviates = true },
	{ "raw", 'r', nullptr, "Show the hardware's own dump of a QP, CQ, MR or SRQ",
	  .abbreviates = true },
	{ "oneline", 'o', nullptr, "Keep each row of text on one line", .abbreviates = true },
	{ "batch", 'b', "FILE", "Run the commands in a file; - is standard input",
	  .abbreviates = true },
	{ "force", 'f', nullptr,
	  "Continue a failed batch; replace another kind of file; query a changing owner",
	  .abbreviates = true },
	{ "color", 0, "WHEN", "Colour bad states", .choices = "auto,always,never" },
	{ "from", 0, "FILE",
	  "Read a capture, a directory of them, or - for standard input; may repeat" },
	NETNS_OPTIONS,
	DEADLINE_OPTION,
	{ "version", 'V', nullptr, "Print the version", .abbreviates = true },
	{ "help", 'h', nullptr, "Print help, about the command if one is given",
	  .abbreviates = true },
	{},
};

const struct option_spec listing_options[] = {
	{ "format", 0, "FORMAT", "Print in this form", .choices = "text,table,json,jsonl,csv" },
	{ "table", 't', nullptr, "The same as --format table" },
	{ "fields", 0, "[+]A,B", "Show these fields; + adds them to the default ones",
	  .repeats = true, .values = VALUES_FIELDS },
	{ "sort", 0, "A,-B", "Order rows by these fields; - reverses one", .repeats = true,
	  .values = VALUES_FIELDS },
	{ "limit", 0, "N", "Show the first N rows" },
	{ "count-by", 0, "A,B", "Count the rows that agree in these fields", .repeats = true,
	  .values = VALUES_FIELDS },
	{ "no-header", 0, nullptr, "Leave out the first line of a table or of CSV" },
	{ "interval", 0, "SECONDS", "Repeat the listing, with the time in each row" },
	{ "samples", 0, "N", "With --interval, stop after N listings" },
	{},
};

int invocation_parse(struct invocation *invocation, const char *const *argv, size_t argc)
{
	/* The command is not known yet, so the options of all commands are recognised. */
	const struct option_spec *tables[COMMANDS_MAX + 3] = { global_options, listing_options };
	size_t count = 2;

	for (const struct command *command = commands; command->words; command++)
		if (command->options)
			tables[count++] = command->options;
	invocation->options.diag = invocation->diag;
	invocation->options.arena = &invocation->arena;
	invocation->options.help = "'rdmatool help'";
	return options_parse(&invocation->options, tables, argv, argc, &invocation->words,
			     &invocation->word_count);
}

const struct option_spec *command_option_at(const struct command *command, size_t index)
{
	const struct option_spec *tables[4] = { global_options };
	size_t count = 1;

	if (!command || command_is_listing(command))
		tables[count++] = listing_options;
	tables[count] = command ? command->options : nullptr;
	return option_at(tables, index);
}

static bool accepts_option(const struct command *command, const char *name)
{
	const struct option_spec *option;

	for (size_t i = 0; (option = command_option_at(command, i)); i++)
		if (!strcmp(option->name, name))
			return true;
	return false;
}

const char *command_get_refusal(const struct command *command, const char *option)
{
	const struct refusal *refusal = command ? command->refusals : nullptr;

	for (; refusal && refusal->option; refusal++)
		if (!strcmp(refusal->option, option))
			return refusal->reason;
	return nullptr;
}

int invocation_check_options(const struct invocation *invocation)
{
	const struct command *command = invocation->command;

	for (size_t i = 0; i < invocation->options.count; i++) {
		const char *name = invocation->options.given[i].option->name;
		const char *reason = command_get_refusal(command, name);

		if (reason)
			return diag_usage(invocation->diag, "--%s does not apply to '%s', %s", name,
					  command->words, reason);
		if (!invocation->options.given[i].inherited && !accepts_option(command, name))
			return diag_usage(invocation->diag, "--%s does not apply to '%s'", name,
					  command->words);
	}
	return 0;
}

int invocation_choose_hosts(struct invocation *invocation)
{
	unsigned int count = option_count_uses(&invocation->options, "from");
	const char **paths = option_get_values(&invocation->options, "from");
	int err;

	if (!paths)
		return diag_no_memory(invocation->diag);
	err = option_choose_netns(&invocation->options, invocation->session);
	if (!err && count)
		err = session_replay_all(invocation->session, paths, count);
	if (!err && invocation->command->flags & COMMAND_ONE_HOST &&
	    session_has_several_hosts(invocation->session))
		return diag_usage(invocation->diag,
				  "'%s' is about one host; give --from once, with one capture",
				  invocation->command->words);
	return err;
}
