// SPDX-License-Identifier: MIT
/* Parses the arguments of any change, builds its request, sends it and explains a failure. */
#include "changes/engine.h"

#include <unistd.h>

#include "base/cleanup.h"
#include "base/suggest.h"
#include "source/netlink/socket.h"

const struct change_argument *change_get_argument(const struct change_call *call,
						  const char *keyword)
{
	for (size_t i = 0; i < PARAMETERS_MAX; i++)
		if (call->arguments[i].parameter &&
		    !strcmp(call->arguments[i].parameter->keyword, keyword))
			return &call->arguments[i];
	return nullptr;
}

const char *change_next_word(struct change_call *call)
{
	return call->words < call->end ? *call->words++ : nullptr;
}

bool change_accept_keyword(struct change_call *call, const char *keyword)
{
	const char *word = call->words < call->end ? *call->words : "";

	return *word && !strncmp(word, keyword, strlen(word)) && change_next_word(call);
}

static struct change_argument *get_argument_slot(struct change_call *call,
						 const struct change_parameter *parameter)
{
	return &call->arguments[parameter - call->change->parameters];
}

static void describe_parameter(struct buf *out, const struct change_parameter *parameter)
{
	buf_printf(out, "%s'%s%s%s'", out->length ? ", " : "", parameter->keyword,
		   *parameter->keyword && parameter->value ? " " : "",
		   parameter->value ? parameter->value : "");
}

static int parse_value(struct change_call *call, const struct change_parameter *parameter)
{
	struct change_argument *argument = get_argument_slot(call, parameter);

	argument->parameter = parameter;
	if (!parameter->value)
		return 0;
	argument->text = change_next_word(call);
	if (argument->text)
		return parameter->parse(call, argument);
	return diag_usage(call->diag, "'%s' needs %s",
			  *parameter->keyword ? parameter->keyword : call->name, parameter->value);
}

static int fail_unexpected_word(struct change_call *call)
{
	struct suggestion suggestion = { .typed = *call->words };
	CLEANUP(buf_free) struct buf expected = {};

	if (**call->words && change_get_argument(call, *call->words))
		return diag_usage(call->diag, "'%s' is given twice", *call->words);
	for (const struct change_parameter *row = call->change->parameters; row->keyword; row++) {
		describe_parameter(&expected, row);
		if (*row->keyword)
			suggest_offer(&suggestion, row->keyword);
	}
	return diag_usage(call->diag, "'%s' expects %s, and not '%s'%s", call->name,
			  buf_get_string(&expected), *call->words,
			  suggest_get_hint(&suggestion, ""));
}

static int parse_argument(struct change_call *call)
{
	for (const struct change_parameter *row = call->change->parameters; row->keyword; row++)
		if (!get_argument_slot(call, row)->parameter &&
		    change_accept_keyword(call, row->keyword))
			return parse_value(call, row);
	return fail_unexpected_word(call);
}

static int check_presence(struct change_call *call)
{
	CLEANUP(buf_free) struct buf missing = {}, alternatives = {};
	unsigned int chosen = 0;
	bool combined = false;

	for (const struct change_parameter *row = call->change->parameters; row->keyword; row++) {
		bool given = get_argument_slot(call, row)->parameter;

		if (row->presence == REQUIRED && !given)
			describe_parameter(&missing, row);
		if (row->presence == ALTERNATIVE || row->presence == COMBINABLE)
			describe_parameter(&alternatives, row);
		chosen += given && row->presence == ALTERNATIVE;
		combined |= given && row->presence == COMBINABLE;
	}
	chosen += combined;
	if (missing.length)
		return diag_usage(call->diag, "'%s' needs %s", call->name,
				  buf_get_string(&missing));
	if (alternatives.length && chosen != 1)
		return diag_usage(call->diag, "'%s' %s one of %s", call->name,
				  chosen ? "expects only" : "needs", buf_get_string(&alternatives));
	return 0;
}

static int parse_arguments(struct change_call *call)
{
	const struct change_parameter *first = call->change->parameters;
	int err = *first->keyword ? 0 : parse_value(call, first);

	while (!err && call->words < call->end)
		err = parse_argument(call);
	if (!err)
		err = check_presence(call);
	return call->arena.failed ? diag_no_memory(call->diag) : err;
}

/* Sends an empty request, for which the kernel checks privilege before it refuses it. */
bool change_is_privileged(struct change_call *call)
{
	union request probe;

	return host_change(call->host, request_start(&probe, CMD_SET, 0)) != -EPERM;
}

int change_send(struct change_call *call)
{
	int err = host_change(call->host, &call->request.header);
	struct saved_error refusal;
	const char *cause = nullptr;

	if (!err || call->diag->usage)
		return err;
	diag_save(call->diag, &refusal);
	if (err == -EPERM && !change_is_privileged(call))
		cause = geteuid() ?
				"this requires CAP_NET_ADMIN; run it as root" :
				"this requires CAP_NET_ADMIN on the host, which this root lacks, as in most containers";
	else if (call->change->explain)
		cause = call->change->explain(call, err);
	if (call->arena.failed)
		return diag_no_memory(call->diag);
	if (!cause)
		return diag_restore(call->diag, err, &refusal);
	if (refusal.cause.kind != ERROR_EXTACK)
		return diag_fail(call->diag, err, "%s", cause);
	return diag_fail(call->diag, err, "%s" KERNEL_TEXT_PREFIX "%s)", cause,
			 refusal.cause.subject);
}

static int prefix_error(struct change_call *call, int err)
{
	const struct change_argument *first = change_get_argument(call, "");
	const char *subject = first ? first->text : call->device_name;

	if (call->needs_port)
		return diag_wrap(call->diag, err, "cannot %s %s/%u: %s", call->change->action,
				 subject, call->port, call->diag->error);
	return diag_wrap(call->diag, err, "cannot %s%s%s: %s", call->change->action,
			 subject ? " " : "", subject ? subject : "", call->diag->error);
}

static int apply_change(struct change_call *call)
{
	const struct change *change = call->change;
	struct nlmsghdr *request = request_start(&call->request, change->command, 0);
	int err = 0;

	if (call->device)
		mnl_attr_put_u32(request, NLDEV_DEV_INDEX, call->device->index);
	if (call->needs_port)
		mnl_attr_put_u32(request, NLDEV_PORT_INDEX, call->port);
	for (size_t i = 0; !err && i < PARAMETERS_MAX; i++)
		if (call->arguments[i].parameter && change->parameters[i].put)
			err = change->parameters[i].put(call, &call->arguments[i]);
	if (!err)
		err = change->send ? change->send(call) : change_send(call);
	return err && !call->diag->usage ? prefix_error(call, err) : err;
}

static int apply_to_ports(struct change_call *call)
{
	const struct device *device = call->device;
	int err = 0;

	if (call->has_port)
		return device_check_port(call->host, device, call->port) ?: apply_change(call);
	if (device->first_port != device->last_port && !call->every_port)
		return diag_usage(call->diag, "%s has %u ports; name one, as in %s/%u",
				  device->name, device->last_port, device->name,
				  device->first_port);
	for (call->port = device->first_port; !err && call->port <= device->last_port; call->port++)
		err = apply_change(call);
	return err;
}

/* An existing device may have an invalid name. Accept it, so that it can be renamed. */
static int find_device(struct change_call *call)
{
	int err = host_find_device(call->host, call->device_name, &call->device);

	if (err && check_device_name(call, call->device_name, DEVICE_NAME_MAX))
		return -EINVAL;
	return err;
}

static int execute_change(struct change_call *call)
{
	int err = snapshot_begin(call->host);

	if (err)
		return err;
	if (call->device_name)
		err = find_device(call);
	if (!err)
		err = call->needs_port ? apply_to_ports(call) : apply_change(call);
	snapshot_end(call->host);
	return err;
}

int change_run(struct host *host, const struct change *change, const char *name,
	       const char *const *words, size_t count)
{
	struct change_call call = { .host = host,
				    .diag = host->diag,
				    .change = change,
				    .name = name,
				    .words = words,
				    .end = words + count };
	int err = parse_arguments(&call);

	if (!err) {
		call.diag->usage = false;
		host->changing = true;
		err = execute_change(&call);
		host->changing = false;
	}
	arena_free(&call.arena);
	return err;
}
