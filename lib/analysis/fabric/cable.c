// SPDX-License-Identifier: MIT
#include "analysis/fabric/cable.h"

#include <sys/param.h>

#include "objects/device/link.h"

/* A port that could have 8 or 12 lanes is cabled with 4 as a rule. */
static constexpr unsigned int EXPECTED_LANES_MAX = 4;

const struct name lane_speeds[] = {
	{ LANE_SDR, "SDR" }, { LANE_DDR, "DDR" }, { LANE_QDR, "QDR" },
	{ LANE_FDR, "FDR" }, { LANE_EDR, "EDR" }, { LANE_HDR, "HDR" },
	{ LANE_NDR, "NDR" }, { LANE_XDR, "XDR" }, {},
};

uint8_t cable_get_state(const struct cable *cable)
{
	return cable->remote.state ? MIN(cable->local.state, cable->remote.state) :
				     cable->local.state;
}

unsigned int cable_get_width(const struct cable *cable, bool supported)
{
	static const unsigned int lanes_by_bit[] = { 1, 4, 8, 12, 2 };
	unsigned int mask = supported ?
				    cable->local.supported_widths & cable->remote.supported_widths :
				    cable->local.width;
	unsigned int lanes = 0;

	for (size_t bit = 0; bit < ARRAY_SIZE(lanes_by_bit); bit++)
		if (mask >> bit & 1)
			lanes = MAX(lanes, lanes_by_bit[bit]);
	return cable_get_state(cable) > PORT_DOWN ? lanes : 0;
}

struct value cable_get_lane_speed(const struct cable *cable, bool supported)
{
	unsigned int mask = supported ?
				    cable->local.supported_speeds & cable->remote.supported_speeds :
				    cable->local.speed;
	enum lane_speed highest = LANE_XDR;

	while (highest && !(mask >> highest))
		highest--;
	return value_if(mask && cable_get_state(cable) > PORT_DOWN,
			value_from_enum(highest, lane_speeds));
}

double cable_get_speed(const struct cable *cable)
{
	static const double lane_rates[] = { 2.5, 5, 10, 14, 25, 50, 100, 200 };
	struct value speed = cable_get_lane_speed(cable, false);

	return speed.type ? lane_rates[speed.number] * cable_get_width(cable, false) : 0;
}

struct value cable_end_get_count(const struct cable_end *end, enum mad_field counter)
{
	const struct cable_counters *counters = &end->counters;

	return value_if(counters->sample_count,
			value_from_number(counters->values[counters->sample_count == 2][counter]));
}

struct value cable_end_get_rise(const struct cable_end *end, enum mad_field counter)
{
	uint32_t first = end->counters.values[0][counter],
		 second = end->counters.values[1][counter];

	return value_if(end->counters.sample_count == 2 && first <= second &&
				first < mad_get_field_max(counter),
			value_from_number(second - first));
}

struct value cable_sum_errors(const struct cable *cable, bool rise)
{
	const struct cable_end *ends[] = { &cable->local, &cable->remote };
	bool complete = true;
	uint64_t sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		for (enum mad_field counter = 0; counter <= MAD_LAST_LINK_ERROR; counter++) {
			struct value count = rise ? cable_end_get_rise(ends[i], counter) :
						    cable_end_get_count(ends[i], counter);

			complete &= count.type != TYPE_ABSENT;
			sum += count.number;
		}
	}
	/* A zero is a claim about every counter. */
	return value_if(sum || complete, value_from_number(sum));
}

enum cable_verdict cable_classify(const struct cable *cable)
{
	struct value speed = cable_get_lane_speed(cable, false);
	unsigned int width = cable_get_width(cable, false);
	uint8_t state = cable_get_state(cable);

	if (cable->walk_verdict < CABLE_NO_REPLY)
		return cable->walk_verdict;
	if (state && state < PORT_ACTIVE)
		return CABLE_INACTIVE;
	if (cable_sum_errors(cable, true).number)
		return CABLE_ERRORS;
	if (cable->walk_verdict == CABLE_NO_REPLY)
		return CABLE_NO_REPLY;
	if (width && width < MIN(cable_get_width(cable, true), EXPECTED_LANES_MAX))
		return CABLE_NARROW;
	if (speed.type && speed.number < cable_get_lane_speed(cable, true).number)
		return CABLE_SLOW;
	return CABLE_OK;
}

static struct value get_guid(const struct cable_end *end)
{
	return value_if(end->guid, (struct value){ TYPE_GUID, .number = end->guid });
}

static struct value get_nonzero(uint64_t number)
{
	return value_if(number, value_from_number(number));
}

void cable_add_finding(struct findings *findings, enum finding_code code,
		       const struct fabric_path *path, const struct cable *cable, size_t path_count)
{
	uint8_t state = cable_get_state(cable);

	findings_add(
		findings, code, path->source ? suspect_from_port(path->source) : (struct suspect){},
		EVIDENCE({ "node", value_from_text(cable->local.name) },
			 { "node-guid", get_guid(&cable->local) },
			 { "node-port", get_nonzero(cable->local.port) },
			 { "peer-node", value_from_text(cable->remote.name) },
			 { "peer-node-guid", get_guid(&cable->remote) },
			 { "peer-node-port", get_nonzero(cable->remote.port) },
			 { "destination", get_nonzero(path->lid) },
			 { "state", value_if(state, value_from_enum(state, port_states)) },
			 { "width", get_nonzero(cable_get_width(cable, false)) },
			 { "expected-width",
			   get_nonzero(MIN(cable_get_width(cable, true), EXPECTED_LANES_MAX)) },
			 { "lane-speed", cable_get_lane_speed(cable, false) },
			 { "max-lane-speed", cable_get_lane_speed(cable, true) },
			 { "errors", cable_sum_errors(cable, false) },
			 { "errors-rise", cable_sum_errors(cable, true) },
			 { "paths", get_nonzero(path_count) }));
}

enum finding_code cable_get_code(enum cable_verdict verdict)
{
	static const enum finding_code codes[] = {
		[CABLE_DOWN] = FINDING_CABLE_DOWN,
		[CABLE_NO_ROUTE] = FINDING_FABRIC_NO_ROUTE,
		[CABLE_LOOP] = FINDING_FABRIC_LOOP,
		[CABLE_MISROUTED] = FINDING_FABRIC_MISROUTED,
		[CABLE_NO_REPLY] = FINDING_FABRIC_NO_REPLY,
		[CABLE_INACTIVE] = FINDING_CABLE_INACTIVE,
		[CABLE_ERRORS] = FINDING_CABLE_ERRORS,
		[CABLE_NARROW] = FINDING_CABLE_NARROW,
		[CABLE_SLOW] = FINDING_CABLE_SLOW,
	};

	return codes[verdict];
}
