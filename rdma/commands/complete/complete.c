// SPDX-License-Identifier: MIT
/*
 * rdmatool __complete -- WORD... PARTIAL: the back end of the shells' completion.
 *
 * The first line is "words", "lists" for words that need no space after them, or "files" if the
 * shell should offer those. Each other line is a word that begins with PARTIAL, a tab and its help.
 */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "api/catalog.h"
#include "base/cleanup.h"
#include "base/map.h"
#include "base/utf8.h"
#include "cli/iproute2.h"
#include "commands/commands.h"
#include "commands/complete/synopsis.h"
#include "drivers/raw/decode.h"
#include "metrics/collector.h"
#include "model/filter.h"
#include "views/choices.h"

struct completion {
	struct invocation line; /* The words before the partial one. */
	struct query *query;	/* Of the object that they list, if any. */
	const char *partial;
	size_t stem; /* How much of it is settled, such as --sort= and earlier items of a list. */
	const char *kind;
	struct map offered;
	struct buf out;
};

static void offer_word(struct completion *completion, const char *word, const char *help)
{
	const char *typed = completion->partial + completion->stem;
	size_t length = strlen(typed);
	bool first = false;

	if (strncmp(word, typed, length) != 0)
		return;
	map_add(&completion->offered, word, strlen(word), 0, &first);
	if (first)
		buf_printf(&completion->out, "%s%s\t%s\n", completion->partial, word + length,
			   help ? help : "");
}

/* Offers a name whose letter case does not matter, in lower case if the user began it so. */
static void offer_name(struct completion *completion, const char *name)
{
	char *lower = arena_string(&completion->line.arena, name);

	for (char *letter = lower; letter && *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	if (lower && strpbrk(completion->partial + completion->stem, "abcdefghijklmnopqrstuvwxyz"))
		name = lower;
	offer_word(completion, name, nullptr);
}

/* Moves the stem to the last item of a list, and past one of @signs in front of it. */
static void enter_list(struct completion *completion, const char *signs)
{
	const char *item = completion->partial + completion->stem, *comma = strrchr(item, ',');

	item = comma ? comma + 1 : item;
	completion->stem = (size_t)(item - completion->partial) + (*item && strchr(signs, *item));
}

/* A filter takes a pattern, in which ? stands for a byte that cannot be shown. */
static int offer_device(struct row *row, void *data)
{
	struct completion *completion = data;
	const char *name = row_get_text(row, row->has_port ? "link" : "dev");
	CLEANUP(buf_free) struct buf pattern = {};

	if (!name)
		return 0;
	/* A leading dash would start an option. */
	buf_add_string(&pattern, *name == '-' ? "\\" : "");
	filter_escape_link(&pattern, row_get_text(row, "dev"),
			   row->has_port ? (int64_t)row->port : PORT_ANY);
	for (size_t at = 0; at < pattern.length; at++) {
		at += utf8_count_printable(pattern.data + at, pattern.length - at);
		if (at < pattern.length)
			pattern.data[at] = '?';
	}
	if (completion->query)
		offer_word(completion, buf_get_string(&pattern), nullptr);
	else if (!name[utf8_count_printable(name, strlen(name))])
		offer_word(completion, name, nullptr);
	return 0;
}

/* Opens --from only if it names files and directories: completion must not wait for a pipe. */
static bool choose_host(struct invocation *line)
{
	const char **paths = option_get_values(&line->options, "from"), *home = getenv("HOME");
	unsigned int count = option_count_uses(&line->options, "from");
	struct stat status;

	for (const char **path = paths; path && *path; path++) {
		if (home && !strncmp(*path, "~/", 2))
			*path = arena_printf(&line->arena, "%s%s", home, *path + 1);
		if (!*path || !strcmp(*path, "-") || stat(*path, &status) ||
		    !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
			return false;
	}
	return paths && (!count || !session_replay_all(line->session, paths, count));
}

static int offer_host(struct row *row, void *completion)
{
	const char *name = row_get_text(row, "host");

	if (name && !name[utf8_count_printable(name, strlen(name))])
		offer_word(completion, name, nullptr);
	return 0;
}

static void offer_rows(struct completion *completion, const struct object *object, row_fn *visit)
{
	struct query *query = nullptr;

	if (choose_host(&completion->line) &&
	    !query_new(&query, completion->line.session->host, object))
		(void)query_each(query, visit, completion);
	query_free(query);
}

static void offer_devices(struct completion *completion, const struct object *object)
{
	offer_rows(completion, object, offer_device);
}

static void offer_fields(struct completion *completion)
{
	const struct field *field;

	for (size_t i = 0; completion->query && (field = query_get_field_at(completion->query, i));
	     i++)
		if (field->get != get_entry)
			offer_word(completion, field->name, field->help);
}

/* With @entries, the name of an entry of a map counts as a field too. */
static const struct field *find_field(struct completion *completion, const char *name, bool entries)
{
	const struct field *field =
		completion->query ? query_find_filter_field(completion->query, name) : nullptr;

	if (field && field->get != get_entry)
		return field;
	return completion->query && entries ? query_find_field(completion->query, name) : nullptr;
}

static void offer_objects(struct completion *completion)
{
	for (size_t i = 0; catalog[i]; i++)
		offer_word(completion, catalog[i]->name, catalog[i]->help);
}

static void offer_choice(const char *choice, void *completion)
{
	offer_word(completion, choice, nullptr);
}

static void offer_values(struct completion *completion, const struct field *field)
{
	enter_list(completion, "^");
	for (const struct name *name = field->names; name && name->name; name++)
		offer_name(completion, name->name);
	field_list_choices(query_get_object(completion->query), field, offer_choice, completion);
	if (field->type == TYPE_BOOL) {
		offer_name(completion, "on");
		offer_name(completion, "off");
	}
	if (field->type == TYPE_DEVICE || field->type == TYPE_LINK)
		offer_devices(completion, &dev_object);
	if (field->type == TYPE_LINK)
		offer_devices(completion, &link_object);
	if (!strcmp(field->name, "host"))
		offer_rows(completion, &system_object, offer_host);
	completion->stem = 0;
}

/* A field's name wins over a device of the same name. */
static bool matches_placeholder(const char *placeholder, const char *word, void *completion)
{
	if (!strcmp(placeholder, "FIELD"))
		return find_field(completion, word, true);
	return !strcmp(placeholder, "VALUE") || !find_field(completion, word, false);
}

static void offer_term(const char *term, bool placeholder, void *data)
{
	struct completion *completion = data;
	const struct invocation *line = &completion->line;

	if (!placeholder)
		offer_word(completion, term, nullptr);
	else if (!strcmp(term, "FIELD"))
		offer_fields(completion);
	else if (!strcmp(term, "VALUE"))
		offer_values(completion,
			     find_field(completion, line->words[line->word_count - 1], true));
	else if (!strcmp(term, "OBJECT"))
		offer_objects(completion);
	else if (!strcmp(term, "FILE") || !strcmp(term, "OLD") || !strcmp(term, "NEW") ||
		 !strcmp(term, "CAPTURE") || !strcmp(term, "PATH"))
		completion->kind = "files";
	if (!strcmp(term, "DEV") || !strcmp(term, "DEV[/PORT]"))
		offer_devices(completion, &dev_object);
	if (!strcmp(term, "DEV/PORT") || !strcmp(term, "DEV[/PORT]"))
		offer_devices(completion, &link_object);
}

static void offer_command_words(struct completion *completion, const char *path)
{
	for (const struct command *command = commands; path && command->words; command++) {
		size_t length;
		const char *word = command_next_word(command, path, &length);
		bool last = word && (!word[length] || !strcmp(word + length, " show"));

		word = word ? arena_copy(&completion->line.arena, word, length) : nullptr;
		if (word && !(command->flags & COMMAND_HIDDEN))
			offer_word(completion, word, last ? command_get_help(command) : nullptr);
	}
}

/* @last is the last word that was typed. */
static void offer_commands(struct completion *completion, const char *last)
{
	const char *path = completion->line.path, *verb = strrchr(path, ' ');
	bool typed = !strncmp(last, "show", strlen(last)) || !strncmp(last, "list", strlen(last));

	offer_command_words(completion, path);
	if (verb && !strcmp(verb, " show") && !typed)
		offer_command_words(completion, arena_copy(&completion->line.arena, path,
							   (size_t)(verb - path)));
	offer_word(completion, "help", "Print help");
}

static void offer_options(struct completion *completion)
{
	const struct option_spec *option;

	for (size_t i = 0; (option = command_option_at(completion->line.command, i)); i++) {
		const char *word = arena_printf(&completion->line.arena, "--%s", option->name);

		if (word && !command_get_refusal(completion->line.command, option->name))
			offer_word(completion, word, option->help);
	}
}

static void offer_argument(struct completion *completion, const struct option_spec *option)
{
	char *choices = arena_string(&completion->line.arena, option->choices ?: "");

	while (choices && *choices)
		offer_name(completion, strsep(&choices, ","));
	if (!strcmp(option->argument, "FILE")) {
		completion->kind = "files";
	} else if (option->values == VALUES_FIELDS) {
		completion->kind = "lists";
		enter_list(completion, "+-");
		offer_fields(completion);
	} else if (option->values == VALUES_DEVICES) {
		enter_list(completion, "");
		offer_devices(completion, &dev_object);
	} else if (option->values == VALUES_COLLECTORS) {
		enter_list(completion, "");
		for (const struct collector *collector = collectors; collector->name; collector++)
			offer_word(completion, collector->name, nullptr);
	} else if (option->values == VALUES_OWNERS) {
		for (const struct name *key = owner_keys; key->name; key++)
			offer_name(completion, key->name);
	} else if (option->values == VALUES_DRIVERS) {
		for (size_t i = 0; decoder_name_at(i); i++)
			offer_name(completion, decoder_name_at(i));
	}
}

/* @word is --NAME, --NAME=..., or letters of which the last takes an argument. */
static void offer_option_argument(struct completion *completion, const char *word)
{
	size_t length = strcspn(word, "=");
	const struct option_spec *option;

	for (size_t i = 0; length > 1 && (option = command_option_at(completion->line.command, i));
	     i++) {
		bool named = word[1] == '-' ? length == strlen(option->name) + 2 &&
						      !strncmp(word + 2, option->name, length - 2) :
					      word[length - 1] == option->letter;

		if (named && option->argument)
			offer_argument(completion, option);
	}
}

static void complete_line(struct completion *completion, const char *const *words, size_t count)
{
	struct invocation *line = &completion->line;
	const char *partial = completion->partial, *pending_option = nullptr, *last;
	const struct command *command;

	/* The last word may be an option whose argument is the partial one. */
	if (invocation_parse(line, words, count)) {
		line->options.count = 0;
		if (!count || invocation_parse(line, words, count - 1))
			return;
		pending_option = words[count - 1];
	}
	last = line->word_count ? line->words[line->word_count - 1] : "";
	(void)command_find(line);
	command = line->command;
	if (command && command_get_object(line) &&
	    query_new(&completion->query, line->session->host, command_get_object(line)))
		return;
	if (pending_option) {
		offer_option_argument(completion, pending_option);
	} else if (*partial == '-' && strchr(partial, '=')) {
		completion->stem = strcspn(partial, "=") + 1;
		offer_option_argument(completion, partial);
	} else if (*partial == '-') {
		offer_options(completion);
	} else {
		if (!line->word_count)
			offer_commands(completion, last);
		if (command && !line->help_requested)
			synopsis_follow(&(struct synopsis){ line->words, line->word_count,
							    &line->arena, matches_placeholder,
							    offer_term, completion,
							    iproute2_grammar(line->path)->keyword },
					command->arguments);
	}
}

int run_complete(struct invocation *invocation)
{
	struct completion completion = { .line = { .session = invocation->session,
						   .diag = invocation->diag },
					 .kind = "words" };
	struct buf text = {};

	if (!invocation->word_count)
		return diag_usage(invocation->diag, "'__complete' is for the shells' completion");
	completion.partial = invocation->words[invocation->word_count - 1];
	if (!strpbrk(completion.partial, "\t\n"))
		complete_line(&completion, invocation->words, invocation->word_count - 1);
	buf_printf(&text, "%s\n%s", completion.kind, buf_get_string(&completion.out));
	query_free(completion.query);
	arena_free(&completion.line.arena);
	map_free(&completion.offered);
	buf_free(&completion.out);
	return invocation_print(invocation, &text);
}
