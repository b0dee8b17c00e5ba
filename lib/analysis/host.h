/* SPDX-License-Identifier: MIT */
/* The rules for a host as a whole. */
#ifndef ANALYSIS_HOST_H
#define ANALYSIS_HOST_H

#include "analysis/findings/finding.h"

struct device_inventory {
	size_t device_count;
	bool any_selected;
	bool all_netns;	    /* The count covers every network namespace. */
	bool may_be_hidden; /* Exclusive mode can hide the devices of other namespaces. */
	bool initial_netns;
	const char *hidden; /* The names of those that are known, or nullptr. */
};

void host_evaluate_devices(struct findings *findings, const struct topology_host *host,
			   struct device_inventory inventory);

/* For I/O with @suspect that failed with the message @error. @rtnl_blocked if rtnetlink did too. */
void host_evaluate_timeout(struct findings *findings, struct suspect suspect, const char *error,
			   bool rtnl_blocked);

#endif
