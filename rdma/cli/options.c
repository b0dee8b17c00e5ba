// SPDX-License-Identifier: MIT
#include "cli/options.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "base/suggest.h"
#include "host/timeout.h"
#include "listing/query/session.h"
#include "output/output.h"

static constexpr char HELP_INDENT[] = "                          ";
constexpr size_t HELP_COLUMN = sizeof(HELP_INDENT) - 1;
constexpr int SECONDS_MAX = 86400;

const struct option_spec *option_at(const struct option_spec *const *tables, size_t index)
{
	for (; *tables; tables++)
		for (const struct option_spec *option = *tables; option->name; option++)
			if (!index--)
				return option;
	return nullptr;
}

static const struct option_spec *find_long(struct options *options, const char *name)
{
	const struct option_spec *option, *shortened = nullptr, *ambiguous = nullptr;
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; (option = option_at(options->tables, i)); i++) {
		if (!strcmp(option->name, name))
			return option;
		if ((option->abbreviates || options->all_abbreviate) && *name &&
		    !strncmp(option->name, name, strlen(name))) {
			ambiguous = shortened;
			shortened = option;
		}
		suggest_offer(&suggestion, option->name);
	}
	if (ambiguous)
		diag_set(options->diag, true, "--%s could be --%s or --%s", name, ambiguous->name,
			 shortened->name);
	else if (!shortened && suggest_has_match(&suggestion))
		diag_set(options->diag, true, "--%s is not an option; did you mean '--%s'?", name,
			 suggestion.nearest);
	else if (!shortened)
		diag_set(options->diag, true, "--%s is not an option; see %s", name, options->help);
	return ambiguous ? nullptr : shortened;
}

static const struct option_spec *find_letter(struct options *options, char letter)
{
	const struct option_spec *option;

	for (size_t i = 0; (option = option_at(options->tables, i)); i++)
		if (option->letter == letter)
			return option;
	diag_set(options->diag, true, "-%c is not an option; see %s", letter, options->help);
	return nullptr;
}

/* Replaces *@value with the choice as the table spells it. */
static int match_choice(struct options *options, const struct option_spec *option,
			const char **value)
{
	struct suggestion suggestion = { .typed = *value };
	char *rest = arena_string(options->arena, option->choices);

	if (!rest)
		return diag_no_memory(options->diag);
	for (const char *choice; (choice = strsep(&rest, ","));) {
		if (!strcasecmp(choice, *value)) {
			*value = choice;
			return 0;
		}
		suggest_offer(&suggestion, choice);
	}
	return diag_usage(options->diag, "--%s takes one of %s, not '%s'%s", option->name,
			  option->choices, *value, suggest_get_hint(&suggestion, ""));
}

static int add_option(struct options *options, const struct option_spec *option, const char *value)
{
	struct given_option given = { option, value ? value : "", 1 };
	size_t count = 0;

	if (option->argument && !value)
		return diag_usage(options->diag, "--%s needs %s", option->name, option->argument);
	if (!option->argument && value)
		return diag_usage(options->diag, "--%s takes no value", option->name);
	if (option->choices && match_choice(options, option, &given.value))
		return -EINVAL;
	/* The list stays in the order in which each option was last given. */
	for (size_t i = 0; i < options->count; i++) {
		const struct given_option *earlier = &options->given[i];

		if (earlier->option != option) {
			options->given[count++] = *earlier;
			continue;
		}
		given.times += earlier->times;
		given.earlier = arena_copy(options->arena, earlier, sizeof(*earlier));
		if (option->repeats)
			given.value =
				arena_printf(options->arena, "%s,%s", earlier->value, given.value);
	}
	if (options->arena->failed)
		return diag_no_memory(options->diag);
	if (count == OPTIONS_MAX)
		return diag_usage(options->diag, "more than %d different options", OPTIONS_MAX);
	options->given[count] = given;
	options->count = count + 1;
	return 0;
}

struct unparsed {
	const char *const *next, *const *end;
};

static const char *pop_argument(struct unparsed *rest)
{
	return rest->next < rest->end ? *rest->next++ : nullptr;
}

static int parse_long(struct options *options, const char *text, struct unparsed *rest)
{
	size_t length = strcspn(text, "=");
	const char *name = arena_copy(options->arena, text, length);
	const struct option_spec *option;

	if (!name)
		return diag_no_memory(options->diag);
	option = find_long(options, name);
	if (!option)
		return -EINVAL;
	if (text[length])
		return add_option(options, option, text + length + 1);
	return add_option(options, option, option->argument ? pop_argument(rest) : nullptr);
}

static int parse_letters(struct options *options, const char *letters, struct unparsed *rest)
{
	const struct option_spec *option;
	int err = 0;

	/* ip accepts long options with one dash. Here "-batch" would be -b with the file "atch". */
	for (size_t i = 0; (option = option_at(options->tables, i)); i++)
		if (!strcmp(option->name, letters))
			return diag_usage(options->diag,
					  "-%s is not an option; did you mean '--%s'?", letters,
					  letters);
	for (; !err && *letters; letters++) {
		option = find_letter(options, *letters);
		if (!option)
			return -EINVAL;
		if (option->argument)
			return add_option(options, option,
					  letters[1] ? letters + 1 : pop_argument(rest));
		err = add_option(options, option, nullptr);
	}
	return err;
}

int options_parse(struct options *options, const struct option_spec *const *tables,
		  const char *const *argv, size_t argc, const char ***words, size_t *word_count)
{
	struct unparsed rest = { argv, argv + argc };
	bool only_words = false;
	const char *word;
	int err = 0;

	options->tables = tables;
	*words = arena_alloc(options->arena, (argc + 1) * sizeof(*argv));
	*word_count = 0;
	if (!*words)
		return diag_no_memory(options->diag);
	while (!err && (word = pop_argument(&rest))) {
		/* A lone dash is a file, and a dash before a digit is a negative number. */
		if (only_words || word[0] != '-' || !word[1] || isdigit((unsigned char)word[1]))
			(*words)[(*word_count)++] = word;
		else if (!strcmp(word, "--"))
			only_words = true;
		else if (word[1] == '-')
			err = parse_long(options, word + 2, &rest);
		else
			err = parse_letters(options, word + 1, &rest);
	}
	return err;
}

static const struct given_option *find_given(const struct options *options, const char *name)
{
	for (size_t i = 0; i < options->count; i++)
		if (!strcmp(options->given[i].option->name, name))
			return &options->given[i];
	return nullptr;
}

const char *option_get_value(const struct options *options, const char *name)
{
	const struct given_option *given = find_given(options, name);

	return given ? given->value : nullptr;
}

unsigned int option_count_uses(const struct options *options, const char *name)
{
	const struct given_option *given = find_given(options, name);

	return given ? given->times : 0;
}

const char **option_get_values(const struct options *options, const char *name)
{
	const char **values = arena_alloc(options->arena,
					  (option_count_uses(options, name) + 1) * sizeof(*values));

	for (const struct given_option *given = find_given(options, name); values && given;
	     given = given->earlier)
		values[given->times - 1] = given->value;
	return values;
}

void help_explain(struct buf *out, size_t line_start, const char *text)
{
	size_t used = out->length - line_start;

	if (used + 2 > HELP_COLUMN) {
		buf_add_char(out, '\n');
		used = 0;
	}
	buf_add_repeated(out, ' ', HELP_COLUMN - used);
	text_add_wrapped(out, HELP_WIDTH, HELP_COLUMN, HELP_INDENT, text);
}

void option_format_help(struct buf *out, const struct option_spec *option)
{
	CLEANUP(buf_free) struct buf text = {};
	size_t start = out->length;

	if (option->letter)
		buf_printf(out, "  -%c, --%s", option->letter, option->name);
	else
		buf_printf(out, "      --%s", option->name);
	if (option->argument)
		buf_printf(out, " %s", option->argument);
	buf_add_string(&text, option->help);
	if (option->choices)
		buf_printf(&text, ": %s", option->choices);
	help_explain(out, start, buf_get_string(&text));
	out->failed |= text.failed;
}

int option_parse_seconds(const struct options *options, const char *name, bool zero_is_none,
			 uint64_t *nanoseconds)
{
	const char *text = option_get_value(options, name), *rest = text;
	uint64_t whole = 0;

	if (!text)
		return 0;
	if ((*rest == '.' && rest[1]) ||
	    (!number_scan_digits(&rest, 10, &whole) && whole <= SECONDS_MAX)) {
		*nanoseconds = whole * SECOND + number_scan_nanoseconds(&rest);
		if (!*rest && *nanoseconds <= SECONDS_MAX * SECOND &&
		    (*nanoseconds >= MILLISECOND || (zero_is_none && !*nanoseconds)))
			return 0;
	}
	return diag_usage(options->diag, "--%s takes seconds from 0.001 to %d%s, not '%s'", name,
			  SECONDS_MAX, zero_is_none ? ", or 0 for none" : "", text);
}

int option_choose_netns(const struct options *options, struct session *session)
{
	const char *name = option_get_value(options, "netns");
	bool all = option_count_uses(options, "all-netns");

	if (name && all)
		return diag_usage(options->diag, "give either --netns or --all-netns");
	if (name && !*name)
		return diag_usage(options->diag, "--netns needs a name or a pid");
	return session_choose_netns(session, name, all);
}

int option_get_io_timeout(const struct options *options, uint64_t *nanoseconds)
{
	*nanoseconds = IO_TIMEOUT_DEFAULT;
	return option_parse_seconds(options, "deadline", true, nanoseconds);
}
