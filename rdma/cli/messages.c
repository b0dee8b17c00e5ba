// SPDX-License-Identifier: MIT
#include "cli/messages.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/utf8.h"
#include "model/value.h"

const char *program_name = "rdmatool";
static const char *location_file;
static unsigned long location_line;

void log_set_location(const char *file, unsigned long line)
{
	location_file = file;
	location_line = line;
}

void log_message(const char *format, ...)
{
	CLEANUP(buf_free) struct buf message = {}, line = {};
	va_list arguments;

	if (location_file)
		buf_printf(&message, "%s:%lu: ", location_file, location_line);
	va_start(arguments, format);
	buf_vprintf(&message, format, arguments);
	va_end(arguments);
	buf_printf(&line, "%s: ", program_name);
	utf8_escape(&line, buf_get_string(&message), message.length);
	buf_add_char(&line, '\n');
	if (message.failed || line.failed)
		fprintf(stderr, "%s: out of memory\n", program_name);
	else
		(void)buf_flush(&line, STDERR_FILENO);
}

void log_diagnostic(enum diag_severity kind, const struct error_cause *cause, const char *message,
		    void *data)
{
	log_message("%s%s", kind == DIAG_WARNING ? "warning: " : "", message);
}

enum status log_error(const struct diag *diag)
{
	log_message("%s", diag->error);
	return diag->usage ? STATUS_USAGE : STATUS_FAILED;
}

static const struct name trace_parts[] = {
	{ TRACE_FACTS, "facts" },
	{ TRACE_REQUESTS, "requests" },
	{ TRACE_PROOF, "proof" },
	{ TRACE_FACTS | TRACE_REQUESTS | TRACE_PROOF, "all" },
	{},
};

static void log_trace(enum trace_part part, const char *message)
{
	log_message("%s: %s", name_find_by_value(trace_parts, part)->name, message);
}

int session_open_traced(struct session *session, diag_handler_fn *handler, void *handler_data)
{
	CLEANUP(arena_free) struct arena arena = {};
	char *rest = arena_string(&arena, getenv("RDMATOOL_DEBUG"));
	int err = session_open(session, handler, handler_data);

	session->diag.trace = log_trace;
	for (const char *word; (word = strsep(&rest, ", "));) {
		const struct name *part = name_find(trace_parts, word);

		if (part)
			session->diag.traced |= (unsigned int)part->value;
		else if (*word)
			log_message(
				"warning: RDMATOOL_DEBUG takes facts, requests, proof or all, not '%s'",
				word);
	}
	return err;
}
