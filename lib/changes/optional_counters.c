// SPDX-License-Identifier: MIT
/* statistic set and unset. Both replace the whole list of a port's optional counters. */
#include "base/suggest.h"
#include "changes/engine.h"
#include "source/nldev/statistics.h"

static int parse_counters(struct change_call *call, struct change_argument *argument)
{
	const char *text = argument->text;

	if (*text && *text != ',' && !strstr(text, ",,"))
		return 0;
	return diag_usage(call->diag,
			  "'optional-counters' expects names with commas between them, not '%s'",
			  text);
}

static int put_counter(struct change_call *call, const struct attrs *status, const char *name)
{
	struct suggestion suggestion = { .typed = name };
	const struct nlattr *cursor = nullptr;
	struct hw_counter counter;

	while (hw_counter_next(status, &cursor, &counter)) {
		if (counter.optional)
			suggest_offer(&suggestion, counter.name);
		if (strcmp(counter.name, name) != 0)
			continue;
		if (!counter.optional)
			return diag_fail(call->diag, -EINVAL, "'%s' is not optional, but always on",
					 name);
		if (!mnl_attr_put_u32_check(&call->request.header, sizeof(call->request),
					    NLDEV_STAT_HWCOUNTER_INDEX, counter.index))
			return diag_usage(call->diag, "too many counters are named");
		return 0;
	}
	return diag_fail(
		call->diag, -ENOENT, "it has no optional counter '%s'%s", name,
		suggest_get_hint(&suggestion, "; see 'rdmatool statistic mode supported'"));
}

static int put_named_counters(const struct attrs *status, void *data)
{
	struct change_call *call = data;
	const char *rest = change_get_argument(call, "optional-counters")->text;
	int err = 0;

	for (; !err && rest && *rest; rest += *rest == ',') {
		const char *name = arena_copy(&call->arena, rest, strcspn(rest, ","));

		if (!name)
			return diag_no_memory(call->diag);
		err = put_counter(call, status, name);
		rest += strlen(name);
	}
	return err;
}

static int put_counters(struct change_call *call, const struct change_argument *argument)
{
	struct nlattr *nest = mnl_attr_nest_start(&call->request.header, NLDEV_STAT_HWCOUNTERS);
	int err = query_counter_status(call->host, call->device, call->port, put_named_counters,
				       call);

	mnl_attr_nest_end(&call->request.header, nest);
	return err;
}

static const char *explain_set(struct change_call *call, int err)
{
	return err == -EOPNOTSUPP ? "its driver cannot switch them" : nullptr;
}

const struct change stat_set_change = {
	"set the optional counters of",
	CMD_STAT_SET,
	{
		{ "link", A_LINK },
		{ "optional-counters", "A,B", parse_counters, put_counters },
	},
	.explain = explain_set,
};

const struct change stat_unset_change = {
	"switch off the optional counters of",
	CMD_STAT_SET,
	{
		{ "link", A_LINK },
		{ "optional-counters", .put = put_counters },
	},
	.explain = explain_set,
};
