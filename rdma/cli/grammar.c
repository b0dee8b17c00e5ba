// SPDX-License-Identifier: MIT
/* The words of a command line: first those that name the command, then its filters. */
#include "base/cleanup.h"
#include "base/suggest.h"
#include "cli/cli.h"
#include "cli/iproute2.h"

const char *command_next_word(const struct command *command, const char *path, size_t *length)
{
	const char *word = command->words + strlen(path);

	if (strncmp(command->words, path, strlen(path)) != 0 || (*path && *word++ != ' '))
		return nullptr;
	*length = strcspn(word, " ");
	return word;
}

static bool is_abbreviation(const char *typed, const char *word)
{
	return *typed && !strncmp(typed, word, strlen(typed));
}

/* The first word of @list that @typed begins, or else @typed. "list" is another word for "show". */
static const char *expand_abbreviation(struct invocation *invocation, const char *list,
				       const char *typed)
{
	char *rest = arena_string(&invocation->arena, list);

	for (const char *word; (word = strsep(&rest, " "));)
		if (is_abbreviation(typed, word) ||
		    (!strcmp(word, "show") && is_abbreviation(typed, "list")))
			return word;
	return typed;
}

/* Moves the path on by @typed, if some command goes on with that word. */
static bool advance_path(struct invocation *invocation, const char *typed)
{
	if (!strcmp(typed, "list") || !strcmp(typed, "lst"))
		typed = "show";
	for (const struct command *command = commands; command->words; command++) {
		size_t length;
		const char *word = command_next_word(command, invocation->path, &length), *path;

		if (!word || length != strlen(typed) || !is_abbreviation(typed, word))
			continue;
		path = arena_copy(&invocation->arena, command->words,
				  (size_t)(word - command->words) + length);
		invocation->path = path ? path : invocation->path;
		return path;
	}
	return false;
}

static const struct command *find_command(const char *path)
{
	for (const struct command *command = commands; command->words; command++)
		if (!strcmp(command->words, path))
			return command;
	return nullptr;
}

static void suggest_next_words(struct invocation *invocation, const char *path,
			       struct suggestion *suggestion, struct buf *all)
{
	const char *previous = "";

	for (const struct command *command = commands; command->words; command++) {
		size_t length;
		const char *word = command_next_word(command, path, &length);

		word = word ? arena_copy(&invocation->arena, word, length) : nullptr;
		if (!word || command->flags & COMMAND_HIDDEN || !strcmp(word, previous))
			continue;
		suggest_offer(suggestion, word);
		if (all)
			buf_printf(all, "%s%s", all->length ? ", " : "", word);
		previous = word;
	}
}

const char *command_get_hint(struct invocation *invocation, const char *word)
{
	struct suggestion suggestion = { .typed = word };
	const char *path = invocation->path, *verb = strrchr(path, ' ');

	suggest_next_words(invocation, path, &suggestion, nullptr);
	/* The "show" may not have been typed. */
	path = verb && !strcmp(verb, " show") ?
		       arena_copy(&invocation->arena, path, (size_t)(verb - path)) :
		       nullptr;
	if (path)
		suggest_next_words(invocation, path, &suggestion, nullptr);
	if (!suggest_has_match(&suggestion))
		return nullptr;
	/* The word is right, but it belongs in the place of "show". */
	if (path && !strcmp(suggestion.nearest, word))
		return arena_printf(&invocation->arena, "; did you mean '%s %s'?", path, word);
	return arena_string(&invocation->arena, suggest_get_hint(&suggestion, ""));
}

static int fail_incomplete_command(struct invocation *invocation)
{
	const char *word = invocation->word_count ? invocation->words[0] : nullptr;
	struct suggestion suggestion = { .typed = word ? word : "" };
	CLEANUP(buf_free) struct buf all = {};

	suggest_next_words(invocation, invocation->path, &suggestion, &all);
	if (!word)
		diag_set(invocation->diag, true, "'%s' needs one of: %s", invocation->path,
			 buf_get_string(&all));
	else if (!*invocation->path)
		diag_set(invocation->diag, true, "'%s' is not an object or a command%s", word,
			 suggest_get_hint(&suggestion, "; see 'rdmatool help'"));
	else
		diag_set(invocation->diag, true, "'%s' takes one of %s, not '%s'%s",
			 invocation->path, buf_get_string(&all), word,
			 suggest_get_hint(&suggestion, ""));
	return -EINVAL;
}

/* A change with more words must not end in help and status 0: "link add help type rxe ...". */
static bool is_help_request(const struct invocation *invocation, const struct command *found)
{
	if (found && !command_is_listing(found) && invocation->word_count > 1)
		return false;
	return found ? !strcmp(invocation->words[0], "help") :
		       is_abbreviation(invocation->words[0], "help");
}

int command_find(struct invocation *invocation)
{
	invocation->path = "";
	invocation->help_requested = option_count_uses(&invocation->options, "help");
	for (;;) {
		const char *word = invocation->word_count ? invocation->words[0] : nullptr;
		const struct command *complete = find_command(invocation->path);
		const char *shortened = iproute2_grammar(invocation->path)->words;

		if (word &&
		    (advance_path(invocation, word) ||
		     advance_path(invocation, expand_abbreviation(invocation, shortened, word)))) {
			/* The path has moved on. */
		} else if (word && is_help_request(invocation, complete)) {
			invocation->help_requested = true;
		} else if (complete || (!word && invocation->help_requested) ||
			   !advance_path(invocation, "show")) {
			break;
		} else {
			continue;
		}
		invocation->words++;
		invocation->word_count--;
	}
	invocation->command = find_command(invocation->path);
	if (invocation->command || (invocation->help_requested && !invocation->word_count))
		return 0;
	return fail_incomplete_command(invocation);
}

static bool is_keyword(const struct query *query, const char *word)
{
	const struct parameter *parameter = object_find_parameter(query_get_object(query), word);

	return query_find_filter_field(query, word) || (parameter && parameter->keyword);
}

static const char *expand_filter_name(struct invocation *invocation, const struct query *query,
				      const char *typed)
{
	if (is_keyword(query, typed))
		return typed;
	return expand_abbreviation(invocation, iproute2_grammar(invocation->path)->filters, typed);
}

/* Whether the word names a filter, which a map's entry does too. If not, sets the error. */
static bool starts_pair(struct invocation *invocation, struct query *query, const char *word)
{
	word = expand_filter_name(invocation, query, word);
	return is_keyword(query, word) || query_find_field(query, word);
}

/* A keyword wins over a device of the same name. "DEV FIELD" is a filter without its value. */
static bool starts_with_lone_word(struct invocation *invocation, struct query *query)
{
	const char *const *words = invocation->words;
	size_t count = invocation->word_count;

	if (count % 2)
		return !is_keyword(query, words[0]);
	return is_keyword(query, words[count - 1]) && !starts_pair(invocation, query, words[0]);
}

static int add_pair(struct invocation *invocation, struct query *query, const char *const *pair)
{
	const char *ignored = iproute2_grammar(invocation->path)->ignored;
	const char *match = expand_abbreviation(invocation, ignored, pair[0]);

	/* An ignored filter counts only if it is spelled out. */
	if (match == pair[0] || strcmp(match, pair[0]) != 0)
		return query_add_pair(query, expand_filter_name(invocation, query, pair[0]),
				      pair[1]);
	diag_report(invocation->diag, DIAG_WARNING, "'%s' is not a field of %s, and is ignored",
		    pair[0], query_get_object(query)->name);
	return 0;
}

int command_add_filters(struct invocation *invocation, struct query *query)
{
	const char *const *words = invocation->words;
	const char *lone = invocation->command->lone_word;
	size_t count = invocation->word_count;
	const struct parameter *parameter;
	int err = 0;

	if (!count || (count == 1 && !strcmp(words[0], "link") &&
		       iproute2_grammar(invocation->path)->bare_link))
		return 0;
	if (!lone && query_find_filter_field(query, "link"))
		lone = "link";
	if (lone && starts_with_lone_word(invocation, query)) {
		err = query_where(query, lone, *words++);
		count--;
	}
	for (; !err && count >= 2; words += 2, count -= 2)
		err = add_pair(invocation, query, words);
	if (err || !count)
		return err;
	if (!starts_pair(invocation, query, words[0]))
		return -EINVAL;
	parameter = object_find_parameter(query_get_object(query), words[0]);
	return diag_usage(invocation->diag, "'%s' needs %s", words[0],
			  parameter && parameter->keyword ? parameter->keyword : "a value");
}
