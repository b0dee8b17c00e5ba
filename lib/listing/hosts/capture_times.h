/* SPDX-License-Identifier: MIT */
/* Finds the captures of a list that do not show the same moment as the others. */
#ifndef LISTING_HOSTS_CAPTURE_TIMES_H
#define LISTING_HOSTS_CAPTURE_TIMES_H

#include "listing/hosts/host_list.h"

/*
 * Removes each capture of a machine that has a newer one, with a warning. The entries have their
 * hosts' own names, and only those that share a name are opened.
 */
[[nodiscard]] int host_list_drop_superseded(struct host_list *list);

/* Names the captures from other times in warnings, and sets .stale of the much older ones. */
[[nodiscard]] int host_list_check_times(struct host_list *list);

#endif
