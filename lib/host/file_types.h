/* SPDX-License-Identifier: MIT */
#ifndef HOST_FILE_TYPES_H
#define HOST_FILE_TYPES_H

#include "host/fact.h"

#define SYSFS_DEVICES "/sys/class/infiniband"

/* The family that @path belongs to. Never nullptr. */
const struct fact_type *find_file_type(const char *path);

#endif
