/* SPDX-License-Identifier: MIT */
/* Lets the listings of one snapshot share the dump of a table, at the price of its memory. */
#ifndef SOURCE_NLDEV_RESTRACK_DUMP_CACHE_H
#define SOURCE_NLDEV_RESTRACK_DUMP_CACHE_H

#include "source/nldev/restrack/table.h"

/* Caches the table's dumps until the snapshot ends. A lack of memory is a fatal error. */
void snapshot_cache_table(struct host *host, const struct table *table);

/* Until the snapshot ends, @produce serves every read of this table of the device. */
void snapshot_supply_table(struct host *host, const struct table *table, uint32_t device,
			   produce_fn *produce, const void *argument);

/* As host_stream_fact(), for the fact that holds the messages of @read. */
[[nodiscard]] int table_stream(struct host *host, const struct table_read *read,
			       const struct sink *sink);

#endif
