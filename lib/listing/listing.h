/* SPDX-License-Identifier: MIT */
/* What an object sees of the query that is listing it. */
#ifndef LISTING_LISTING_H
#define LISTING_LISTING_H

#include "listing/object.h"
#include "model/filter.h"
#include "source/nldev/devices.h"

#define LISTING_FILTERS_MAX 64
#define LISTING_PARAMETERS_MAX 8

struct listing {
	struct host *host;
	struct host_list *hosts; /* All hosts of the query. @host is each in turn. */
	struct diag *diag;
	const struct object *object;
	enum level level;
	bool mirrors_rdma;     /* The user requested this listing; it is not part of a view. */
	bool hides_driver_qps; /* As iproute2's rdma does without -dd. See query_set_level(). */
	struct filter filters[LISTING_FILTERS_MAX];
	size_t filter_count;
	const struct device *only_device; /* Unless nullptr, see query_where_device(). */
	const char *arguments[LISTING_PARAMETERS_MAX]; /* One for each parameter of the object. */
	struct view_results results;		       /* See query_set_results(). */
	struct caches state; /* For cache_get(). Persists across runs on one host. */

	row_fn *visit;
	void *data;
	unsigned long rows; /* How many were emitted, whether or not they passed the filters. */
	bool halted; /* The visitor ended the listing, so its result is not a device's failure. */
	struct row row;
};

/*
 * Filters the row and passes it on, then clears its values. If this returns anything but 0, the
 * caller must stop and return the same.
 */
[[nodiscard]] int listing_emit(struct listing *listing);

/* An attrs_fn that emits a row made of the attributes. @data is the listing. */
[[nodiscard]] int listing_emit_attrs(const struct attrs *attrs, void *data);

#define WALK_PORTS 1
#define WALK_OPTIONAL 2

/*
 * Calls @list for each device, or each port, that the filters admit, with the row's device and
 * port set. A device that a filter names must exist. One that fails is reported and the others
 * continue; only if nothing at all could be read is that the listing's error. One that is deleted
 * or renamed meanwhile is always a diagnostic.
 *
 * The "capable" forms are for what only some drivers or kernels have. Those for which @list gives
 * -EOPNOTSUPP are named in one warning, or in the error if there are no others.
 */
[[nodiscard]] int listing_walk(struct listing *listing, list_fn *list, unsigned int flags);
#define listing_each_device(listing, list) listing_walk(listing, list, 0)
#define listing_each_port(listing, list) listing_walk(listing, list, WALK_PORTS)
#define listing_each_capable_device(listing, list) listing_walk(listing, list, WALK_OPTIONAL)
#define listing_each_capable_port(listing, list) \
	listing_walk(listing, list, WALK_PORTS | WALK_OPTIONAL)

/* Whether the filters let a device's rows pass. @port may be PORT_ANY. */
bool listing_admits(const struct listing *listing, const char *device, int64_t port);

/* Whether query_where_device() has selected a device with another index. */
static inline bool listing_excludes_index(const struct listing *listing,
					  const struct device *device)
{
	return listing->only_device && device && device->index != listing->only_device->index;
}

/* Fails for a device or port that a filter names and neither host has. @other may be NULL. */
[[nodiscard]] int listing_check_named_devices(const struct listing *listing, struct host *host,
					      struct host *other);

/* Whether a filter selects devices or ports, by name or by index. */
bool listing_selects_devices(const struct listing *listing);

/*
 * These let an object avoid reading what its filters would drop. The first gives the first filter
 * that the current row fails, or NULL. @relevant, if not NULL, says which filters to try.
 */
const struct filter *listing_find_failed_filter(struct listing *listing,
						bool (*relevant)(const struct field *field));

/* Whether a filter that is not negated selects values of the field. */
bool listing_has_positive_filter(const struct listing *listing, const char *name);

/* Whether a row could pass that has this value in the field. It clears the current row. */
bool listing_accepts(struct listing *listing, const char *name, struct value value);

/* Whether a filter lets just one number of the field pass, and which. */
bool listing_get_single_value(const struct listing *listing, const struct field *field,
			      uint64_t *number);

/* Calls @check for each value without a wildcard that a filter on the field has, until it fails. */
[[nodiscard]] int listing_check_values(struct listing *listing, const char *name,
				       int (*check)(const char *value, struct diag *diag));

/* What one of the object's parameters was set to, or NULL. A switch that is on is "". */
const char *listing_get_argument(const struct listing *listing, const char *name);

#endif
