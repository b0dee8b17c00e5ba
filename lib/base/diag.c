// SPDX-License-Identifier: MIT
#include "base/diag.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"

static PRINTF(2, 0) void format_message(char message[DIAG_LENGTH], const char *format,
					va_list arguments)
{
	if (vsnprintf(message, DIAG_LENGTH, format, arguments) >= DIAG_LENGTH)
		memcpy(message + DIAG_LENGTH - sizeof("..."), "...", sizeof("..."));
}

/* Formats the arguments of the enclosing variadic function into a new array, message. */
#define FORMAT_MESSAGE(format)                            \
	[[gnu::uninitialized]] char message[DIAG_LENGTH]; \
	va_list arguments;                                \
	va_start(arguments, format);                      \
	format_message(message, format, arguments);       \
	va_end(arguments)

void diag_set(struct diag *diag, bool usage, const char *format, ...)
{
	FORMAT_MESSAGE(format);
	memcpy(diag->error, message, strlen(message) + 1);
	error_cause_set(&diag->cause, ERROR_OTHER, nullptr);
	diag->usage = usage;
}

void diag_add_context(struct diag *diag, const char *format, ...)
{
	FORMAT_MESSAGE(format);
	memcpy(diag->error, message, strlen(message) + 1);
	diag->usage = false;
}

void diag_save(const struct diag *diag, struct saved_error *saved)
{
	saved->cause = diag->cause;
	memcpy(saved->message, diag->error, sizeof(saved->message));
}

const struct saved_error *diag_save_to_arena(const struct diag *diag, struct arena *arena)
{
	struct saved_error *saved = arena_alloc(arena, sizeof(*saved));

	if (saved)
		diag_save(diag, saved);
	return saved;
}

int diag_restore(struct diag *diag, int err, const struct saved_error *saved)
{
	if (!saved)
		return diag_no_memory(diag);
	diag->cause = saved->cause;
	diag->usage = false;
	memcpy(diag->error, saved->message, strlen(saved->message) + 1);
	return diag_result(err);
}

void diag_report_cause(struct diag *diag, enum diag_severity severity,
		       const struct error_cause *cause, const char *format, ...)
{
	/* A copy, because the handler may replace the current error. */
	const struct error_cause copy = cause ? *cause : (struct error_cause){};

	FORMAT_MESSAGE(format);
	if (severity == DIAG_INCOMPLETE)
		diag->missing++;
	if (diag->handler)
		diag->handler(severity, &copy, message, diag->handler_data);
}

void diag_report_missing(struct diag *diag, enum error_kind kind, const char *device,
			 const char *format, ...)
{
	struct error_cause cause;

	FORMAT_MESSAGE(format);
	error_cause_set(&cause, kind, device);
	diag_report_cause(diag, DIAG_INCOMPLETE, &cause, "%s%s%s", device ?: "", device ? ": " : "",
			  message);
}

void diag_trace_now(const struct diag *diag, enum trace_part part, const char *format, ...)
{
	FORMAT_MESSAGE(format);
	diag->trace(part, message);
}

void diag_enter(struct diag_scope *scope, struct diag *diag, diag_handler_fn *handler,
		void *handler_data)
{
	scope->diag = diag;
	scope->outer = *diag;
	diag->missing = 0;
	diag->handler = handler;
	diag->handler_data = handler_data;
}

bool diag_leave(struct diag_scope *scope)
{
	struct diag *diag = scope->diag;
	bool missing = diag->missing;

	diag->missing = scope->outer.missing;
	diag->handler = scope->outer.handler;
	diag->handler_data = scope->outer.handler_data;
	return missing;
}

void diag_discard(struct diag_scope *scope)
{
	*scope->diag = scope->outer;
}
