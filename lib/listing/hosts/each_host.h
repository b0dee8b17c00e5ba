/* SPDX-License-Identifier: MIT */
/* Runs a listing on the hosts of its list, one at a time. */
#ifndef LISTING_HOSTS_EACH_HOST_H
#define LISTING_HOSTS_EACH_HOST_H

#include "listing/hosts/host_list.h"
#include "listing/listing.h"

/* The field that every object has, unless it is listed .host_independent. */
extern const struct field host_field;

/*
 * Calls @list with listing->host set to each host in turn, within a snapshot of it. Nothing of a
 * host may be kept past the call, except its host_get_name() if there are several.
 *
 * With several hosts, diagnostics name their host. One that fails is reported and the others
 * continue; only if all fail is that an error. The first form leaves out the hosts that the filters
 * on "host" and on devices exclude, and fails for a named device that no host has.
 */
[[nodiscard]] int listing_each_host(struct listing *listing, list_fn *list);
[[nodiscard]] int listing_each_host_unfiltered(struct listing *listing, list_fn *list);

/* Calls @list for the host called @name, or returns -ENOENT. May be called during a walk. */
[[nodiscard]] int listing_run_on_host(struct listing *listing, const char *name, list_fn *list);

#endif
