// SPDX-License-Identifier: MIT
/* What an abbreviation means does not depend on the order of the table of commands. */
#include "check.h"

/* The grammar is linked with @reordered instead of the table, which is here under another name. */
#define commands original
#include "cli/commands.c" /* NOLINT(bugprone-suspicious-include) */
#undef commands

struct command reordered[ARRAY_SIZE(original)] __asm__("commands") = {};

#define COMMAND_COUNT (ARRAY_SIZE(original) - 1)

/* The command that the words mean, or "" if they are refused. */
static const char *resolve_command(const char *line, bool reversed)
{
	const char *words[8], *found = "";
	char copy[128], *rest = copy;
	struct diag diag = {};
	struct invocation invocation = { .diag = &diag, .words = words };

	for (size_t i = 0; i < COMMAND_COUNT; i++)
		reordered[i] = original[reversed ? COMMAND_COUNT - 1 - i : i];
	snprintf(copy, sizeof(copy), "%s", line);
	while (rest)
		words[invocation.word_count++] = strsep(&rest, " ");
	if (!command_find(&invocation) && invocation.command)
		found = invocation.command->words;
	arena_free(&invocation.arena);
	return found;
}

static void each_word_cut_to_each_length_means_the_same_in_either_order(void)
{
	for (const struct command *command = original; command->words; command++) {
		const char *words = command->words;

		CHECK_STR(resolve_command(words, true), words);
		for (int cut = 1; words[cut - 1]; cut++) {
			char line[128];

			snprintf(line, sizeof(line), "%.*s%s", cut, words,
				 strchrnul(words + cut, ' '));
			if (words[cut - 1] != ' ')
				CHECK_STR(resolve_command(line, true),
					  resolve_command(line, false));
		}
	}
}

static void an_ambiguous_abbreviation_means_what_it_does_to_rdma(void)
{
	CHECK_STR(resolve_command("d s", true), "dev show");
	CHECK_STR(resolve_command("s", true), "system show");
	CHECK_STR(resolve_command("r s c", true), "resource show cm_id");
	CHECK_STR(resolve_command("st m", true), "statistic mr");
}

int main(void)
{
	RUN(each_word_cut_to_each_length_means_the_same_in_either_order);
	RUN(an_ambiguous_abbreviation_means_what_it_does_to_rdma);
}
