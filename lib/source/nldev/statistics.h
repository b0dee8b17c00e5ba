/* SPDX-License-Identifier: MIT */
/* A port's counters as netlink has them. Unlike sysfs, it has them in every network namespace. */
#ifndef SOURCE_NLDEV_STATISTICS_H
#define SOURCE_NLDEV_STATISTICS_H

#include "source/nldev/devices.h"

/* How QPs get their counters. */
enum counter_binding {
	BINDING_NONE,
	BINDING_AUTO,
	BINDING_MANUAL,
};

struct hw_counter {
	const char *name;
	uint64_t value;		/* Only from query_port_counters(), or in a row. */
	uint32_t index;		/* This and the next two come from query_counter_status(). */
	bool optional, enabled; /* Only an optional counter can be disabled. */
};

/*
 * Iterates over the counters in a response or a row. Start with *@cursor NULL. The name borrows
 * from @attrs. False at the end.
 */
bool hw_counter_next(const struct attrs *attrs, const struct nlattr **cursor,
		     struct hw_counter *counter);

/*
 * Each calls @visit once. -EOPNOTSUPP means that the driver has no counters for the port, or that
 * the kernel lacks the command.
 */
[[nodiscard]] int query_port_counters(struct host *host, const struct device *device, uint32_t port,
				      attrs_fn *visit, void *data);
[[nodiscard]] int query_counter_status(struct host *host, const struct device *device,
				       uint32_t port, attrs_fn *visit, void *data);

/* The response has STAT_MODE, an enum counter_binding. */
[[nodiscard]] int query_counter_binding(struct host *host, const struct device *device,
					uint32_t port, attrs_fn *visit, void *data);

#endif
