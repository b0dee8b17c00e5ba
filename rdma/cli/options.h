/* SPDX-License-Identifier: MIT */
/* The option parser of both programs. Options may stand anywhere, and letters may be bundled. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/diag.h"

#define OPTIONS_MAX 32

/* What completion offers as an option's argument, besides its choices and any FILE. */
enum option_values {
	VALUES_NONE,
	VALUES_FIELDS,
	VALUES_DEVICES,
	VALUES_COLLECTORS,
	VALUES_OWNERS,
	VALUES_DRIVERS,
};

/* Tables of these end with a row that has no name. One name is one option, in any table. */
struct option_spec {
	const char *name;
	char letter;
	const char *argument; /* As help shows it, or NULL if it takes none. */
	const char *help;
	bool abbreviates;    /* May be abbreviated, because rdma has it. */
	const char *choices; /* The only arguments that it takes, separated by commas. */
	bool repeats; /* Given again, its arguments are joined with commas. Else the last counts. */
	enum option_values values;
};

struct given_option {
	const struct option_spec *option;
	const char *value; /* "" if it takes no argument. */
	unsigned int times;
	const struct given_option *earlier; /* The time before, if it was given again. */
	bool inherited; /* Given with --batch. Commands that lack it ignore it. */
};

/* Set the first four members and zero the rest. What is parsed lives in the arena. */
struct options {
	struct diag *diag;
	struct arena *arena;
	const char *help; /* What a message tells the user to see. */
	bool all_abbreviate;

	const struct option_spec *const *tables; /* Only while parsing. */
	struct given_option given[OPTIONS_MAX];
	size_t count;
};

/* Adds the options in @argv, which has no program name, and gives its other words. */
[[nodiscard]] int options_parse(struct options *options, const struct option_spec *const *tables,
				const char *const *argv, size_t argc, const char ***words,
				size_t *word_count);

/* The option at @index of @tables, which end with NULL, or NULL past the end. */
const struct option_spec *option_at(const struct option_spec *const *tables, size_t index);

/* These return NULL, or 0, if the option was not given. */
const char *option_get_value(const struct options *options, const char *name);
unsigned int option_count_uses(const struct options *options, const char *name);

/* Gives seconds with a fraction as nanoseconds, unless the option was not given. */
[[nodiscard]] int option_parse_seconds(const struct options *options, const char *name,
				       bool zero_is_none, uint64_t *nanoseconds);

#define DEADLINE_OPTION \
	{ "deadline", 0, "SECONDS", "Timeout of a read that makes no progress (10); 0 for none" }

/* Gives --deadline or its default, for session_set_io_timeout(). */
[[nodiscard]] int option_get_io_timeout(const struct options *options, uint64_t *nanoseconds);

/* clang-format off */
#define NETNS_OPTIONS \
	{ "netns", 0, "NAME|PID", "Read that network namespace; needs CAP_SYS_ADMIN" }, \
	{ "all-netns", 0, nullptr, "Read every network namespace; needs CAP_SYS_ADMIN" }
/* clang-format on */

struct session;

/* Points the session at what those two options name, or else at the default. */
[[nodiscard]] int option_choose_netns(const struct options *options, struct session *session);

/* The argument of each use of the option, in order, in the arena. NULL means no memory. */
const char **option_get_values(const struct options *options, const char *name);

constexpr size_t HELP_WIDTH = 80;

/* Appends an option's lines of help. */
void option_format_help(struct buf *out, const struct option_spec *option);

/* Ends the line that began at @line_start with @text, wrapped in the column of all help. */
void help_explain(struct buf *out, size_t line_start, const char *text);

#endif
