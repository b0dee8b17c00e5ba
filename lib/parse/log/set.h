/* SPDX-License-Identifier: MIT */
/* The records of several logs, each once, in the order in which they should be examined. */
#ifndef PARSE_LOG_SET_H
#define PARSE_LOG_SET_H

#include "base/diag.h"
#include "base/input.h"
#include "base/lines.h"
#include "base/map.h"
#include "parse/log/record.h"

/* A set that reaches the maximum keeps only the entries that sort first. */
constexpr size_t LOG_ENTRIES_MAX = 18000;
constexpr size_t LOG_ENTRIES_KEPT = 10000;

/* A record and its repeats in one file. The record's time and line are those of the first. */
struct log_entry {
	struct log_record record;
	const char *file;
	uint64_t count;
	uint64_t last_time; /* Of the last repeat, or 0. */
	bool consequence;   /* It follows from another error, or is superseded. */
	bool superseded;    /* Another entry reports the same failure with more detail. */

	uint64_t sort_time; /* The record's time, or else that of a neighbour in its file, or 0. */
	size_t file_index;
};

/* Set @diag and zero the rest. */
struct log_set {
	struct diag *diag;

	/* Optional. Gets each line, before it is parsed. Returns 0 to continue. */
	int (*visit_line)(const char *text, const char *file, uint64_t line, void *data);
	void *data;

	struct buf entries; /* Of struct log_entry. */
	size_t file_count;
	uint64_t omitted_count;
	bool has_error;
	const char *hint; /* How to make the program that wrote the logs report its errors. */

	struct map indexes; /* Of size_t, by the values of an entry. Its arena has their texts. */
	struct arena file_names;
	struct buf key;
	const char *file;     /* The one that is being read, */
	uint64_t recent_time; /* and the time of its latest record that has one. */
	struct log_reader *reader;
};

#define LOG_ENTRIES(set) BUF_ITEMS(&(set)->entries, struct log_entry)
#define LOG_ENTRY_COUNT(set) BUF_COUNT(&(set)->entries, struct log_entry)

/* Adds the records in the rest of @lines, whose limit it sets. @name is copied. */
[[nodiscard]] int log_set_read(struct log_set *set, struct lines *lines, const char *name);

/* As log_set_read(), for input_walk.visit. @set is a struct log_set. */
[[nodiscard]] int log_set_read_file(struct input_file *file, void *set);

/*
 * Call it once, after the last file. It marks the consequences, and sorts: errors, then their
 * consequences, then the entries that are no errors; within each by time, file and line. A GID
 * change that an error follows becomes an error. Dropped entries give DIAG_INCOMPLETE.
 */
[[nodiscard]] int log_set_finish(struct log_set *set);

/* The first error of a finished set, or nullptr. */
const struct log_entry *log_set_get_first_error(const struct log_set *set);

void log_set_free(struct log_set *set);

#endif
