/* SPDX-License-Identifier: MIT */
/* A collector turns the rows of one listing into samples. */
#ifndef METRICS_COLLECTOR_H
#define METRICS_COLLECTOR_H

#include "listing/device_identity.h"
#include "listing/query/query.h"
#include "metrics/exposition.h"
#include "metrics/metrics.h"
#include "views/views.h"

struct scrape {
	const struct metrics_plan *plan;
	struct session *session;
	struct exposition page;
	struct diag_scope scope;
	const struct collector *collector; /* The one that is running. */
	const char *device_filter; /* Matches the devices that are not excluded; nullptr for all. */
	bool lacks_devices;	   /* The device list is incomplete, which fails every collector. */
	bool has_qp_dumps;	   /* plan->qp_dumps has been supplied to the session. */
};

/* Each row adds to the series that its device, its port and .labels name. */
struct metric {
	struct family family;
	const char *field;	   /* Its value. Without a field each row counts 1. */
	const char *const *labels; /* More fields, ending with NULL. */
	const char *when;	   /* Only rows in which this field... */
	uint64_t is;		   /* ...has this value. */
	/* Optional: adds the row's samples in its own way. The labels have been given once. */
	void (*add)(struct scrape *scrape, const struct metric *metric, struct row *row);
};

struct collector {
	const char *name;
	const struct object *object;  /* Listed for one device at a time. */
	const struct metric *metrics; /* Ends with a row that has no name. */
	/* Its values add up rows. They start at 0, unless labelled, and go if a row is missing. */
	bool sums;
	int (*collect)(struct scrape *scrape); /* Optional, in place of all the above. */
};

/* Ends with a row that has no name. */
extern const struct collector collectors[];
extern const struct name resource_kinds[RESOURCE_KINDS];

/* Lists @object on @device, or with NULL on all the devices that are not excluded. */
[[nodiscard]] int scrape_each(struct scrape *scrape, const struct object *object,
			      const struct device *device, row_fn *visit, void *data);

/* Makes the query that scrape_each() runs. Free it even if this fails. */
[[nodiscard]] int scrape_query(struct query **query, struct scrape *scrape,
			       const struct object *object, const struct device *device);

/* The values of the labels "device" and "ifindex". The second is absent unless it is needed. */
struct device_labels {
	struct value name, index;
};

struct device_labels get_device_labels(struct row *row);
void add_device_labels(struct exposition *page, struct device_labels labels);

/* Gives the next sample the row's device, its port and the metric's own labels. */
void metric_add_labels(struct exposition *page, const struct metric *metric, struct row *row);

[[nodiscard]] int collect_owners(struct scrape *scrape);

/* These two need plan->qp_dumps. A diagnostic fails the running collector, but leaves its series.
 */
void scrape_renew_qp_dumps(struct scrape *scrape);
[[nodiscard]] int scrape_report_qp_dump_errors(struct scrape *scrape);

/* Whether the QPs of the row's device come from a dump that began before this collection. */
bool scrape_has_old_qps(const struct scrape *scrape, struct row *row);

/* Adds whether each device has timed out, and the age of its dump of QPs. */
void scrape_add_device_status(struct scrape *scrape);

#endif
