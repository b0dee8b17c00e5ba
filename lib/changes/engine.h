/* SPDX-License-Identifier: MIT */
/* A change is a netlink command and a table of parameters. A call adds the arguments. */
#ifndef CHANGES_ENGINE_H
#define CHANGES_ENGINE_H

#include "changes/change.h"
#include "model/value.h"
#include "source/nldev/devices.h"
#include "source/nldev/request.h"

#define PARAMETERS_MAX 4

/* The longest names that the kernel accepts. It truncates longer ones silently. */
#define DEVICE_NAME_MAX 63
#define SHORT_NAME_MAX 15

struct change_call;

struct change_argument {
	const struct change_parameter *parameter; /* NULL if it was not given. */
	const char *text;			  /* Its first word. */
	uint64_t number;
};

/* Validates argument->text without side effects. It may consume words with change_next_word(). */
typedef int parse_fn(struct change_call *call, struct change_argument *argument);

/* Adds the argument to the request. */
typedef int put_fn(struct change_call *call, const struct change_argument *argument);

enum presence : uint8_t {
	REQUIRED,
	OPTIONAL,
	ALTERNATIVE, /* Exactly one of these is given. */
	COMBINABLE,  /* An alternative too, but any number of these count as one. */
};

struct change_parameter {
	const char *keyword; /* It may be abbreviated. "" means a leading value without one. */
	const char *value;   /* As messages show it, or NULL if the keyword stands alone. */
	parse_fn *parse;
	put_fn *put; /* Optional. */
	enum nldev_attribute attribute;
	const struct name *names;
	size_t max_length;
	enum presence presence;
};

struct change {
	const char *action; /* As in "cannot ACTION DEV". */
	enum nldev_command command;
	struct change_parameter parameters[PARAMETERS_MAX + 1];

	/* Optional. Completes the request and calls change_send(). */
	int (*send)(struct change_call *call);

	/* Optional. The real cause behind the kernel's @err, or NULL if it knows none. */
	const char *(*explain)(struct change_call *call, int err);
};

struct change_call {
	struct host *host;
	struct diag *diag;
	struct arena arena;
	const struct change *change;
	const char *name;
	const char *const *words, *const *end;		  /* The unparsed words. */
	struct change_argument arguments[PARAMETERS_MAX]; /* In the order of the parameters. */

	/* The target, set by parse_device(), parse_link() or parse_links(). */
	const char *device_name;
	const struct device *device;
	bool needs_port, has_port, every_port;
	uint32_t port;

	union request request;
};

/* NULL if it was not given. */
const struct change_argument *change_get_argument(const struct change_call *call,
						  const char *keyword);

/* The next word, or NULL. */
const char *change_next_word(struct change_call *call);

/* Consumes the next word if it is @keyword or a prefix of it. */
bool change_accept_keyword(struct change_call *call, const char *keyword);

/* Sends call->request, and explains a refusal. */
[[nodiscard]] int change_send(struct change_call *call);

bool change_is_privileged(struct change_call *call);

/* For .explain. */
#define CAUSE(call, ...) arena_printf(&(call)->arena, __VA_ARGS__)

/* These parse @text, the value after the word @after. A null @text is reported as missing. */
[[nodiscard]] int change_parse_number(struct change_call *call, const char *after, const char *text,
				      uint64_t *number);
[[nodiscard]] int change_parse_choice(struct change_call *call, const char *after,
				      const struct name *names, const char *text, uint64_t *value);

/* Fails unless @name is valid for a device, both in the kernel and in sysfs. */
[[nodiscard]] int check_device_name(struct change_call *call, const char *name, size_t max_length);

extern const struct name on_off[];

parse_fn parse_device, parse_link, parse_links, parse_new_name, parse_word, parse_number,
	parse_choice;
put_fn put_string, put_u8, put_u32;

/* For tables. */
#define A_DEVICE "DEV", parse_device
#define A_LINK "DEV/PORT", parse_link
#define A_LINK_OR_ALL "DEV/PORT", parse_links /* DEV alone means each of its ports. */
#define A_NEW_NAME(bytes) "NAME", parse_new_name, put_string, NLDEV_DEV_NAME, .max_length = (bytes)
#define A_WORD(shown, name) \
	shown, parse_word, put_string, NLDEV_##name, .max_length = SHORT_NAME_MAX
#define A_NUMBER(shown, name) shown, parse_number, put_u32, NLDEV_##name
#define A_CHOICE(shown, table, name) shown, parse_choice, put_u8, NLDEV_##name, .names = (table)
#define A_SWITCH(name) A_CHOICE("on|off", on_off, name)

#endif
