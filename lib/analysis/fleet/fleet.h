/* SPDX-License-Identifier: MIT */
/*
 * Compares the hosts of a topology. Each host contributes an observation of each property. The
 * devices are then matched across the hosts, and the outliers found and folded into differences.
 */
#ifndef ANALYSIS_FLEET_FLEET_H
#define ANALYSIS_FLEET_FLEET_H

#include "analysis/fleet/kind.h"
#include "analysis/topology.h"

/* What has a property. Representors and planes have none. */
enum property_holder : uint8_t {
	EACH_HOST,
	EACH_PROCESS, /* That uses RDMA, or that made the capture. */
	EACH_DEVICE,
	EACH_PORT,
	EACH_USED_PORT, /* A port that is not a spare. */
	EACH_ACTIVE_PORT,
};

/* How a difference shows the distinct values of one host's devices. */
enum gathering_form : uint8_t {
	GATHER_NONE, /* Each value is a difference of its own. */
	GATHER_NAMES,
	GATHER_LIST,
	GATHER_SET, /* A set and a range are sorted, and have each value once. */
	GATHER_RANGE,
};

/* What shows which of only two hosts is the outlier. */
enum tie_evidence : uint8_t {
	TIE_BAD_VALUE,
	TIE_LOWER_VALUE, /* Or a bad one. */
	TIE_UNDECIDED,
};

/* All properties of a fleet are in one table, whose order is the order of the differences. */
struct fleet_property {
	const char *name;
	enum property_holder holder;
	enum compare_kind kind;
	enum gathering_form gather;
	bool may_vary;	/* Not reported if no two of three or more hosts agree. */
	bool is_switch; /* analysis/fabric/cabling.h finds its outliers. */
	bool is_subnet; /* Its texts are the subnets of rails, for fleet_find_misplaced_rails(). */
	enum tie_evidence tie;
	bool per_link; /* With COMPARE_SHARED, only corresponding ports must not share the value. */
};

/* The text in this and the following structs is from fleet_intern(), so pointers are compared. */
struct observation {
	const struct fleet_property *property;
	union {
		const struct topology_host *host; /* For EACH_HOST and EACH_PROCESS. */
		const struct topology_port *port; /* For EACH_DEVICE, the device's first. */
	};
	const char *item;  /* Which one of several, such as a counter. */
	const char *among; /* Only observations that have the same are compared. A process's job. */
	union {
		const char *text; /* nullptr if it is unreadable. */
		uint64_t count;	  /* For COMPARE_HIGH. */
	};
	uint32_t next; /* The index of the next comparable observation, or 0. */
	bool bad;      /* A bad state, or a missing setting. */
	bool notable;  /* The count is large enough to matter. */
};

struct outlier {
	const struct fleet_property *property;
	const struct topology_host *host;
	const char *device_name; /* nullptr for a host or a process. */
	const char *about;	 /* The device, port or job, as its host names it. */
	const char *item, *among, *text;
	const char *code; /* If nullptr, it follows from the property. */
	const char *majority;
	size_t majority_count; /* How many hosts have .majority. */
	bool undecided; /* Two hosts differ, and nothing shows which is wrong. They share a row. */
};

/* Zeroed is empty. */
struct fleet {
	struct topology topology; /* The hosts are in natural order. */
	struct buf observations;  /* Of struct observation. */
	struct buf outliers;	  /* Of struct outlier. */
	struct map texts;
	struct buf scratch;
	bool failed; /* A temporary allocation failed. */
};

static inline size_t fleet_count_hosts(const struct fleet *fleet)
{
	return fleet->topology.last_host ? fleet->topology.last_host->index + 1 : 0;
}

/* Returns the fleet's one copy of @text, or nullptr for nullptr. */
const char *fleet_intern(struct fleet *fleet, const char *text);

/* Interns the text in fleet->scratch, and empties that. */
const char *fleet_intern_scratch(struct fleet *fleet);

/* Whether memory ran out at any point. No other function here reports that. */
bool fleet_has_failed(const struct fleet *fleet);
void fleet_free(struct fleet *fleet);

/* For qsort() on an array of strings. */
int compare_texts_naturally(const void *first, const void *second);

/* The properties that come from matching the devices. */
struct matching_properties {
	const struct fleet_property *presence, *name, *order;
};

/* Sets each device's .fleet_name, and adds those that are missing, extra or renamed as outliers. */
void fleet_match_devices(struct fleet *fleet, struct matching_properties properties);

/* Adds the outliers among the observations. The devices must have been matched. */
void fleet_find_outliers(struct fleet *fleet);

/* Adds @outlier, with the property and the location of @observation. */
void fleet_add_outlier(struct fleet *fleet, const struct observation *observation,
		       struct outlier outlier);

/* @group has the rails that are in one subnet, in the order of their hosts. */
void fleet_find_misplaced_rails(struct fleet *fleet, const struct observation *group, size_t count);

/* Interns "HOST: VALUE, HOST: VALUE", the text of an undecided outlier. */
const char *fleet_format_pair(struct fleet *fleet, const struct topology_host *first,
			      const char *first_value, const struct topology_host *second,
			      const char *second_value);

/* The outliers of one property that have the same value. */
struct fleet_difference {
	const struct fleet_property *property;
	const char *code, *about, *item, *majority, *outlier_value, *hosts;
	size_t majority_count;
	struct value host_names, devices; /* Lists. */
};

/* Folds the outliers into @differences, of struct fleet_difference, with the rarest first. */
void fleet_summarise(struct fleet *fleet, struct buf *differences);

/* Appends the property's name and its kind, as in "sm-lid-differs". */
void fleet_property_format_code(struct buf *out, const struct fleet_property *property);

#endif
