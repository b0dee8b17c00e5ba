/* SPDX-License-Identifier: MIT */
/*
 * Distinguishes devices of one name, which different network namespaces can have since Linux 7.3.
 */
#ifndef SOURCE_NLDEV_DEVICE_NAMES_H
#define SOURCE_NLDEV_DEVICE_NAMES_H

#include "base/arena.h"
#include "source/nldev/devices.h"

/* Sets .indexed_name where it is needed, and routes each device's sysfs paths to its namespace. */
[[nodiscard]] int assign_unique_names(struct host *host, struct device *devices, size_t count,
				      struct arena *arena);

/* @name is a name or "NAME index=N". Of several matches, the one in @preferred is returned. */
const struct device *find_device_by_name(const struct device_list *list, const char *name,
					 const struct netns *preferred);

#endif
