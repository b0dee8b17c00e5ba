/* SPDX-License-Identifier: MIT */
/* The counters in sysfs. Reading one can make a driver log an error, or crash a kernel. */
#ifndef SOURCE_SYSFS_COUNTER_FILES_H
#define SOURCE_SYSFS_COUNTER_FILES_H

#include "source/nldev/devices.h"

/* Files that the kernel fills with one call to the driver, so that they fail together. */
struct counter_group {
	const struct device *device;
	const char *directory;
	bool extended; /* The files of counters/ that come from PortCountersExtended. */
};

/*
 * After a failure the file is not read for a while, and gives the same error at once. If no file
 * of its group has ever been read successfully, that holds for the whole group.
 */
[[nodiscard]] int read_counter_file(struct host *host, const struct counter_group *group,
				    const char *file, uint64_t *value);

bool counter_group_is_paused(struct host *host, const struct counter_group *group);

/*
 * Whether it is proved safe to open the files in the device's own hw_counters/. Outside the initial
 * network namespace, that crashes kernels without the fix of 2025.
 */
bool device_counters_are_safe(struct host *host, const struct device *device);

#endif
