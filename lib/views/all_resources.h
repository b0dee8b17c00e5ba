/* SPDX-License-Identifier: MIT */
/* Every resource of a device, of every kind, in one pass. */
#ifndef VIEWS_ALL_RESOURCES_H
#define VIEWS_ALL_RESOURCES_H

#include "objects/resource/resource.h"
#include "views/views.h"

struct resource_scan {
	struct host *host;
	const struct device *device;
	/* Returns 0 to continue. Anything else ends the scan and is its result. */
	int (*visit)(const struct resource_scan *scan, const struct attrs *resource);
	void *data;
	unsigned int skipped;	 /* Has 1 << kind for each excluded kind. */
	unsigned int failed;	 /* The kinds that could not be listed. */
	unsigned int partial;	 /* The kinds that were listed with rows missing. */
	enum resource_kind kind; /* The kind that is being listed. */
	bool halted;		 /* .visit ended the scan. */
};

/*
 * Passes each resource to scan->visit, driver QPs included. Kinds that cannot be listed are named
 * in a diagnostic, and it is an error only if none can. A kind that this kernel has no table for is
 * silently marked as failed. The members after .skipped start zeroed.
 */
[[nodiscard]] int scan_resources(struct resource_scan *scan);

/* Has 1 << kind for each value of the listing's field "kind" that its filters rule out. */
unsigned int get_excluded_kinds(struct listing *listing);

/* The resource's id among those of its kind, such as its lqpn or mrn. */
uint32_t resource_get_id(enum resource_kind kind, const struct attrs *resource);

#endif
