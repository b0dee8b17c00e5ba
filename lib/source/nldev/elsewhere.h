/* SPDX-License-Identifier: MIT */
/* The devices that exclusive mode hides, because another network namespace has them. */
#ifndef SOURCE_NLDEV_ELSEWHERE_H
#define SOURCE_NLDEV_ELSEWHERE_H

#include "host/host.h"

struct elsewhere {
	const char **names; /* In natural order. */
	size_t count;
	const char *folded; /* As in "mlx5_[2-9]", or NULL if there are none. */
};

/* Whether the mode is exclusive, and not all namespaces are selected. */
bool devices_may_be_elsewhere(struct host *host);

/*
 * Needs no privilege. The result is valid for the snapshot. A device without a verbs node is not
 * found, and a failure finds nothing.
 */
struct elsewhere find_hidden_devices(struct host *host);
bool device_is_elsewhere(struct host *host, const char *name);

#endif
