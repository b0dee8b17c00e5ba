// SPDX-License-Identifier: MIT
#include "commands/paths.h"

#include <unistd.h>

#include "base/suggest.h"
#include "host/host.h"

/*
 * The filters start at the first name of a field, or at a near miss that names no file. Without
 * --from, the first word may be a directory with a name such as "hosts".
 */
static size_t count_paths(const struct invocation *invocation)
{
	size_t count = invocation->word_count && !option_get_value(&invocation->options, "from") &&
		       !access(invocation->words[0], F_OK);

	for (; count < invocation->word_count; count++) {
		const char *word = invocation->words[count];
		struct suggestion suggestion = { .typed = word };

		for (auto field = invocation->command->object->fields; field->name; field++) {
			if (!strcmp(word, field->name) ||
			    (field->alias && !strcmp(word, field->alias)))
				return count;
			suggest_offer(&suggestion, field->name);
		}
		if (count && count + 1 < invocation->word_count && suggest_has_match(&suggestion) &&
		    !strpbrk(word, "./0123456789") && access(word, F_OK))
			break;
	}
	return count;
}

int invocation_run_with_paths(struct invocation *invocation, paths_fn *run)
{
	struct session *session = invocation->session;
	const char *const *paths = invocation->words;
	size_t count = count_paths(invocation);
	struct host *outer = session->host;
	int err;

	if (!count)
		return run(invocation, nullptr, 0);
	if (option_get_value(&invocation->options, "from") && !invocation->batch)
		return diag_usage(
			invocation->diag,
			"name the captures either after '%s' or with --from, not both; '%s' is no field",
			invocation->command->words, *paths);
	invocation->words += count;
	invocation->word_count -= count;
	session->host = host_new(invocation->diag);
	err = session->host ? option_choose_netns(&invocation->options, session) :
			      diag_no_memory(invocation->diag);
	err = err ?: run(invocation, paths, count);
	host_free(session->host);
	session->host = outer;
	return err;
}
