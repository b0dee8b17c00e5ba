// SPDX-License-Identifier: MIT
/* capture: saves the host to a file, into a directory or to standard output. */
#include "api/catalog.h"
#include "commands/commands.h"
#include "host/host.h"

const struct option_spec capture_options[] = {
	{ "query", .help = "Include Query QP, which borrows the descriptors of running processes" },
	{ "window", 0, "SECONDS", "With --query, sample each QP twice at this interval (2 to 21)" },
	{ "fabric", .help = "As --query, and send MADs to record InfiniBand cables and paths" },
	{ "redact", .help = "Put pseudonyms for names and addresses, for a public bug report" },
	{ "key", 0, "FILE",
	  "With --redact, derive the pseudonyms from this secret, so hosts agree" },
	{},
};

static int check_options(struct invocation *invocation, const struct capture_request *request)
{
	static const char *const live_only[] = { "query", "fabric", "window", "netns",
						 "all-netns" };
	const struct options *options = &invocation->options;

	if (option_count_uses(options, "from") && !request->redact)
		return diag_usage(invocation->diag,
				  "'capture' needs a live host; leave out --from, or add --redact");
	for (size_t i = 0; option_count_uses(options, "from") && i < ARRAY_SIZE(live_only); i++)
		if (option_count_uses(options, live_only[i]))
			return diag_usage(
				invocation->diag,
				"--%s needs a live host; with --from, all of the capture is redacted",
				live_only[i]);
	if (request->key && !request->redact)
		return diag_usage(invocation->diag, "--key needs --redact");
	if (request->redact && option_count_uses(options, "raw"))
		return diag_usage(invocation->diag,
				  "raw dumps cannot be redacted; leave out --raw or --redact");
	return 0;
}

int run_capture(struct invocation *invocation)
{
	const struct options *options = &invocation->options;
	struct host *host = invocation->session->host;
	bool fabric = option_count_uses(options, "fabric");
	bool query = fabric || option_count_uses(options, "query");
	const struct capture_request request = {
		.optional = (option_count_uses(options, "raw") ? 1U << CAPTURED_RAW : 0) |
			    (query ? 1U << CAPTURED_QUERY : 0),
		.fabric = fabric,
		.redact = option_count_uses(options, "redact"),
		.force = option_count_uses(options, "force"),
		.key = option_get_value(options, "key"),
	};
	int err = check_options(invocation, &request) ?:
			  option_parse_seconds(options, "window", false, &host->sample_interval);

	if (err)
		return err;
	if (host->sample_interval && !query)
		return diag_usage(invocation->diag, "--window needs --query");
	if (invocation->word_count != 1 || !*invocation->words[0])
		return diag_usage(
			invocation->diag,
			"'capture' takes one file to write, a DIRECTORY/, or - for standard output");
	return capture_all(host, invocation->words[0], &request);
}
