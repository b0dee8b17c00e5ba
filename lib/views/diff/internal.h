/* SPDX-License-Identifier: MIT */
/* What the files of diff share. */
#ifndef VIEWS_DIFF_INTERNAL_H
#define VIEWS_DIFF_INTERNAL_H

#include "base/map.h"
#include "views/all_resources.h"
#include "views/port_state.h"

/* These continue enum resource_kind. */
enum {
	KIND_PORT = RESOURCE_KINDS,
	KIND_GID,
	KIND_PKEY,
	KIND_COUNTER,
	KIND_DEVICE,
};

/* A value is absent if its side does not have the item. */
struct diff_row {
	unsigned int kind;
	const struct owner *owner;
	const struct device *device;
	struct value port, item, numbers[SIDES], words[SIDES], bytes[SIDES];
	struct value added, removed;
	size_t serial;
};

struct comparison {
	struct listing *listing;
	struct host *hosts[SIDES];
	const char *names[SIDES]; /* For messages. */
	uint64_t times[SIDES];
	bool other_boot;      /* No process is on both sides. */
	bool same_boot;	      /* Device indexes are comparable. */
	bool by_device;	      /* An owner's resources on several devices are not added up. */
	unsigned int skipped; /* Has 1 << kind for each kind that the filters exclude. */
	bool has_contexts,
		lacks_contexts; /* Some driver of the earlier side gave, or gives no, dumps. */
	const struct device *shown_device; /* For the rows of the pair that is being compared. */
	struct arena arena;
	struct map owners, totals; /* Of struct diff_owner and struct diff_row. */
	struct buf changes;	   /* Of struct diff_row. */
};

/* One device as each side has it, or nullptr on the side that lacks it. */
typedef const struct device *device_pair[SIDES];

struct paired_devices {
	device_pair sides;
};

/* Appends a struct paired_devices to the empty @pairs for each device of either list. */
void pair_devices(const struct device_list lists[SIDES], bool same_boot, struct buf *pairs);

/* The members that the objects of diff share. */
#define DIFF_OBJECT               \
	.host_independent = true, \
	PARAMETERS({ DIFF_EARLIER, .keyword = "the path of a capture" }, { DIFF_LATER })

/* Opens both sides, and calls @compare. */
[[nodiscard]] int comparison_run(struct listing *listing,
				 int (*compare)(struct comparison *comparison));

/* Calls @compare for each pair of devices that the filters admit, with .shown_device set. */
[[nodiscard]] int compare_devices(struct comparison *comparison,
				  int (*compare)(struct comparison *comparison,
						 const device_pair devices));

/* For compare_resources(), devices[OLD] may be nullptr. */
[[nodiscard]] int compare_resources(struct comparison *comparison, const device_pair devices);
[[nodiscard]] int compare_ports(struct comparison *comparison, const device_pair devices);

/* After the last device, turns the totals that differ into rows. */
[[nodiscard]] int record_resource_changes(struct comparison *comparison);

[[nodiscard]] int record_change(struct comparison *comparison, const struct diff_row *change);

/* Turns a failure on one side into a diagnostic that names the side. Returns a fatal error. */
[[nodiscard]] int report_side_failure(struct comparison *comparison, enum side side,
				      const struct device *device, int err);

#endif
