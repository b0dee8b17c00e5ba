// SPDX-License-Identifier: MIT
/* -b: a file of command lines, each of which stands alone. */
#include <fcntl.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "cli/batch_file.h"
#include "commands/commands.h"

static enum status get_worse_status(enum status a, enum status b)
{
	static const int rank[] = {
		[STATUS_INCOMPLETE] = 1, [STATUS_FAULT] = 2, [STATUS_FAILED] = 3, [STATUS_USAGE] = 4
	};

	return rank[b] > rank[a] ? b : a;
}

static enum status run_lines(struct invocation *invocation, struct batch_file *file,
			     const char *name)
{
	bool force = option_count_uses(&invocation->options, "force");
	enum status worst = STATUS_DONE;
	struct diag *diag = invocation->diag;
	int result;

	while ((result = batch_file_next(file, diag))) {
		enum status status;

		log_set_location(name, file->number);
		status = result < 0 ? log_error(diag) :
				      invocation_run(invocation->session, invocation,
						     BUF_ITEMS(&file->words, const char *),
						     BUF_COUNT(&file->words, const char *));
		worst = get_worse_status(worst, status);
		if ((status == STATUS_FAILED || status == STATUS_USAGE) &&
		    (!force || (result < 0 && result != -EINVAL)))
			break;
	}
	log_set_location(nullptr, 0);
	return worst;
}

int run_batch(struct invocation *invocation)
{
	const char *path = option_get_value(&invocation->options, "batch");
	const char **captures = option_get_values(&invocation->options, "from");
	bool is_stdin = !strcmp(path, "-");
	CLEANUP(batch_file_free) struct batch_file file = {};
	int result;

	if (invocation->word_count)
		return diag_usage(invocation->diag,
				  "--batch takes its commands from the file; leave out '%s'",
				  invocation->words[0]);
	if (!captures)
		return diag_no_memory(invocation->diag);
	for (; is_stdin && *captures; captures++)
		if (!strcmp(*captures, "-"))
			return diag_usage(invocation->diag,
					  "--batch and --from cannot both read standard input");
	file.lines.fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	if (file.lines.fd < 0) {
		result = -errno;
		return diag_fail(invocation->diag, result, "cannot open %s: %s", path,
				 strerror(-result));
	}
	result = (int)run_lines(invocation, &file, path);
	if (!is_stdin)
		close(file.lines.fd);
	return result;
}
