/* SPDX-License-Identifier: MIT */
/* Turns the lines of a log into records. Any bytes are safe. */
#ifndef PARSE_LOG_READ_H
#define PARSE_LOG_READ_H

#include "base/cleanup.h"
#include "parse/log/record.h"

/* Records of several lines may come out of order. @record is borrowed. Returns 0 to continue. */
typedef int log_record_fn(const struct log_record *record, void *data);

/* Returns nullptr without memory. */
struct log_reader *log_reader_new(log_record_fn *visit, void *data);
void log_reader_free(struct log_reader *reader);
DEFINE_POINTER_CLEANUP(struct log_reader *, log_reader_free)

/* Parses one line, which it overwrites. A NUL follows its @length bytes. */
[[nodiscard]] int log_reader_add_line(struct log_reader *reader, char *text, size_t length,
				      uint64_t line);

/* Reports the records that wait for another line. Call it at the end of each file. */
[[nodiscard]] int log_reader_flush(struct log_reader *reader);

#endif
