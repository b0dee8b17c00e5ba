// SPDX-License-Identifier: MIT
/* The kinds of argument that several changes share. */
#include <strings.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "changes/engine.h"

const struct name on_off[] = { { 1, "on" }, { 0, "off" }, {} };

int check_device_name(struct change_call *call, const char *name, size_t max_length)
{
	size_t length = strlen(name);
	const char *reason = nullptr;

	if (length > max_length)
		return diag_usage(
			call->diag,
			"'%s' cannot name a device: it has %zu bytes, and the kernel's limit is %zu",
			name, length, max_length);
	if (!length)
		reason = "it is empty";
	else if (strchr(name, '/'))
		reason = "a '/' would break its directory in sysfs";
	else if (!strcmp(name, ".") || !strcmp(name, ".."))
		reason = "its directory in sysfs could not be reached";
	else if (utf8_count_printable(name, length) < length)
		reason = "it has control bytes or broken UTF-8";
	return reason ? diag_usage(call->diag, "'%s' cannot name a device: %s", name, reason) : 0;
}

int parse_device(struct change_call *call, struct change_argument *argument)
{
	call->device_name = argument->text;
	return 0;
}

int parse_link(struct change_call *call, struct change_argument *argument)
{
	const char *text = argument->text, *slash = strrchr(text, '/'), *colon = strrchr(text, ':');
	uint64_t port = 0;

	/* NCCL and UCX write DEV:PORT. Unless a number follows, a colon is part of the name. */
	if (!slash && colon && !number_parse(colon + 1, UINT32_MAX, &port))
		slash = colon;
	call->needs_port = true;
	call->has_port = slash && slash[1];
	if (call->has_port && number_parse(slash + 1, UINT32_MAX, &port))
		return diag_usage(call->diag,
				  "'%s' expects DEV/PORT, and '%s' is not a port number",
				  argument->parameter->keyword, slash + 1);
	call->port = (uint32_t)port;
	call->device_name = slash ? arena_copy(&call->arena, text, (size_t)(slash - text)) : text;
	return 0;
}

int parse_links(struct change_call *call, struct change_argument *argument)
{
	call->every_port = true;
	return parse_link(call, argument);
}

int parse_new_name(struct change_call *call, struct change_argument *argument)
{
	/* The kernel treats the name of a new device as a printf format. */
	if (!*argument->parameter->keyword && strchr(argument->text, '%'))
		return diag_usage(call->diag, "'%s' cannot name a new device: it has a '%%'",
				  argument->text);
	return check_device_name(call, argument->text, argument->parameter->max_length);
}

int parse_word(struct change_call *call, struct change_argument *argument)
{
	const struct change_parameter *parameter = argument->parameter;

	if (*argument->text && strlen(argument->text) <= parameter->max_length)
		return 0;
	return diag_usage(call->diag, "'%s' expects a name of 1 to %zu bytes, not '%s'",
			  parameter->keyword, parameter->max_length, argument->text);
}

int change_parse_number(struct change_call *call, const char *after, const char *text,
			uint64_t *number)
{
	if (!text)
		return diag_usage(call->diag, "'%s' needs a number after it", after);
	if (number_parse(text, UINT32_MAX, number))
		return diag_usage(call->diag, "'%s' expects a number from 0 to %u, not '%s'", after,
				  UINT32_MAX, text);
	return 0;
}

int parse_number(struct change_call *call, struct change_argument *argument)
{
	return change_parse_number(call, argument->parameter->keyword, argument->text,
				   &argument->number);
}

int change_parse_choice(struct change_call *call, const char *after, const struct name *names,
			const char *text, uint64_t *value)
{
	struct suggestion suggestion = { .typed = text ? text : "" };
	unsigned int matches = 0;
	CLEANUP(buf_free) struct buf choices = {};

	for (const struct name *name = names; name->name; name++) {
		if (text && *text && !strncasecmp(name->name, text, strlen(text))) {
			*value = name->value;
			matches++;
		}
		suggest_offer(&suggestion, name->name);
		buf_printf(&choices, "%s%s", choices.length ? " or " : "", name->name);
	}
	if (!text)
		return diag_usage(call->diag, "'%s' needs %s after it", after,
				  buf_get_string(&choices));
	if (matches != 1)
		return diag_usage(call->diag, "'%s' expects %s, not '%s'%s", after,
				  buf_get_string(&choices), text,
				  suggest_get_hint(&suggestion, ""));
	return 0;
}

int parse_choice(struct change_call *call, struct change_argument *argument)
{
	return change_parse_choice(call, argument->parameter->keyword, argument->parameter->names,
				   argument->text, &argument->number);
}

int put_string(struct change_call *call, const struct change_argument *argument)
{
	mnl_attr_put_strz(&call->request.header, argument->parameter->attribute, argument->text);
	return 0;
}

int put_u8(struct change_call *call, const struct change_argument *argument)
{
	mnl_attr_put_u8(&call->request.header, argument->parameter->attribute,
			(uint8_t)argument->number);
	return 0;
}

int put_u32(struct change_call *call, const struct change_argument *argument)
{
	mnl_attr_put_u32(&call->request.header, argument->parameter->attribute,
			 (uint32_t)argument->number);
	return 0;
}
