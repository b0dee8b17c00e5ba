// SPDX-License-Identifier: MIT
/* env: prints the variables for a job, for a shell's eval or as JSON. */
#include "views/env/env.h"

#include "base/cleanup.h"
#include "base/shell.h"
#include "commands/commands.h"

static int parse_request(struct invocation *invocation, struct env_request *request)
{
	const char **words = invocation->words;

	*request = (struct env_request){ .library = invocation->command->data, .links = words };
	for (size_t i = 0; i < invocation->word_count; i++) {
		if (strcmp(words[i], "gpu") != 0)
			words[request->link_count++] = words[i];
		else if (request->gpu || ++i == invocation->word_count)
			return diag_usage(
				invocation->diag,
				"'gpu' requires the PCI address of one GPU, such as 0000:3b:00.0");
		else
			request->gpu = words[i];
	}
	return 0;
}

static const char *next_string(const char *string)
{
	return string + strlen(string) + 1;
}

static void add_exports(struct buf *out, const struct buf *settings)
{
	for (const char *name = settings->data; name < settings->data + settings->length;
	     name = next_string(next_string(name))) {
		buf_printf(out, "export %s=", name);
		shell_quote(out, next_string(name));
		buf_add_char(out, '\n');
	}
}

static void add_json(struct buf *out, const struct buf *settings, bool pretty)
{
	for (const char *name = settings->data; name < settings->data + settings->length;
	     name = next_string(next_string(name))) {
		buf_add_char(out, name == settings->data ? '{' : ',');
		buf_printf(out, pretty ? "\n    \"%s\": " : "\"%s\":", name);
		json_add_string(out, next_string(name), strlen(next_string(name)));
	}
	buf_add_string(out, pretty ? "\n}\n" : "}\n");
}

static void free_result(struct env_result *result)
{
	buf_free(&result->settings);
	buf_free(&result->reasons);
}

int run_env(struct invocation *invocation)
{
	const struct options *options = &invocation->options;
	CLEANUP(free_result) struct env_result result = {};
	struct env_request request;
	struct buf out = {};
	int err = parse_request(invocation, &request) ?:
			  env_compute(invocation->session->host, &request, &result);

	/* A failure is explained even without --details. */
	if ((err || option_count_uses(options, "details")) && !result.reasons.failed)
		for (size_t at = 0; at < result.reasons.length;
		     at += strlen(result.reasons.data + at) + 1)
			log_message("%s", result.reasons.data + at);
	if (err)
		return err;
	if (option_count_uses(options, "json"))
		add_json(&out, &result.settings, option_count_uses(options, "pretty"));
	else
		add_exports(&out, &result.settings);
	return invocation_print(invocation, &out);
}
