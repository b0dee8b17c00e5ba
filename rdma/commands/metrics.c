// SPDX-License-Identifier: MIT
/* metrics: one collection, to standard output or to a file. */
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/cleanup.h"
#include "base/lines.h"
#include "commands/commands.h"
#include "metrics/metrics.h"

static constexpr size_t METRICS_LINE_MAX = 1 << 20;

const struct option_spec metrics_options[] = {
	METRICS_OPTIONS,
	{ "output", 0, "FILE", "Replace this file of metrics in one step, instead of printing" },
	{},
};

/* The mode that a shell's redirection would give, since another user usually reads the file. */
static mode_t get_default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* Whether exposition_write() can have written the current line. */
static bool is_metrics_line(const struct lines *lines)
{
	if (!fnmatch("# HELP rdma_*", lines->text, 0))
		return true;
	return lines_get_number(lines) > 1 &&
	       (!lines->length || !fnmatch("# TYPE rdma_*", lines->text, 0) ||
		!fnmatch("rdma_* [0-9]*", lines->text, 0));
}

/* Fails unless the regular file at @path is empty, or holds our metrics and nothing else. */
static int check_replaceable(const char *path, struct diag *diag)
{
	struct lines lines = { .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
			       .limit = METRICS_LINE_MAX };
	int result = lines.fd < 0 ? -errno : 0;

	if (lines.fd >= 0) {
		while ((result = lines_next(&lines)) > 0 && is_metrics_line(&lines))
			continue;
		close(lines.fd);
	}
	unsigned long line_number = lines_get_number(&lines);
	lines_free(&lines);
	if (result > 0 || result == -E2BIG)
		return diag_fail(
			diag, -EEXIST,
			"cannot replace %s: line %lu is not from 'rdmatool metrics'; --force replaces it",
			path, line_number);
	if (result)
		return diag_fail(diag, exhaustion_record(result),
				 "cannot replace %s: it cannot be read (%s); --force replaces it",
				 path, strerror(-result));
	return 0;
}

static int replace_file(const char *path, bool force, struct buf *text, struct diag *diag)
{
	struct atomic_file file;
	int err = atomic_file_open(&file, path, get_default_mode(), diag);

	if (err)
		return err;
	if (file.old.st_size && !force)
		err = check_replaceable(path, diag);
	if (!err && (err = buf_flush(text, file.fd)))
		diag_set(diag, false, "cannot write %s: %s", path, strerror(-err));
	return atomic_file_close(&file, err, diag);
}

int run_metrics(struct invocation *invocation)
{
	const char *path = option_get_value(&invocation->options, "output");
	struct metrics_plan plan;
	CLEANUP(buf_free) struct buf text = {};
	int err;

	if (invocation->word_count)
		return diag_usage(
			invocation->diag,
			"'metrics' takes no '%s'; to leave out a device, use --exclude-device",
			invocation->words[0]);
	if (path && !*path)
		return diag_usage(invocation->diag, "--output needs FILE");
	err = metrics_plan(&plan, invocation->session, &invocation->options);
	if (!err)
		err = metrics_collect(&plan, invocation->session, &text);
	if (!err && path && strcmp(path, "-") != 0)
		err = replace_file(path, option_count_uses(&invocation->options, "force"), &text,
				   invocation->diag);
	else if (!err)
		err = invocation_print(invocation, &text);
	return err;
}
