/* SPDX-License-Identifier: MIT */
/* Reads the state of a device's ports, and compares two such readings, for diff and monitor. */
#ifndef VIEWS_PORT_STATE_H
#define VIEWS_PORT_STATE_H

#include "listing/listing.h"

enum side : uint8_t {
	OLD,
	NEW,
	SIDES
};

/* A state, GID, P_Key or counter of a port. .port and .item identify it; the rest is compared. */
struct port_entry {
	struct value port, item, number, word;
};

/* Specifies which listing gives the entries of one kind, and which of its fields. */
struct port_property {
	const struct object *object;
	const char *only[2]; /* If set, a field and the filter on it that rows must pass. */
	/* Appends the item, or fails if the row is unreadable. If NULL, the item is .word. */
	bool (*name)(struct buf *item, struct row *row);
	const char *number, *word; /* The fields that are compared. */
};

extern const struct port_property state_property, physical_property, netdev_property, gid_property,
	pkey_property, error_property, mtu_property, active_mtu_property;

/* A zeroed struct is an empty set. */
struct port_entries {
	struct buf all; /* Of struct port_entry, in order. */
	struct arena arena;
	bool partial; /* Some could not be read, so a missing entry may still exist. */
};

[[nodiscard]] int port_entries_read(struct port_entries *entries, struct host *host,
				    const struct device *device,
				    const struct port_property *property);
void port_entries_free(struct port_entries *entries);

/* @before is NULL for an entry that was added, and @after for one that was removed. */
typedef int port_change_fn(const struct port_entry *before, const struct port_entry *after,
			   void *data);

/* Calls @changed for each item that is not the same on both sides. */
[[nodiscard]] int port_entries_compare(const struct port_entries *before,
				       const struct port_entries *after, port_change_fn *changed,
				       void *data);

#endif
