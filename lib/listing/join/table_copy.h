/* SPDX-License-Identifier: MIT */
/* A device's table, read once so that it can serve the listings of many snapshots. */
#ifndef LISTING_JOIN_TABLE_COPY_H
#define LISTING_JOIN_TABLE_COPY_H

#include "base/buf.h"
#include "base/diag.h"

struct host;
struct table;

struct table_copy {
	struct buf messages; /* Empty if it failed. */
	uint64_t cost;	     /* The rows that the kernel filled, with repeats. */
	int err;	     /* An incomplete dump has failed too. */
	struct saved_error failure;
};

/* Reads the table of the live device with this index into @copy, which holds no messages. */
void table_copy_read(struct table_copy *copy, struct host *host, const struct table *table,
		     uint32_t device);

/* Until the snapshot ends, reading that table gives @copy, or its failure. @copy is borrowed. */
void table_copy_supply(const struct table_copy *copy, struct host *host, const struct table *table,
		       uint32_t device);

#endif
