/* SPDX-License-Identifier: MIT */
/* Copies a capture with nothing in it that identifies its host. See rdmatool-capture(8). */
#ifndef REDACT_REDACT_H
#define REDACT_REDACT_H

#include "host/host.h"
#include "redact/pseudonyms.h"

/*
 * Writes what may stay of the capture that @original replays or records to @fd, an empty file that
 * is called @name in messages. Warns about facts that have no redaction rule.
 */
[[nodiscard]] int redact_capture(struct host *original, struct pseudonym_map *map, int fd,
				 const char *name);

#endif
