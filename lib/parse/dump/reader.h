/* SPDX-License-Identifier: MIT */
/* What the parts of the paste reader share. */
#ifndef PARSE_DUMP_READER_H
#define PARSE_DUMP_READER_H

#include "parse/dump/paste.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define PASTE_LABELS_MAX 24
#define PASTE_ADVICE \
	"run 'rdmatool -r res show ...' or 'rdma -jr res show ...' and pass on all of its output"

struct known_label {
	const char *name;
	enum type type;
	bool marks_heading; /* A line with this label is the heading of a dump. */
};

/* The fields printed with a dump, such as its device and its QP number. */
struct dump_labels {
	struct map_item entries[PASTE_LABELS_MAX];
	uint32_t count;
};

/* The hex dump that is being read. It is open while it has bytes. */
struct hex_dump {
	struct buf bytes;
	unsigned long line;
	struct dump_labels labels;
	size_t offset_digits; /* 0 for plain hex. */
	unsigned int offset_base;
	size_t group_digits;
	size_t last_line_length;
	bool repeating;	   /* After a "*". */
	bool order_proved; /* The byte order within a group is known. */
};

struct paste_reader {
	struct paste *paste;
	const char *name;
	struct diag *diag;
	char *at, *end; /* In the cleaned text, which ends with a newline and a NUL. */
	unsigned long line;
	size_t total; /* Bytes in the dumps so far. */

	struct hex_dump hex;
	struct dump_labels heading; /* The previous line's, for a hex dump that starts here. */
	bool after_ellipsis;
	bool in_segments;		     /* The text is that of mstflint's resourcedump. */
	unsigned long bare_count, bare_line; /* Objects that came without bytes, and the first. */
};

/*
 * Gives the text with LF line ends and spaces for blanks, and without what terminals and mail
 * add. Returns 1 if the input is binary.
 */
[[nodiscard]] int paste_clean(struct buf *text, const void *bytes, size_t length);

/* These give the negative errno to return. */
[[nodiscard]] int paste_fail(struct paste_reader *reader, const char *format, ...) PRINTF(2, 3);
[[nodiscard]] int paste_fail_cut(struct paste_reader *reader);
[[nodiscard]] int paste_fail_long(struct paste_reader *reader);
void paste_warn(struct paste_reader *reader, unsigned long line, const char *message);

/* Whether @text starts with a mark that something was left out. */
bool paste_is_ellipsis(const char *text);

/* @name has @length bytes. Returns NULL if it is not a known label. */
const struct known_label *paste_find_label(const char *name, size_t length);

/* Ignores a label whose name is unknown or repeated, or whose text is not of its type. */
void paste_add_label(struct paste_reader *reader, struct dump_labels *labels, const char *name,
		     const char *text);
[[nodiscard]] int paste_add_dump(struct paste_reader *reader, unsigned long line,
				 const struct buf *bytes, const struct dump_labels *labels);
void paste_count_bare(struct paste_reader *reader, unsigned long line);

/* 1 if the line was part of a hex dump, 0 if it is something else, or an error. */
[[nodiscard]] int paste_parse_hex_line(struct paste_reader *reader, const char *line);
[[nodiscard]] int paste_hex_close(struct paste_reader *reader);

/* Appends the bytes of an unbroken run of hex digits. */
[[nodiscard]] int paste_parse_hex_string(struct paste_reader *reader, struct buf *bytes,
					 const char *digits);

/* Where JSON starts in the line at @line, or NULL. */
char *paste_json_start(char *line);

/* Reads the JSON at reader->at, and moves past it. */
[[nodiscard]] int paste_parse_json(struct paste_reader *reader);

#endif
