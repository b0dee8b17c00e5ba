// SPDX-License-Identifier: MIT
/* statistic qp set, bind and unbind. The kernel's bare EINVAL is diagnosed here. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "changes/engine.h"
#include "objects/objects.h"
#include "objects/resource/resource.h"
#include "source/nldev/statistics.h"

#define NO_QP_COUNTERS "its driver has no QP counters"

/* A flag in argument->number, above the mask of criteria. */
static constexpr uint64_t WITH_OPTIONAL = 1ULL << 32;

static int parse_criteria(struct change_call *call, const char *rest, uint64_t *mask)
{
	do {
		const char *name = arena_copy(&call->arena, rest, strcspn(rest, ","));
		uint64_t bit = 0;

		if (!name)
			return diag_no_memory(call->diag);
		if (change_parse_choice(call, "auto", auto_criteria, name, &bit))
			return -EINVAL;
		*mask |= 1U << bit;
		rest += strlen(name);
	} while (*rest++);
	return 0;
}

static int parse_auto(struct change_call *call, struct change_argument *argument)
{
	uint64_t on = 0, optional = 0;
	int err;

	if (*argument->text && !strncmp(argument->text, "off", strlen(argument->text)))
		return 0;
	err = parse_criteria(call, argument->text, &argument->number);
	if (!err)
		err = change_parse_choice(call, argument->text, on_off, change_next_word(call),
					  &on);
	if (!err && !on)
		return diag_usage(call->diag,
				  "criteria cannot be disabled separately; use 'auto off'");
	if (!err && change_accept_keyword(call, "optional-counters"))
		err = change_parse_choice(call, "optional-counters", on_off, change_next_word(call),
					  &optional);
	argument->number |= optional ? WITH_OPTIONAL : 0;
	return err;
}

static void put_binding(struct change_call *call, enum counter_binding binding)
{
	mnl_attr_put_u32(&call->request.header, NLDEV_STAT_RES, NLDEV_RES_QP);
	mnl_attr_put_u32(&call->request.header, NLDEV_STAT_MODE, binding);
}

/* Off is the default, and older kernels refuse the attribute even with that value. */
static int put_auto(struct change_call *call, const struct change_argument *argument)
{
	put_binding(call, BINDING_AUTO);
	mnl_attr_put_u32(&call->request.header, NLDEV_STAT_AUTO_MODE_MASK,
			 (uint32_t)argument->number);
	if (argument->number & WITH_OPTIONAL)
		mnl_attr_put_u8(&call->request.header, NLDEV_STAT_OPCOUNTER_ENABLED, 1);
	return 0;
}

static int store_binding(const struct attrs *attrs, void *binding)
{
	attrs_get_number(attrs, NLDEV_STAT_MODE, binding);
	return 0;
}

/* Returns the port's enum counter_binding, or BINDING_NONE if it cannot be read. */
static uint64_t read_binding(struct change_call *call)
{
	uint64_t binding = BINDING_NONE;

	(void)query_counter_binding(call->host, call->device, call->port, store_binding, &binding);
	return binding;
}

static const char *explain_set(struct change_call *call, int err)
{
	if (err == -EBUSY)
		return "QPs are still bound to counters; 'rdmatool statistic qp show' lists them";
	if (err == -EINVAL && change_get_argument(call, "auto")->number & WITH_OPTIONAL)
		return "this kernel gives QPs no optional counters; that came with Linux 6.15";
	if (err == -EINVAL && read_binding(call) != BINDING_NONE)
		return "this kernel requires that no QP is bound, and 'auto off' first";
	return err == -EOPNOTSUPP ? NO_QP_COUNTERS : nullptr;
}

const struct change stat_qp_set_change = {
	"set the QP counter mode of",
	CMD_STAT_SET,
	{
		{ "link", A_LINK_OR_ALL },
		{ "auto", "off|CRITERIA on", parse_auto, put_auto },
	},
	.explain = explain_set,
};

/* The search for one QP or counter set by its id. */
struct resource_lookup {
	const struct table *table;
	uint64_t id;
	bool found;
	uint64_t port;
	struct buf qps; /* Holds uint32_t. */
};

static void lookup_free(struct resource_lookup *lookup)
{
	buf_free(&lookup->qps);
}

static int store_match(const struct attrs *row, void *data)
{
	const struct nlattr *cursor = nullptr;
	struct resource_lookup *lookup = data;
	struct range qp;
	uint64_t id;

	if (!attrs_get_number(row, lookup->table->id, &id) || id != lookup->id)
		return 0;
	lookup->found = true;
	attrs_get_number(row, NLDEV_PORT_INDEX, &lookup->port);
	while (qp_list_next(row, &cursor, &qp))
		buf_add(&lookup->qps, &qp.first, sizeof(qp.first));
	return 0;
}

/* Fails unless the resource exists, on the call's port or on none. */
static int find_resource(struct change_call *call, struct resource_lookup *lookup)
{
	struct table_read read = { .table = lookup->table,
				   .device = call->device,
				   .driver_qps = true,
				   .one = true,
				   .id = (uint32_t)lookup->id };
	int err = host_read_rows(call->host, &read, store_match, lookup);

	if (err)
		return err;
	if (!lookup->found)
		return diag_fail(call->diag, -ENOENT, "there is no %s %" PRIu64,
				 lookup->table->noun, lookup->id);
	if (lookup->port && lookup->port != call->port)
		return diag_fail(call->diag, -ENOENT, "%s %" PRIu64 " belongs to port %" PRIu64,
				 lookup->table->noun, lookup->id, lookup->port);
	return lookup->qps.failed ? diag_no_memory(call->diag) : 0;
}

static const char *explain_absence(struct change_call *call, const struct table *table,
				   const char *keyword)
{
	const struct change_argument *id = change_get_argument(call, keyword);
	CLEANUP(lookup_free) struct resource_lookup lookup = { table, id ? id->number : 0 };
	int err = id ? find_resource(call, &lookup) : 0;

	return err == -ENOENT ? CAUSE(call, "%s", call->diag->error) : nullptr;
}

static const char *explain_binding(struct change_call *call, int err, const char *fallback)
{
	const struct change_argument *qp = change_get_argument(call, "lqpn");
	const char *cause;

	if (err == -EOPNOTSUPP)
		return NO_QP_COUNTERS;
	if (err != -EINVAL && err != -ENOENT && err != -ENOMEM)
		return nullptr;
	if (read_binding(call) == BINDING_AUTO)
		return "the port binds its QPs automatically; see 'rdmatool statistic qp set'";
	if (err == -ENOENT && qp && qp->number <= 1)
		return "the kernel does not find a port's QP 0 or QP 1 by its number";
	cause = explain_absence(call, &qp_table, "lqpn");
	if (!cause)
		cause = explain_absence(call, &counter_table, "cntn");
	return cause || err == -ENOENT ? cause : fallback;
}

static int has_bound_qp(const struct attrs *counter, void *data)
{
	const struct nlattr *cursor = nullptr;
	const struct change_argument *qp = data;
	struct range bound;

	while (qp_list_next(counter, &cursor, &bound))
		if (bound.first == qp->number)
			return 1;
	return 0;
}

/* The kernel returns ENOMEM for every failure to allocate a counter set. */
static const char *explain_bind(struct change_call *call, int err)
{
	struct table_read read = { .table = &counter_table, .device = call->device };
	struct change_argument qp = *change_get_argument(call, "lqpn");

	if (host_read_rows(call->host, &read, has_bound_qp, &qp) > 0)
		return explain_binding(
			call, err, CAUSE(call, "QP %" PRIu64 " has a counter already", qp.number));
	return explain_binding(
		call, err,
		err == -ENOMEM ?
			NO_QP_COUNTERS ", or none left" :
			"a QP without a port cannot join a counter, nor can the kernel's QPs share one with a process's");
}

static int send_bind(struct change_call *call)
{
	put_binding(call, BINDING_MANUAL);
	return change_send(call);
}

const struct change stat_qp_bind_change = {
	"bind a QP of",
	CMD_STAT_SET,
	{
		{ "link", A_LINK },
		{ "lqpn", A_NUMBER("N", RES_LQPN) },
		{ "cntn", A_NUMBER("N", STAT_COUNTER_ID), .presence = OPTIONAL },
	},
	.send = send_bind,
	.explain = explain_bind,
};

static const char *explain_unbind(struct change_call *call, int err)
{
	return explain_binding(call, err, "that QP is not bound to that counter");
}

static int send_unbind(struct change_call *call)
{
	uint64_t id = change_get_argument(call, "cntn")->number;
	CLEANUP(lookup_free) struct resource_lookup counter = { &counter_table, id };
	uint32_t length;
	int err;

	put_binding(call, BINDING_MANUAL);
	length = call->request.header.nlmsg_len;
	if (change_get_argument(call, "lqpn"))
		return change_send(call);
	err = find_resource(call, &counter);
	for (size_t i = 0; !err && i < BUF_COUNT(&counter.qps, uint32_t); i++) {
		call->request.header.nlmsg_len = length;
		mnl_attr_put_u32(&call->request.header, NLDEV_RES_LQPN,
				 BUF_ITEMS(&counter.qps, uint32_t)[i]);
		err = change_send(call);
		/* A QP that was destroyed meanwhile is unbound too. */
		err = err == -ENOENT ? 0 : err;
	}
	return err;
}

const struct change stat_qp_unbind_change = {
	"unbind a QP of",
	CMD_STAT_DEL,
	{
		{ "link", A_LINK },
		{ "cntn", A_NUMBER("N", STAT_COUNTER_ID) },
		{ "lqpn", A_NUMBER("N", RES_LQPN), .presence = OPTIONAL },
	},
	.send = send_unbind,
	.explain = explain_unbind,
};
