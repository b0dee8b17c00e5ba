// SPDX-License-Identifier: MIT
/* Checks the options of metrics, and turns them into a plan. */
#include "base/cleanup.h"
#include "base/number.h"
#include "base/suggest.h"
#include "metrics/collector.h"

#define OWNERS_DEFAULT 50
#define OWNERS_MAX 100000

const struct name owner_keys[] = {
	{ BY_PROCESS, "process" },
	{ BY_JOB, "job" },
	{ BY_USER, "user" },
	{},
};

static int plan_owners(struct metrics_plan *plan, const char *by, const char *max_owners,
		       struct diag *diag)
{
	const struct name *key = by ? name_find(owner_keys, by) : nullptr;
	struct suggestion suggestion = { .typed = by };

	if (by && !key) {
		for (key = owner_keys; key->name; key++)
			suggest_offer(&suggestion, key->name);
		return diag_usage(diag, "--by takes process, job or user, not '%s'%s", by,
				  suggest_get_hint(&suggestion, ""));
	}
	if (max_owners && !by)
		return diag_usage(diag, "--max-owners needs --by");
	if (max_owners && number_parse(max_owners, OWNERS_MAX, &plan->max_owners))
		return diag_usage(diag, "--max-owners takes a number up to %d, not '%s'",
				  OWNERS_MAX, max_owners);
	plan->by = key ? (enum owner_key)key->value : BY_NOBODY;
	return 0;
}

static int exclude_collector(struct metrics_plan *plan, const char *name, struct diag *diag)
{
	struct suggestion suggestion = { .typed = name };
	CLEANUP(buf_free) struct buf all = {};

	for (size_t i = 0; collectors[i].name; i++) {
		if (!strcmp(collectors[i].name, name)) {
			plan->excluded_collectors |= 1U << i;
			return 0;
		}
		suggest_offer(&suggestion, collectors[i].name);
		buf_printf(&all, "%s%s", i ? ", " : "; the collectors are ", collectors[i].name);
	}
	return diag_usage(diag, "'%s' is not a collector%s", name,
			  suggest_get_hint(&suggestion, buf_get_string(&all)));
}

static int plan_collectors(struct metrics_plan *plan, const char *names, struct diag *diag)
{
	CLEANUP(arena_free) struct arena arena = {};
	char *rest = arena_string(&arena, names);
	int err = arena.failed ? diag_no_memory(diag) : 0;

	while (!err && rest)
		err = exclude_collector(plan, strsep(&rest, ","), diag);
	if (!err && !plan->by)
		err = exclude_collector(plan, "owners", diag);
	return err;
}

static int check_devices(const char *patterns, struct session *session)
{
	struct query *query;
	int err;

	if (*patterns == '^')
		return diag_usage(&session->diag, "--exclude-device cannot be negated with ^");
	err = query_new(&query, session->host, &dev_object);
	if (!err)
		err = query_where(query, "dev", patterns);
	query_free(query);
	return err;
}

int metrics_plan(struct metrics_plan *plan, struct session *session, const struct options *options)
{
	*plan = (struct metrics_plan){ .max_owners = OWNERS_DEFAULT,
				       .excluded_devices =
					       option_get_value(options, "exclude-device") };
	int err = plan_owners(plan, option_get_value(options, "by"),
			      option_get_value(options, "max-owners"), &session->diag);
	if (!err)
		err = plan_collectors(plan, option_get_value(options, "exclude-collector"),
				      &session->diag);
	if (!err && plan->excluded_devices)
		err = check_devices(plan->excluded_devices, session);
	return err;
}
