// SPDX-License-Identifier: MIT
/* The counter settings of each port: optional counters, and automatic binding of QPs. */
#include "base/cleanup.h"
#include "objects/objects.h"
#include "objects/resource/resource.h"
#include "source/nldev/statistics.h"

enum {
	ENABLED,
	SUPPORTED
};

/* Lists the optional counters that are ENABLED or SUPPORTED, according to field->at. */
static bool get_optional(struct row *row, const struct field *field, struct value *value)
{
	const struct nlattr *cursor = nullptr;
	struct hw_counter counter;
	struct value *items = alloc_for_nest(row, NLDEV_STAT_HWCOUNTERS, sizeof(*items));

	value->items = items;
	while (items && hw_counter_next(row->attrs, &cursor, &counter))
		if (counter.optional && (counter.enabled || field->at == SUPPORTED))
			items[value->length++] = value_from_text(counter.name);
	return value->length;
}

#define OPTIONAL_COUNTERS(which) LIST_OF(TYPE_TEXT), .get = get_optional, .at = (which)
#define ONE_TO_A_LINE(title) .before = title " \n    ", .between = ",\n    ", .after = ""

static int list_status(struct listing *listing)
{
	return query_counter_status(listing->host, listing->row.device, listing->row.port,
				    listing_emit_attrs, listing);
}

static int list_statuses(struct listing *listing)
{
	return listing_each_capable_port(listing, list_status);
}

static int drop_if_none(struct listing *listing)
{
	return row_get(&listing->row, "optional-counters")->type ? 0 : ROW_DROP;
}

static const struct field enabled_fields[] = {
	LINK_FIELDS_AS("ifname,port"),
	{ "optional-counters", "Optional counters that are switched on", OPTIONAL_COUNTERS(ENABLED),
	  ONE_TO_A_LINE("optional-counters") },
	{},
};

const struct object stat_mode_object = {
	.name = "stat-mode",
	.help = "Optional counters that are switched on",
	.fields = enabled_fields,
	.list = list_statuses,
	.finish = drop_if_none,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};

static const struct field supported_fields[] = {
	LINK_FIELDS_AS("ifname,port"),
	{ "optional-counters", "Optional counters that the port has", OPTIONAL_COUNTERS(SUPPORTED),
	  ONE_TO_A_LINE("supported optional-counters"), .json = "supported optional-counters" },
	{ "supported optional-counters", "The same, under the name that JSON has",
	  OPTIONAL_COUNTERS(SUPPORTED), EXTRA },
	{},
};

const struct object stat_supported_object = {
	.name = "stat-mode-supported",
	.help = "Optional counters that can be switched on",
	.fields = supported_fields,
	.list = list_statuses,
	.finish = drop_if_none,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};

const struct name auto_criteria[] = { { 0, "type" }, { 1, "pid" }, {} };

static const struct name bindings[] = {
	{ BINDING_NONE, "none" },
	{ BINDING_AUTO, "auto" },
	{ BINDING_MANUAL, "manual" },
	{},
};

static bool get_mode(struct row *row, const struct field *field, struct value *value)
{
	const struct value *criteria = row_get(row, "auto");
	const char *names;

	if (!criteria->number)
		return value_set_text(value, "qp auto off");
	names = row_format(row, criteria);
	return names &&
	       value_set_text(
		       value,
		       arena_printf(&row->arena, "qp auto %s on optional-counters %s", names,
				    row_get(row, "optional-counters")->number ? "on" : "off"));
}

static const struct field binding_fields[] = {
	LINK_FIELDS,
	{ "mode", "The setting, as 'statistic qp set' takes it", TEXT, .get = get_mode },
	{ "binding", "How QPs are bound to counters", ENUM(bindings), ATTR(STAT_MODE), EXTRA },
	{ "auto", "What new QPs are grouped by", FLAGS(auto_criteria), ATTR(STAT_AUTO_MODE_MASK),
	  EXTRA },
	{ "optional-counters", "Whether those groups get the optional counters too", BOOL,
	  ATTR(STAT_OPCOUNTER_ENABLED), EXTRA },
	{},
};

static int list_binding(struct listing *listing)
{
	return query_counter_binding(listing->host, listing->row.device, listing->row.port,
				     listing_emit_attrs, listing);
}

const struct object stat_qp_mode_object = {
	.name = "stat-qp-mode",
	.help = "Whether new QPs are bound to counters automatically",
	.fields = binding_fields,
	.list_port = list_binding,
	.as_text = true,
	.captured = CAPTURED_ALWAYS,
};
