/* SPDX-License-Identifier: MIT */
/* The command line: tables of commands and options, and one parsed invocation. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "cli/messages.h"
#include "cli/options.h"
#include "output/output.h"

extern const struct option_spec global_options[], listing_options[];

struct invocation;

/* Returns 0, an enum status, or a negative errno with the diag set. */
typedef int command_fn(struct invocation *invocation);

enum command_flag {
	COMMAND_LISTING = 1 << 0,  /* Accepts the listing options, as all with an .object do. */
	COMMAND_HIDDEN = 1 << 1,   /* Help leaves it out. */
	COMMAND_ONE_HOST = 1 << 2, /* Rejects a directory or a second --from. */
};

/* The sections of help, in their order. */
enum command_group : uint8_t {
	GROUP_INVENTORY,
	GROUP_FITNESS,
	GROUP_FAILURE,
	GROUP_RAILS,
	GROUP_FABRIC,
	GROUP_MONITORING,
	GROUP_CHANGES,
	GROUP_REFERENCE,
	GROUP_COUNT
};

/* A shared option that makes no sense for a command. Tables end with a row that has no option. */
struct refusal {
	const char *option;
	const char *reason; /* Follows "--OPTION does not apply to 'COMMAND', ". */
};

struct command {
	const char *words;     /* A "show" among them may be left out. */
	const char *arguments; /* As help shows them. */
	const char *help;      /* The object's, if NULL. */
	unsigned int flags;
	enum command_group group;
	const struct object *object; /* What it lists. */
	const struct object *raw;    /* What it lists with -r. */
	/* The options of this command alone. Each sets the object's parameter of the same name. */
	const struct option_spec *options;
	const struct refusal *refusals;
	const char *lone_word; /* The field that a word without a name filters; else the device. */
	command_fn *run;       /* NULL means run_listing(). */
	const void *data;      /* For .run. */
};

/* Help shows those of a group in this order. Ends with a row that has no words. */
extern const struct command commands[];
#define COMMANDS_MAX 128

struct invocation {
	struct session *session;
	const struct invocation *batch; /* The --batch that this is a line of, or NULL. */
	struct diag *diag;
	struct arena arena;
	struct options options;
	const char **words; /* All but the options. Once a command is found, only its arguments. */
	size_t word_count;
	const struct command *command;
	const char *path; /* The command's words that were recognised, spelled out. */
	bool help_requested;
};

/* Adds the options and stores the words of @argv, which has no program name. */
[[nodiscard]] int invocation_parse(struct invocation *invocation, const char *const *argv,
				   size_t argc);

/* The option that @command takes at @index, or NULL past the end. @command may be NULL. */
const struct option_spec *command_option_at(const struct command *command, size_t index);

/* Why @command refuses the shared @option, or NULL if it does not. @command may be NULL. */
const char *command_get_refusal(const struct command *command, const char *option);

/* Fails for an option that the command does not take. */
[[nodiscard]] int invocation_check_options(const struct invocation *invocation);

/* Points the session at what --from, --netns and --all-netns name. */
[[nodiscard]] int invocation_choose_hosts(struct invocation *invocation);

/* Consumes the command's words. With "help" the command may stay NULL. */
[[nodiscard]] int command_find(struct invocation *invocation);

/* Adds the remaining words, [DEV[/PORT]] [FIELD VALUE]..., to @query. */
[[nodiscard]] int command_add_filters(struct invocation *invocation, struct query *query);

/* The word that follows @path in the command's words, not terminated, or NULL. */
const char *command_next_word(const struct command *command, const char *path, size_t *length);

/* A "did you mean" if @word resembles a command word that could come next, else NULL. */
const char *command_get_hint(struct invocation *invocation, const char *word);

static inline bool command_is_listing(const struct command *command)
{
	return command->object || command->flags & COMMAND_LISTING;
}

static inline const char *command_get_help(const struct command *command)
{
	return command->help ? command->help : command->object->help;
}

/* What the command that was found lists with these options, or NULL. */
static inline const struct object *command_get_object(const struct invocation *invocation)
{
	const struct command *command = invocation->command;

	return command->raw && option_count_uses(&invocation->options, "raw") ? command->raw :
										command->object;
}

/* Appends help about the commands that begin with @path, which is "" for all. */
void help_format(struct buf *out, const char *path);

/* Appends the main commands, in at most 24 lines. */
void help_format_summary(struct buf *out);

/*
 * Parses and runs one command line, prints its error if it has one, and returns its status.
 * @batch, if not NULL, gives the options that it starts with.
 */
enum status invocation_run(struct session *session, const struct invocation *batch,
			   const char *const *argv, size_t argc);

/* Sets up standard output as the options specify. Free it with output_free(). */
void invocation_init_output(const struct invocation *invocation,
			    const struct format *default_format, struct output *out);

/* Writes @text to standard output and frees it. */
[[nodiscard]] int invocation_print(const struct invocation *invocation, struct buf *text);

#endif
