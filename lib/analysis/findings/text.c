// SPDX-License-Identifier: MIT
#include "analysis/findings/text.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/shell.h"
#include "model/filter.h"

static constexpr char PEER_PREFIX[] = "peer-";

struct expansion {
	struct buf *out;
	const struct finding *finding;
	enum action_kind kind; /* ACTION_NONE for a sentence. */
	bool in_comment;
	bool lacks_value; /* Within the innermost brackets. */
};

static bool is_name(const char *name, size_t length, const char *expected)
{
	return !strncmp(name, expected, length) && !expected[length];
}

static struct value find_value(const struct finding *finding, const char *name, size_t length)
{
	const struct suspect *suspect = &finding->suspect;

	for (uint32_t i = 0; i < finding->evidence.length; i++)
		if (is_name(name, length, finding->evidence.entries[i].key))
			return finding->evidence.entries[i].value;
	if (!strncmp(name, PEER_PREFIX, strlen(PEER_PREFIX))) {
		suspect = &finding->peer;
		name += strlen(PEER_PREFIX);
		length -= strlen(PEER_PREFIX);
	}
	if (suspect->pid && is_name(name, length, "pid"))
		return value_from_number(suspect->pid);
	if (suspect->host && is_name(name, length, "host"))
		return value_from_text(suspect->host->name);
	if (suspect->port && is_name(name, length, "link"))
		return value_from_text(suspect->port->link);
	if (suspect->device && (is_name(name, length, "link") || is_name(name, length, "dev")))
		return value_from_text(suspect->device->identity.name);
	return (struct value){};
}

/* In a command of rdmatool, the suspect is a filter value, in which some characters are special. */
static void add_shell_word(struct expansion *expansion, const struct value *value)
{
	const struct suspect *suspect = &expansion->finding->suspect;
	bool is_filter =
		expansion->kind == ACTION_SHOW && suspect->device && type_is_text(value->type);
	CLEANUP(buf_free) struct buf word = {};

	if (is_filter && value->text == suspect->device->identity.name)
		filter_escape_link(&word, value->text, PORT_ANY);
	else if (is_filter && suspect->port && value->text == suspect->port->link)
		filter_escape_link(&word, suspect->device->identity.name, suspect->port->number);
	else
		value_format(&word, value);
	/* A newline would end a comment. */
	for (size_t i = 0; expansion->in_comment && i < word.length; i++)
		if (iscntrl((unsigned char)word.data[i]))
			word.data[i] = '?';
	if (expansion->in_comment)
		buf_add_string(expansion->out, buf_get_string(&word));
	else
		shell_add_word(expansion->out, buf_get_string(&word));
	expansion->out->failed |= word.failed;
}

static void add_shell_words(struct expansion *expansion, const struct value *list)
{
	for (uint32_t i = 0; i < list->length; i++) {
		buf_add_string(expansion->out, i ? " " : "");
		add_shell_word(expansion, &list->items[i]);
	}
}

static const char *expand_until(struct expansion *expansion, const char *at, const char *ends);

/* @at is at the character before the first alternative. Returns the closing brace. */
static const char *expand_choice(struct expansion *expansion, const char *at, uint64_t choice)
{
	for (uint64_t index = 0; *at && *at != '}'; index++) {
		struct expansion before = *expansion;
		size_t length = expansion->out->length;

		at = expand_until(expansion, at + 1, "|}");
		if (index != choice) {
			*expansion = before;
			expansion->out->length = length;
		}
	}
	return at;
}

/* @name is after the opening brace. Returns the closing brace. */
static const char *expand_value(struct expansion *expansion, const char *name)
{
	size_t length = strcspn(name, ":#?}");
	struct value value = find_value(expansion->finding, name, length);
	const char *at = name + length;

	expansion->lacks_value |= !value.type;
	if (*at == ':' || *at == '#')
		return expand_choice(expansion, at, *at == '#' ? value.number != 1 : value.number);
	if (*at == '?') {
		expansion->lacks_value |= value.type == TYPE_BOOL && !value.number;
		return at + 1;
	}
	if (!value.type)
		buf_add_string(expansion->out, "unknown");
	else if (expansion->kind != ACTION_NONE && value.type == TYPE_LIST)
		add_shell_words(expansion, &value);
	else if (expansion->kind != ACTION_NONE)
		add_shell_word(expansion, &value);
	else
		value_format(expansion->out, &value);
	return at;
}

/* @at is after the opening bracket. Returns the closing bracket. */
static const char *expand_optional(struct expansion *expansion, const char *at)
{
	struct expansion inner = *expansion;
	size_t length = expansion->out->length;

	inner.lacks_value = false;
	at = expand_until(&inner, at, "]");
	if (inner.lacks_value)
		expansion->out->length = length;
	else
		expansion->in_comment = inner.in_comment;
	return at;
}

static bool is_between_words(const struct buf *text)
{
	return !text->length || text->data[text->length - 1] == ' ';
}

static const char *expand_until(struct expansion *expansion, const char *at, const char *ends)
{
	for (size_t length; !strchr(ends, *at); at += *at != '\0') {
		if (*at == '{') {
			at = expand_value(expansion, at + 1);
		} else if (*at == '[') {
			at = expand_optional(expansion, at + 1);
		} else if ((length = strcspn(at, "{|}[]#\\"))) {
			buf_add(expansion->out, at, length);
			at += length - 1;
		} else {
			at += *at == '\\';
			expansion->in_comment |= *at == '#' && is_between_words(expansion->out);
			buf_add_char(expansion->out, *at);
		}
	}
	return at;
}

/* On the host, a command for another namespace would meet the wrong interface, or no device. */
void finding_format_template(struct buf *out, const struct finding *finding, const char *template,
			     enum action_kind kind)
{
	const struct topology_device *device = finding->suspect.device;
	bool in_netns = device && device->netns_path && !finding->suspect.pid;
	struct expansion expansion = { out, finding, kind };
	CLEANUP(buf_free) struct buf command = {};

	switch (kind) {
	case ACTION_MANUAL:
		buf_add_string(out, "# ");
		expansion.in_comment = true;
		break;
	case ACTION_SHOW:
		buf_add_string(out, in_netns ? "rdmatool --netns " : "rdmatool");
		if (in_netns)
			shell_add_word(out, device->netns_name);
		buf_add_char(out, ' ');
		break;
	case ACTION_RUN:
		expansion.out = in_netns ? &command : out;
		break;
	case ACTION_NONE:
	case ACTION_SHELL:
		break;
	}
	expand_until(&expansion, template, "");
	if (!in_netns || kind != ACTION_RUN)
		return;
	buf_add_string(out, "nsenter --net=");
	shell_add_word(out, device->netns_path);
	buf_add_string(out, " sh -c ");
	shell_add_word(out, buf_get_string(&command));
	out->failed |= command.failed;
}

void finding_format_summary(struct buf *out, const struct finding *finding)
{
	finding_format_template(out, finding, finding_types[finding->code].summary, ACTION_NONE);
}

void finding_format_action(struct buf *out, const struct finding *finding)
{
	const struct finding_type *type = &finding_types[finding->code];

	if (type->action)
		finding_format_template(out, finding, type->action, type->action_kind);
}
