/* SPDX-License-Identifier: MIT */
/* Which network namespace a device or a row belongs to. Each is NULL unless the user chose any. */
#ifndef LISTING_HOSTS_ROW_NETNS_H
#define LISTING_HOSTS_ROW_NETNS_H

#include "host/netns.h"
#include "listing/listing.h"

/*
 * The field that every object has, unless it is listed .host_independent or has its own of that
 * name.
 */
extern const struct field netns_field;

/*
 * In exclusive mode, the namespace that has the device. In shared mode all have it, so this is the
 * chosen one, or among all of them the one that has the interface of its first port.
 */
struct netns *device_get_netns(struct host *host, const struct device *device);

/* Whether processes in the current namespace can use the device. */
bool device_is_visible(struct host *host, const struct device *device);

/*
 * Calls @list from the namespace of the process @pid. Uses the current one if @pid is NULL, if the
 * user chose a namespace, or if the process's cannot be entered or was not captured.
 */
[[nodiscard]] int listing_run_in_netns(struct listing *listing, const char *pid, list_fn *list);

#endif
