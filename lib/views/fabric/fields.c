// SPDX-License-Identifier: MIT
/* The fields of 'fabric' and 'fabric path'. A row's item is its struct cable_row. */
#include "analysis/findings/text.h"
#include "base/clock.h"
#include "objects/device/link.h"
#include "views/fabric/internal.h"

/* Flags in a field's .at, above an enum mad_field. */
static constexpr size_t OF_REMOTE = 1 << 20;
static constexpr size_t OF_RISE = 1 << 21;
static constexpr size_t OF_SUPPORTED = 1 << 22;
static constexpr uint64_t SM_NO_REPLY = 16;

static const struct name cable_verdicts[] = {
	{ CABLE_DOWN, "down", .bad = true },
	{ CABLE_NO_ROUTE, "no-route", .bad = true },
	{ CABLE_LOOP, "loop", .bad = true },
	{ CABLE_MISROUTED, "misrouted", .bad = true },
	{ CABLE_NO_REPLY, "no-reply" },
	{ CABLE_INACTIVE, "inactive", .bad = true },
	{ CABLE_ERRORS, "errors", .bad = true },
	{ CABLE_NARROW, "narrow", .bad = true },
	{ CABLE_SLOW, "slow", .bad = true },
	{ CABLE_OK, "ok" },
	{},
};

static const struct name node_types[] = {
	{ NODE_ADAPTER, "adapter" },
	{ NODE_SWITCH, "switch" },
	{ NODE_ROUTER, "router" },
	{},
};

static const struct name sm_states[] = {
	{ 0, "inactive", .bad = true },
	{ 1, "discovering" },
	{ 2, "standby", .bad = true },
	{ 3, "master" },
	{ SM_NO_REPLY, "no-reply", .bad = true },
	{},
};

static const struct cable *get_cable(const struct row *row)
{
	return ((const struct cable_row *)row->item)->cable;
}

static const struct cable_end *get_end(const struct row *row, const struct field *field)
{
	return field->at & OF_REMOTE ? &get_cable(row)->remote : &get_cable(row)->local;
}

static bool set_nonzero(struct value *value, uint64_t number)
{
	value->number = number;
	return number;
}

static bool copy_number(struct value *value, struct value source)
{
	value->number = source.number;
	return source.type;
}

/* Defines a getter from an expression over @item, @cable, @end, @field and @value. */
#define GETTER(name, expression)                                                    \
	static bool get_cable_##name(struct row *row, const struct field *field,    \
				     struct value *value)                           \
	{                                                                           \
		const struct cable_row *item = row->item;                           \
                                                                                    \
		if (!item)                                                          \
			return false;                                               \
		[[maybe_unused]] const struct cable *cable = item->cable;           \
		[[maybe_unused]] const struct cable_end *end = get_end(row, field); \
		return (expression);                                                \
	}

GETTER(hop, set_nonzero(value, cable->hop))
GETTER(destination, set_nonzero(value, item->path->lid))
GETTER(name, value_set_text(value, end->name))
GETTER(guid, set_nonzero(value, end->guid))
GETTER(port_guid, set_nonzero(value, end->port_guid))
GETTER(port, set_nonzero(value, end->port))
GETTER(type, set_nonzero(value, end->type))
GETTER(lid, set_nonzero(value, end->lid))
GETTER(sm_lid, set_nonzero(value, end->sm_lid))
GETTER(state, set_nonzero(value, cable_get_state(cable)))
GETTER(physical_state, set_nonzero(value, end->physical_state))
GETTER(width, set_nonzero(value, cable_get_width(cable, field->at &OF_SUPPORTED)))
GETTER(lane_speed, copy_number(value, cable_get_lane_speed(cable, field->at &OF_SUPPORTED)))
GETTER(speed, (value->real = cable_get_speed(cable)) > 0)
GETTER(errors, copy_number(value, cable_sum_errors(cable, field->at &OF_RISE)))
GETTER(verdict, copy_number(value, value_from_number(cable_classify(cable))))
GETTER(rise, copy_number(value, cable_end_get_rise(end, (uint8_t)field->at)))
GETTER(count, copy_number(value, cable_end_get_count(end, (uint8_t)field->at)))
GETTER(window, end->counters.sample_count == 2 &&
		       (value->real = (double)(end->counters.times[1] - end->counters.times[0]) /
				      SECOND) > 0)

static bool get_saturated(struct row *row, const struct field *field, struct value *value)
{
	struct value *items = arena_alloc(&row->arena, 2 * MAD_COUNTER_COUNT * sizeof(*items));

	for (size_t i = 0; items && row->item && i < 2 * MAD_COUNTER_COUNT; i++) {
		bool remote = i >= MAD_COUNTER_COUNT;
		const struct cable_end *end =
			remote ? &get_cable(row)->remote : &get_cable(row)->local;
		enum mad_field counter = i % MAD_COUNTER_COUNT;

		if (cable_end_get_count(end, counter).number == mad_get_field_max(counter))
			items[value->length++] = value_from_text(
				arena_printf(&row->arena, "%s%s", remote ? "peer-" : "",
					     mad_get_field_name(counter)));
	}
	value->items = items;
	return value->length;
}

/* With .at, the finding's code, and otherwise its summary. */
static bool get_finding(struct row *row, const struct field *field, struct value *value)
{
	const struct cable_row *item = row->item;
	CLEANUP(findings_free) struct findings findings = {};
	CLEANUP(buf_free) struct buf text = {};

	if (item && cable_classify(item->cable) != CABLE_OK)
		cable_add_finding(&findings, cable_get_code(cable_classify(item->cable)),
				  item->path, item->cable, 0);
	if (!findings_count(&findings))
		return false;
	if (field->at)
		return value_set_text(value, finding_types[findings_get(&findings, 0)->code].code);
	finding_format_summary(&text, findings_get(&findings, 0));
	return value_set_text(value, arena_string(&row->arena, buf_get_string(&text)));
}

/* The subnet manager is queried once for the row, and only if one of these fields is needed. */
static bool get_sm_field(struct row *row, const struct field *field, struct value *value)
{
	struct cable_row *item = (struct cable_row *)row->item;

	if (!item || !item->cable->local.sm_lid || item->port->state != PORT_ACTIVE)
		return false;
	if (!item->has_queried_sm) {
		const struct mad_request request = { MAD_SM_INFO,
						     { item->port->number },
						     item->cable->local.sm_lid };

		item->has_queried_sm = true;
		item->sm_error = host_read_mad(item->port->host, item->port->device, &request,
					       (struct fact_sample){}, &item->sm_info);
		if (host_is_fatal(item->port->host, item->sm_error))
			host_set_fatal(item->port->host, item->sm_error);
	}
	value->number = item->sm_error ? SM_NO_REPLY : item->sm_info.values[field->at];
	return !item->sm_error || (item->sm_error == -ETIMEDOUT && field->at == MAD_SM_STATE);
}

/* clang-format off */
#define CABLE(name, flags) .get = get_cable_##name, .at = (flags)

#define LOCAL_FIELDS(level_of_name) \
	{ "node", "Description of the node at which the cable starts", TEXT, CABLE(name, 0), .level = (level_of_name), HIGH_PRIORITY }, \
	{ "node-port", "Its port", NUMBER, CABLE(port, 0), .level = (level_of_name), HIGH_PRIORITY }, \
	{ "node-guid", "Its GUID", GUID, CABLE(guid, 0), DETAIL, .flags = FIELD_JSON_ALWAYS }, \
	{ "node-port-guid", "GUID of that port, which on a switch all ports share", GUID, CABLE(port_guid, 0), EXTRA }, \
	{ "node-lid", "Its LID", NUMBER, CABLE(lid, 0), DETAIL }, \
	{ "node-type", "Its kind", ENUM(node_types), CABLE(type, 0), EXTRA }

#define CABLE_FIELDS \
	{ "peer-node", "Description of the node at the other end", TEXT, CABLE(name, OF_REMOTE), HIGH_PRIORITY }, \
	{ "peer-node-port", "Its port", NUMBER, CABLE(port, OF_REMOTE), HIGH_PRIORITY }, \
	{ "peer-node-guid", "Its GUID", GUID, CABLE(guid, OF_REMOTE), DETAIL, .flags = FIELD_JSON_ALWAYS }, \
	{ "peer-node-port-guid", "GUID of that port", GUID, CABLE(port_guid, OF_REMOTE), EXTRA }, \
	{ "peer-node-lid", "Its LID", NUMBER, CABLE(lid, OF_REMOTE), DETAIL }, \
	{ "peer-node-type", "Its kind", ENUM(node_types), CABLE(type, OF_REMOTE), EXTRA }, \
	{ "verdict", "What is wrong with the cable, or why the walk ended there", ENUM(cable_verdicts), CABLE(verdict, 0), HIGH_PRIORITY }, \
	{ "state", "Lower logical state of the two ends", ENUM(port_states), CABLE(state, 0) }, \
	{ "physical_state", "State of the physical link", ENUM(physical_states), CABLE(physical_state, 0), DETAIL }, \
	{ "width", "Active lanes", NUMBER, CABLE(width, 0) }, \
	{ "max-width", "Most lanes that both ends support", NUMBER, CABLE(width, OF_SUPPORTED) }, \
	{ "lane-speed", "Active speed of each lane", ENUM(lane_speeds), CABLE(lane_speed, 0) }, \
	{ "max-lane-speed", "Highest such speed that both ends support", ENUM(lane_speeds), CABLE(lane_speed, OF_SUPPORTED) }, \
	{ "speed", "Nominal speed of the link", REAL, .unit = "Gb/s", CABLE(speed, 0), DETAIL }, \
	{ "errors", "Link errors at both ends since their counters were reset", NUMBER, CABLE(errors, 0) }, \
	{ "errors-rise", "Their rise within the window", NUMBER, CABLE(errors, OF_RISE), .flags = FIELD_ALARM }

#define COUNTER_FIELDS(symbol, name, first, bits, help) \
	{ name, help " of the port at which the cable starts", NUMBER, CABLE(count, MAD_##symbol), .level = LEVEL_DRIVER }, \
	{ name "-rise", "Its rise within the window", NUMBER, CABLE(rise, MAD_##symbol), .level = LEVEL_DRIVER }, \
	{ "peer-" name, help " of the port at the other end", NUMBER, CABLE(count, MAD_##symbol | OF_REMOTE), .level = LEVEL_DRIVER }, \
	{ "peer-" name "-rise", "Its rise within the window", NUMBER, CABLE(rise, MAD_##symbol | OF_REMOTE), .level = LEVEL_DRIVER },

#define LAST_FIELDS \
	{ "saturated", "Counters that have stopped at their maximum, and so have no rise", LIST_OF(TYPE_TEXT), .get = get_saturated, DETAIL }, \
	{ "window", "Time between the two samples of the counters", REAL, .unit = "seconds", CABLE(window, 0), EXTRA }, \
	MAD_COUNTERS(COUNTER_FIELDS) \
	{ "cause", "The verdict as a sentence, unless it is ok", TEXT, .get = get_finding, LOW_PRIORITY, .flags = FIELD_BELOW_ROW }, \
	{ "code", "Stable code of that finding", TEXT, .get = get_finding, .at = true, EXTRA }

const struct field fabric_fields[] = {
	LINK_FIELDS,
	LOCAL_FIELDS(LEVEL_DETAIL),
	CABLE_FIELDS,
	{ "sm_lid", "Local id of the subnet manager", NUMBER, CABLE(sm_lid, 0) },
	{ "sm-state", "State that the subnet manager reports; captures lack it", ENUM(sm_states), .get = get_sm_field, .at = MAD_SM_STATE, HIGH_PRIORITY },
	{ "sm-guid", "GUID of its port", GUID, .get = get_sm_field, .at = MAD_SM_GUID, DETAIL },
	{ "sm-priority", "Its priority", NUMBER, .get = get_sm_field, .at = MAD_SM_PRIORITY, DETAIL },
	{ "sm-activity", "Its count of SMPs and other activity", NUMBER, .get = get_sm_field, .at = MAD_SM_ACTIVITY, DETAIL },
	LAST_FIELDS,
	{},
};

const struct field fabric_path_fields[] = {
	LINK_FIELDS,
	{ "destination", "LID to which the path leads", NUMBER, CABLE(destination, 0), DETAIL },
	{ "hop", "Position of the cable on the path, from 1", NUMBER, CABLE(hop, 0), HIGH_PRIORITY },
	LOCAL_FIELDS(LEVEL_ALWAYS),
	CABLE_FIELDS,
	LAST_FIELDS,
	{},
};
/* clang-format on */
