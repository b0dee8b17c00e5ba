// SPDX-License-Identifier: MIT
/* Help, made from the tables of commands and options. */
#include "base/cleanup.h"
#include "cli/cli.h"

#define USAGE "Usage: rdmatool [OPTIONS] OBJECT [COMMAND] [DEV[/PORT]] [FIELD VALUE]...\n"

/* The summary has the groups that have main commands. */
static const struct {
	const char *heading;
	const char *main_commands;
} groups[GROUP_COUNT] = {
	[GROUP_INVENTORY] = {
		"What exists, and who owns it?",
		"  port                    Ports, with their state, speed and addresses\n"
		"  res show qp             Queue pairs; also cq, mr, pd, ctx, srq and cm_id\n"
		"  ps                      What each process holds\n"
		"  counters                Traffic and error counters of each port\n",
	},
	[GROUP_FITNESS] = {
		"Is this host fit for a job?",
		"  doctor                  Check ports, GIDs, limits and job variables\n",
	},
	[GROUP_FAILURE] = {
		"Why did this job hang or fail?",
		"  capture --query DIR/    Save each host's state in a shared directory\n"
		"  diagnose DIR/ LOG...    Name the broken host, link or setting\n"
		"  conn                    Connected QPs, and which of them are stuck\n",
	},
	[GROUP_RAILS] = {
		"Does every rail carry packets?",
		"  probe DIR/              Run on all hosts at once; sends packets\n",
	},
	[GROUP_FABRIC] = {
		"Which switch port or cable?",
		"  fabric                  Each InfiniBand port's switch port; sends MADs\n",
	},
	[GROUP_MONITORING] = { "What changes over time?" },
	[GROUP_CHANGES] = { "Commands that change the host:" },
	[GROUP_REFERENCE] = { "Saved dumps, fields and schemas:" },
};

void help_format_summary(struct buf *out)
{
	buf_add_string(out, USAGE);
	for (size_t i = 0; i < GROUP_COUNT; i++)
		if (groups[i].main_commands)
			buf_printf(out, "\n%s\n%s", groups[i].heading, groups[i].main_commands);
	buf_add_string(out,
		       "\n'rdmatool --help' lists all commands and options. See rdmatool(8).\n");
}

static bool is_under(const struct command *command, const char *path)
{
	size_t length;

	return !(command->flags & COMMAND_HIDDEN) &&
	       (!strcmp(command->words, path) || command_next_word(command, path, &length));
}

static bool is_rejected_by_all(const char *path, const char *option)
{
	for (const struct command *command = commands; command->words; command++)
		if (is_under(command, path) && !command_get_refusal(command, option))
			return false;
	return true;
}

static void add_options(struct buf *out, const char *title, const struct option_spec *option,
			const char *path)
{
	buf_printf(out, "\n%s:\n", title);
	for (; option->name; option++)
		if (!is_rejected_by_all(path, option->name))
			option_format_help(out, option);
}

static void add_group(struct buf *out, enum command_group group)
{
	buf_printf(out, "\n%s\n", groups[group].heading);
	for (const struct command *command = commands; command->words; command++) {
		size_t start = out->length;

		if (command->group != group || !is_under(command, ""))
			continue;
		buf_printf(out, "  %s", command->words);
		help_explain(out, start, command_get_help(command));
	}
}

static void add_overview(struct buf *out)
{
	buf_add_string(out, USAGE);
	for (enum command_group group = 0; group < GROUP_COUNT; group++)
		add_group(out, group);
}

/* Appends one line, and continues it after @indent if it is wider than HELP_WIDTH. */
PRINTF(3, 4) static void add_line(struct buf *out, const char *indent, const char *format, ...)
{
	CLEANUP(arena_free) struct arena arena = {};
	const char *line;
	va_list arguments;

	va_start(arguments, format);
	line = arena_vprintf(&arena, format, arguments);
	va_end(arguments);
	text_add_wrapped(out, HELP_WIDTH, 0, indent, line ?: "");
	out->failed |= !line;
}

/* Where the alternative that starts at @text ends: at a bar or brace that is not nested in it. */
static const char *find_alternative_end(const char *text)
{
	for (int depth = 0; *text && (depth || !strchr("|}", *text)); text++)
		depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
	return text;
}

/*
 * A change that ends in a choice gets a line for each alternative. Scripts search the help for two
 * keywords on one line to learn whether they can be given together.
 */
static void add_synopsis(struct buf *out, const struct command *command)
{
	static constexpr char indent[] = "           ";
	const char *arguments = command->arguments ? command->arguments : "";
	const char *choice = strchr(arguments, '{'), *end = choice;

	while (end && *end && *end != '}')
		end = find_alternative_end(end + 1);
	if (command_is_listing(command) || !end || strcmp(end, "}") != 0) {
		add_line(out, indent, "  rdmatool %s%s%s", command->words, *arguments ? " " : "",
			 arguments);
		return;
	}
	for (const char *start = choice; start != end; start = find_alternative_end(start + 1))
		add_line(out, indent, "  rdmatool %s %.*s%.*s", command->words,
			 (int)(choice - arguments), arguments,
			 (int)(find_alternative_end(start + 1) - start) - 3, start + 2);
}

static bool add_commands(struct buf *out, const char *path)
{
	const struct option_spec *shown = nullptr;
	bool listing = false;

	buf_add_string(out, "Usage:\n");
	for (const struct command *command = commands; command->words; command++) {
		if (!is_under(command, path))
			continue;
		add_synopsis(out, command);
		add_line(out, "      ", "      %s", command_get_help(command));
		listing |= command_is_listing(command);
	}
	for (const struct command *command = commands; command->words; command++) {
		if (!is_under(command, path) || !command->options || command->options == shown)
			continue;
		shown = command->options;
		add_options(out, "Options of its own", shown, path);
	}
	return listing;
}

/* 'fields' takes an object's name, which cannot always be guessed from the command, so name it. */
static void add_filters(struct buf *out, const char *path)
{
	CLEANUP(buf_free) struct buf names = {};

	for (const struct command *command = commands; command->words; command++) {
		if (!is_under(command, path) || !command->object)
			continue;
		buf_printf(&names, " %s", command->object->name);
		if (command->raw)
			buf_printf(&names, " %s", command->raw->name);
	}
	if (names.length) {
		buf_add_string(
			out,
			"\nEvery field is a filter: 5  0x1f  1,7  10-20  1M-  rts  nccl*  ^ERR\n"
			"'rdmatool fields OBJECT' names the fields.\n");
		if (*path)
			add_line(out, "         ", "Objects:%s", buf_get_string(&names));
	}
	out->failed |= names.failed;
}

void help_format(struct buf *out, const char *path)
{
	bool listing = !*path || add_commands(out, path);

	if (!*path)
		add_overview(out);
	add_options(out, "Options", global_options, path);
	if (listing) {
		add_options(out, "Options of listings", listing_options, path);
		add_filters(out, path);
	}
	buf_printf(out, "\n%sSee rdmatool(8).\n",
		   *path ? "" : "'rdmatool COMMAND help' gives a command's arguments. ");
}
