/* SPDX-License-Identifier: MIT */
/* The cables of an InfiniBand path, and what is wrong with each. lib/views/fabric/ reads them. */
#ifndef ANALYSIS_FABRIC_CABLE_H
#define ANALYSIS_FABRIC_CABLE_H

#include "analysis/findings/finding.h"
#include "source/mad/attributes.h"

enum node_type : uint8_t {
	NODE_ADAPTER = 1,
	NODE_SWITCH,
	NODE_ROUTER,
};

/* A bit position in a mask of speeds. */
enum lane_speed : uint8_t {
	LANE_SDR,
	LANE_DDR,
	LANE_QDR,
	LANE_FDR,
	LANE_EDR,
	LANE_HDR,
	LANE_NDR,
	LANE_XDR,
};

extern const struct name lane_speeds[];

struct cable_counters {
	uint8_t sample_count;
	uint64_t times[2];
	uint32_t values[2][MAD_COUNTER_COUNT];
};

/* A member is zero if its node did not reply. */
struct cable_end {
	const char *name; /* The NodeDescription. */
	uint64_t guid, port_guid;
	uint16_t lid, sm_lid;
	uint8_t lmc;
	enum node_type type;
	uint8_t port; /* 0 if the switch has no route. */
	uint8_t state, physical_state;
	uint8_t width, supported_widths; /* Masks, as in PortInfo. */
	uint8_t speed, supported_speeds; /* Masks of enum lane_speed. */
	struct cable_counters counters;
};

/* The first five end a walk. */
enum cable_verdict : uint8_t {
	CABLE_DOWN,
	CABLE_NO_ROUTE,
	CABLE_LOOP,
	CABLE_MISROUTED,
	CABLE_NO_REPLY,
	CABLE_INACTIVE,
	CABLE_ERRORS,
	CABLE_NARROW,
	CABLE_SLOW,
	CABLE_OK,
};

/* @local is the end that is nearer to the path's source. */
struct cable {
	struct cable_end local, remote;
	enum cable_verdict walk_verdict; /* CABLE_OK unless the walk ended here early. */
	uint8_t hop;			 /* From 1. */
	struct cable *next;
};

enum path_role : uint8_t {
	PATH_NEIGHBOUR, /* Only the port's own cable. */
	PATH_REQUESTED,
	PATH_WORKING,
	PATH_FAILING,
};

struct fabric_path {
	const struct topology_port *source; /* nullptr outside a topology. */
	uint8_t port;
	uint16_t lid; /* The destination, or 0 for PATH_NEIGHBOUR. */
	enum path_role role;
	struct cable *cables, *last_cable;
	struct fabric_path *next;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_FABRIC_PATH(path, first) \
	for (struct fabric_path *path = (first); path; path = path->next)
#define FOR_EACH_CABLE(each, path) \
	for (struct cable *each = (path)->cables; each; each = each->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool cable_end_has_lid(const struct cable_end *end, uint32_t lid)
{
	return end->lid && lid >> end->lmc == (uint32_t)end->lid >> end->lmc;
}

/* The lower state of the two ends, or 0 if neither is known. */
uint8_t cable_get_state(const struct cable *cable);

/* In lanes: the active width, or the largest that both ends support. 0 if it is unknown. */
unsigned int cable_get_width(const struct cable *cable, bool supported);

/* The same for the speed of a lane, which is absent if it is unknown. */
struct value cable_get_lane_speed(const struct cable *cable, bool supported);

/* In Gb/s, or 0 if it is unknown. */
double cable_get_speed(const struct cable *cable);

/* The latest count, which is absent without a sample. */
struct value cable_end_get_count(const struct cable_end *end, enum mad_field counter);

/* Absent without two samples, or if the counter was saturated or was reset between them. */
struct value cable_end_get_rise(const struct cable_end *end, enum mad_field counter);

/* The sum of both ends' counts of link errors, or of their rises. Absent if none is known. */
struct value cable_sum_errors(const struct cable *cable, bool rise);

enum cable_verdict cable_classify(const struct cable *cable);

/* The finding for a verdict other than CABLE_OK. */
enum finding_code cable_get_code(enum cable_verdict verdict);

/* Adds a finding with @code, whose evidence names the cable. @path_count may be 0. */
void cable_add_finding(struct findings *findings, enum finding_code code,
		       const struct fabric_path *path, const struct cable *cable,
		       size_t path_count);

#endif
