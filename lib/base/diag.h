/* SPDX-License-Identifier: MIT */
/*
 * Error reporting without printing. A function that fails returns a negative errno and leaves a
 * message and a typed cause here. A problem that does not stop it is reported as a diagnostic.
 * Names in a message are not escaped, so the code that prints the message must escape it.
 */
#ifndef BASE_DIAG_H
#define BASE_DIAG_H

#include <errno.h>

#include "base/diag_cause.h"
#include "base/exhaustion.h"
#include "base/util.h"

#define DIAG_LENGTH 1024

enum diag_severity {
	DIAG_WARNING,	 /* The output is still complete. */
	DIAG_INCOMPLETE, /* The output lacks what the message names. */
};

typedef void diag_handler_fn(enum diag_severity severity, const struct error_cause *cause,
			     const char *message, void *data);

enum trace_part {
	TRACE_FACTS = 1 << 0,	 /* Each fact that is read, with its time. */
	TRACE_REQUESTS = 1 << 1, /* Each netlink request that is sent. */
	TRACE_PROOF = 1 << 2,	 /* The passes that prove a listing complete. */
};

typedef void trace_fn(enum trace_part part, const char *message);

struct diag {
	char error[DIAG_LENGTH];
	struct error_cause cause; /* The cause of @error. */
	bool usage;		  /* The error is in the request, not in the host. */
	unsigned long missing;	  /* The number of DIAG_INCOMPLETE diagnostics. */
	diag_handler_fn *handler; /* Optional. */
	void *handler_data;
	unsigned int traced; /* The parts that are passed to @trace. */
	trace_fn *trace;
};

/* Sets a new error of the kind ERROR_OTHER. */
void diag_set(struct diag *diag, bool usage, const char *format, ...) PRINTF(3, 4);

/* Replaces the message and preserves the cause. The arguments may include diag->error. */
void diag_add_context(struct diag *diag, const char *format, ...) PRINTF(2, 3);

static inline int diag_result(int err)
{
	return err < 0 ? err : -EIO;
}

/* These give the negative errno to return. @err is evaluated last, so it must not read errno. */
#define diag_fail(diag, err, ...) (diag_set(diag, false, __VA_ARGS__), diag_result(err))
#define diag_usage(diag, ...) (diag_set(diag, true, __VA_ARGS__), -EINVAL)
#define diag_no_memory(diag) diag_fail(diag, exhaustion_record(-ENOMEM), "out of memory")
#define diag_wrap(diag, err, ...) (diag_add_context(diag, __VA_ARGS__), diag_result(err))
#define diag_fail_as(diag, err, kind, ...) \
	(error_cause_set(&(diag)->cause, kind, nullptr), diag_wrap(diag, err, __VA_ARGS__))

/* An error that is stored in order to be returned or reported later. */
struct saved_error {
	struct error_cause cause;
	char message[DIAG_LENGTH];
};

struct arena;

void diag_save(const struct diag *diag, struct saved_error *saved);
const struct saved_error *diag_save_to_arena(const struct diag *diag, struct arena *arena);

/* Makes @saved the current error and returns @err. A null @saved means out of memory. */
int diag_restore(struct diag *diag, int err, const struct saved_error *saved);

/* Passes a diagnostic to the handler. A null @cause has the kind ERROR_OTHER. */
void diag_report_cause(struct diag *diag, enum diag_severity severity,
		       const struct error_cause *cause, const char *format, ...) PRINTF(4, 5);
#define diag_report(diag, severity, ...) diag_report_cause(diag, severity, nullptr, __VA_ARGS__)

/* Reports a diagnostic with the cause of the current error. */
#define diag_report_error(diag, severity, ...) \
	diag_report_cause(diag, severity, &(diag)->cause, __VA_ARGS__)

/* Reports a DIAG_INCOMPLETE of @kind. The message starts with "DEVICE: " unless @device is null. */
void diag_report_missing(struct diag *diag, enum error_kind kind, const char *device,
			 const char *format, ...) PRINTF(4, 5);

/* Unless the part is traced, this costs one test and its arguments are not evaluated. */
#define diag_trace(diag, part, ...) \
	((diag)->traced & (part) ? diag_trace_now(diag, part, __VA_ARGS__) : (void)0)
void diag_trace_now(const struct diag *diag, enum trace_part part, const char *format, ...)
	PRINTF(3, 4);

/*
 * Within a scope, diagnostics go to the scope's handler, or nowhere if that is null, and do not
 * count outside. To forward one, call diag_report_cause() with @outer. Scopes nest.
 */
struct diag_scope {
	struct diag *diag;
	struct diag outer;
};

void diag_enter(struct diag_scope *scope, struct diag *diag, diag_handler_fn *handler,
		void *handler_data);

/* Preserves the current error. Returns whether the scope had a DIAG_INCOMPLETE. */
bool diag_leave(struct diag_scope *scope);

/* Leaves the scope and restores the error from before it. */
void diag_discard(struct diag_scope *scope);

#endif
