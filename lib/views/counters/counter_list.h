/* SPDX-License-Identifier: MIT */
/* Finding the counters of a port or a device, for the listing that shows them. */
#ifndef VIEWS_COUNTERS_COUNTER_LIST_H
#define VIEWS_COUNTERS_COUNTER_LIST_H

#include "drivers/counters.h"
#include "listing/listing.h"
#include "source/sysfs/counter_files.h"

enum counter_source {
	FROM_SYSFS,
	FROM_NETLINK,
	FROM_ETHTOOL,
};

struct counter_reading {
	uint64_t raw;
	uint64_t time;
	bool has_errors;
	uint64_t errors; /* From counter_read_errors(). */
};

/* Reading a counter's file can cost a firmware command, so it waits until a field needs it. */
struct counter {
	const char *name;   /* As it is shown. */
	const char *file;   /* As the kernel has it. */
	const char *netdev; /* If it is an interface's. */
	struct counter_group group;
	const struct counter_kind *kind;
	enum counter_source source;
	bool standard, tried, readable;
	struct counter_reading reading;
	struct counter_list *list;
	struct counter *next;
};

/* The counters of one port, or those of a device that belong to no port. Zeroed is empty. */
struct counter_list {
	struct counter *first, *last; /* The standard ones come first. */
	struct arena arena;	      /* Owns the counters. The caller frees it. */
	uint32_t device_index;
	int64_t port; /* Or PORT_NONE. */
};

/* These find the counters of the current row. After a failure, @list keeps those found so far. */
[[nodiscard]] int find_port_counters(struct listing *listing, struct counter_list *list);
[[nodiscard]] int find_device_counters(struct listing *listing, struct counter_list *list);
[[nodiscard]] int find_netdev_counters(struct listing *listing, struct counter_list *list);

/* Appends a copy of a counter that has its file and its kind. */
[[nodiscard]] int counter_list_add(struct listing *listing, struct counter_list *list,
				   struct counter found);

/* By the kernel's name. NULL if there is none. */
struct counter *counter_find(const struct counter_list *list, const char *file, bool standard);

/* Identifies the counter on its host. The text is in the list's arena, or nullptr without memory.
 */
const char *counter_format_key(const struct counter *counter);

/* Whether it is narrow enough to stick at its maximum. This reads nothing. */
bool counter_can_saturate(const struct counter *counter);

/* False if it has no reading, as when the file fails or says "N/A (no PMA)". */
bool counter_read(struct host *host, struct counter *counter);

/* Sets .reading.errors. False unless it counts errors, and it and its flushes can be read. */
bool counter_read_errors(struct host *host, struct counter *counter);

#endif
