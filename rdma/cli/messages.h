/* SPDX-License-Identifier: MIT */
/* What both programs write to standard error, and their exit statuses. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include "listing/query/session.h"

enum status {
	STATUS_DONE,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_INCOMPLETE,
	STATUS_FAULT, /* doctor found a fault. */
};

/* What messages start with. */
extern const char *program_name;

/* Writes one escaped line, after the program's name. */
void log_message(const char *format, ...) PRINTF(1, 2);
diag_handler_fn log_diagnostic;

/* Writes the current error, and returns the exit status that goes with it. */
enum status log_error(const struct diag *diag);

/* Starts later messages with this line of a batch file, until it is called with NULL. */
void log_set_location(const char *file, unsigned long line);

/* Like session_open(), and traces the parts that RDMATOOL_DEBUG names. */
[[nodiscard]] int session_open_traced(struct session *session, diag_handler_fn *handler,
				      void *handler_data);

#endif
