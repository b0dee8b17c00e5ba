/* SPDX-License-Identifier: MIT */
/* A port's table of GIDs or P_Keys, which sysfs has as a directory of numbered files. */
#ifndef SOURCE_SYSFS_PORT_TABLES_H
#define SOURCE_SYSFS_PORT_TABLES_H

#include "base/arena.h"
#include "source/nldev/devices.h"

struct slot {
	uint32_t index;
	const char *text; /* NULL if it could not be read. */
};

struct port_table {
	const struct slot *items; /* By index, without those that read as zeros. */
	size_t count;
	uint32_t size; /* Of the whole table. */
};

#define SLOT_ANY (-1)

/*
 * @directory is "gids" or "pkeys"; a port that has none has no slots. The result lives in @arena.
 * If one slot is @requested, the others and the size may be left out, since reading a slot can cost
 * a firmware command.
 */
[[nodiscard]] int host_read_port_table(struct host *host, const struct device *device,
				       uint32_t port, const char *directory, int64_t requested,
				       struct arena *arena, struct port_table *slots);

#endif
