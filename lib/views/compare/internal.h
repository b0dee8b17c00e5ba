/* SPDX-License-Identifier: MIT */
/* How 'compare' reads the properties of a host into a fleet. */
#ifndef VIEWS_COMPARE_INTERNAL_H
#define VIEWS_COMPARE_INTERNAL_H

#include "analysis/fleet/fleet.h"
#include "listing/listing.h"
#include "views/views.h"

struct property_reading;

/* Where a property's values come from. Rows of the table that have one name are one property. */
struct property_source {
	struct fleet_property property;
	const struct object *object;
	const char *field;
	/* Fills in the reading, or returns false if there is none. nullptr reads .field as it is.
	 */
	bool (*read)(struct property_reading *reading);
	const char *key;    /* If set, a field whose value is put in front: "KEY:VALUE". */
	uint64_t parameter; /* For .read. */
};

/* Ends with a row that has no name. Rows of one object are next to each other. */
extern const struct property_source property_sources[];

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define FOR_EACH_PROPERTY_SOURCE(source)                                                     \
	for (const struct property_source *source = property_sources; source->property.name; \
	     source++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The property in the first row of that name, or nullptr. */
const struct fleet_property *find_property(const char *name);

struct property_reading {
	const struct property_source *source;
	struct host *host;
	struct row *row; /* Of the source's object. */
	const struct topology_port *port;
	struct process *process;

	/*
	 * One text, or several that each end with a NUL. A holder's value is all its distinct
	 * texts, or "none" if they are empty.
	 */
	struct buf *text;
	bool unreadable; /* A part is missing, so the holder's value is unknown. */

	/* As in struct observation. */
	const char *item, *among;
	uint64_t count;
	bool bad, notable;
};

/* Adds listing->host to the fleet, unless it fails. */
[[nodiscard]] int fleet_observe(struct fleet *fleet, struct listing *listing);

#endif
