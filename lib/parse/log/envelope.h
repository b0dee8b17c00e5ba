/* SPDX-License-Identifier: MIT */
/* The JSON in which Docker, Loki and journald wrap the lines of a log. */
#ifndef PARSE_LOG_ENVELOPE_H
#define PARSE_LOG_ENVELOPE_H

#include "parse/log/message.h"

/* @envelope has the time, the host and the pid that the JSON gives. @text may be overwritten. */
typedef int envelope_fn(char *text, size_t length, const struct log_message *envelope, void *data);

/* Calls @visit for each text in @line, or with @line itself if that is no such JSON. */
[[nodiscard]] int envelope_unwrap(char *line, size_t length, const struct log_message *outer,
				  envelope_fn *visit, void *data);

#endif
