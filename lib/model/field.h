/* SPDX-License-Identifier: MIT */
/* The description of one field, which is one row of an object's table. */
#ifndef MODEL_FIELD_H
#define MODEL_FIELD_H

#include "model/value.h"

struct field;
struct row;

/*
 * Computes a field when a filter or an output first needs it. @value already has the field's type,
 * style and names, and needs only its content, which may borrow from the row and its arena. Returns
 * false if the field is absent.
 */
typedef bool get_fn(struct row *row, const struct field *field, struct value *value);

/* When a field is shown without being requested. */
enum level {
	LEVEL_ALWAYS,
	LEVEL_DETAIL, /* With -d. */
	LEVEL_DRIVER, /* With -dd. */
	LEVEL_EXTRA,  /* Never. */
};

/* Which columns a table drops when the terminal is too narrow. Among equals, the last goes
 * first. */
enum priority {
	PRIORITY_LOW = -1,
	PRIORITY_NORMAL,
	PRIORITY_HIGH,
};

enum field_flag {
	FIELD_JSON_ALWAYS = 1 << 0,  /* JSON has it whatever the level. */
	FIELD_JSON_NEVER = 1 << 1,   /* JSON has it only if the user names it. */
	FIELD_SPREAD = 1 << 2,	     /* A map whose entries are shown as fields of the row. */
	FIELD_TRIM = 1 << 3,	     /* A list of ranges that shows only what its filter matches. */
	FIELD_ALARM = 1 << 4,	     /* A number or a bool that is bad unless it is zero. */
	FIELD_WRAP = 1 << 5,	     /* In text, .between is used only after 80 columns. */
	FIELD_REPEATED = 1 << 6,     /* A repeated listing shows it whatever the level. */
	FIELD_SCOPE = 1 << 7,	     /* A row in which it is absent passes every filter on it. */
	FIELD_NEW_LINE = 1 << 8,     /* In text, it or the next field shown starts a line. */
	FIELD_COMMAND = 1 << 9,	     /* Text to paste into a shell, so it is never cut short. */
	FIELD_NAMED = 1 << 10,	     /* Set by the query: an option such as --fields names it. */
	FIELD_IN_MAP = 1 << 11,	     /* A spread map shows it, except in a table or CSV. */
	FIELD_BELOW_ROW = 1 << 12,   /* A table too narrow for it prints it below its row. */
	FIELD_ON_TERMINAL = 1 << 13, /* A table on a terminal has it whatever the level. */
};

struct field {
	const char *name;
	const char *help;
	enum type type;

	/* Where the value comes from. Without .get, the object supplies it with row_put(). */
	get_fn *get;
	size_t at;	  /* For .get: an attribute, an offset or a position. */
	const char *path; /* For .get: a file or a key. */

	enum type item; /* Of the items of a list or a map. */
	enum style style;
	const struct name *names;
	const char *unit;
	enum level level;
	enum priority priority;
	unsigned int flags;

	/*
	 * Text is "NAME VALUE " unless these replace what stands before the value, between its
	 * items and after it. A newline in them becomes a backslash with -o.
	 */
	const char *before, *between, *after;

	const char *json;  /* The fields that replace it in JSON, separated by commas. */
	const char *keys;  /* The prefix of a map's entries when they are named as fields. */
	const char *alias; /* Another name for its filter. */
	const char *also;  /* Another field that may satisfy its filter. */
	uint64_t mask;	   /* If set, the filter of a number compares only these bits. */
};

/* For tables, which end with a row that has no name. */
#define NUMBER TYPE_NUMBER
#define SIGNED TYPE_SIGNED
#define REAL TYPE_REAL
#define BOOL TYPE_BOOL
#define GUID TYPE_GUID
#define TEXT TYPE_TEXT
#define ADDRESS TYPE_ADDRESS
#define SIZE TYPE_NUMBER, .style = STYLE_SIZE, .unit = "bytes"
#define ENUM(table) TYPE_ENUM, .names = (table)
#define FLAGS(table) TYPE_FLAGS, .names = (table)
#define LIST_OF(of) TYPE_LIST, .item = of
#define MAP_OF(of) TYPE_MAP, .item = of
#define DETAIL .level = LEVEL_DETAIL
#define EXTRA .level = LEVEL_EXTRA
#define HIGH_PRIORITY .priority = PRIORITY_HIGH
#define LOW_PRIORITY .priority = PRIORITY_LOW

#endif
