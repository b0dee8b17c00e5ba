/* SPDX-License-Identifier: MIT */
/* The hardware's own dumps of resources. A reply has the bytes, but not the id. */
#ifndef SOURCE_NLDEV_RAW_H
#define SOURCE_NLDEV_RAW_H

#include "source/nldev/restrack/table.h"

/* Handles a dump, which is valid during the call. Returns 0 to continue. */
typedef int raw_fn(const uint8_t *bytes, size_t length, void *data);

struct raw_read {
	const struct table *table;
	enum nldev_command command;
	const struct device *device;
	raw_fn *visit;
	void *data;
};

/* Reads the dump of the object in @row. Fails with -EAGAIN for a QP that has no port. */
[[nodiscard]] int host_read_raw_dump(struct host *host, const struct raw_read *read,
				     const struct attrs *row);

/* Reads the dump of the object with @key. @port is 0 unless the table is per port. */
[[nodiscard]] int host_read_raw_by_key(struct host *host, const struct raw_read *read,
				       uint32_t port, uint32_t key);

/* Reads the dumps of the whole table. It ends at the first object that the driver fails on. */
[[nodiscard]] int host_read_raw_table(struct host *host, const struct raw_read *read);

/* False only for a capture that has no raw dumps, or that requested those of QP 0 and QP 1 too. */
bool host_skips_special_qps(struct host *host);

#endif
