/* SPDX-License-Identifier: MIT */
/* Printing cells. A format depends on the type of a value, never on its object. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include "base/diag.h"
#include "listing/query/query.h"

struct output;
struct report_layout;

struct format {
	const char *name;
	bool json, flat;		   /* As in struct shape. */
	void (*begin)(struct output *out); /* Optional. */
	void (*row)(struct output *out, const struct value *cells);
	void (*end)(struct output *out); /* Optional. May be called without a .begin. */
};

extern const struct format text_format, table_format, json_format, jsonl_format, csv_format;

/* Ends with NULL. */
extern const struct format *const formats[];

struct output {
	const struct format *format;
	struct diag *diag;
	int fd;
	bool pretty, oneline, no_header, color;
	bool terminal; /* A person is reading. */
	bool eager;    /* Each row is written at once. */

	struct columns columns; /* Copied, so they outlast the query's run. */
	uint64_t rows;
	struct buf buf; /* What has not been written yet. */
	struct buf scratch;
	struct buf header;  /* The previous listing's, for a format that does not repeat it. */
	struct arena arena; /* Lasts until output_end(). */
	void *state;	    /* The format's own. */
	const struct report_layout *layout; /* For report_format. */
	int error;
};

/* For query_run(). */
struct receiver output_get_receiver(struct output *out);

/* Writes what is buffered. */
[[nodiscard]] int output_flush(struct output *out);

/* Writes what is buffered if there is much of it, or if rows must appear at once. */
[[nodiscard]] int output_drain(struct output *out);

/* Closes the listing and writes it. The output can then be reused. */
[[nodiscard]] int output_end(struct output *out);
void output_free(struct output *out);

/* Appends a value for a person: escaped, and a kernel user's name in brackets. */
void output_add_value(struct output *out, struct buf *to, const struct value *value);

/* Whether the value is a bad state or, with @alarm, any number but zero. */
bool output_is_bad(const struct value *value, bool alarm);

#define COLUMN_GAP 2
#define COLOR_BAD "\033[1;31m"
#define COLOR_HEADER "\033[1m"
#define COLOR_OFF "\033[0m"

/* Appends a size in short form, such as 1.5K for 1536. */
void output_add_size(struct buf *to, uint64_t bytes);

/*
 * Appends a JSON string, which is valid UTF-8 whatever @text holds. A byte of broken UTF-8 becomes
 * \xNN. So does the backslash of a text that already has that form, so that names stay distinct.
 */
void json_add_string(struct buf *out, const char *text, size_t length);

/* The columns that a terminal gives to escaped UTF-8 text, whatever the user's locale. */
size_t text_get_width(const char *text, size_t length);

/* How many bytes of such text fit in @width columns. */
size_t text_fit_width(const char *text, size_t length, size_t width);

/* The columns of the terminal, as it is now. SIZE_MAX if there is none, or its size is unknown. */
size_t output_get_width(const struct output *out);

/*
 * Ends the current line with escaped @text, which is broken at spaces to fit the terminal. The line
 * holds @column columns so far, and each further one starts with @indent.
 */
void output_add_wrapped(struct output *out, size_t column, const char *indent, const char *text);

/* As output_add_wrapped(), for lines of @width columns. */
void text_add_wrapped(struct buf *out, size_t width, size_t column, const char *indent,
		      const char *text);

#endif
