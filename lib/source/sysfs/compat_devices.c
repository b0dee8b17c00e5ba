// SPDX-License-Identifier: MIT
#include "source/sysfs/compat_devices.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "host/files.h"
#include "source/nldev/devices.h"

/*
 * A compat device is a sibling of its device's directory in sysfs. readdir() hides the entries of
 * other namespaces, but the parent's st_nlink counts all subdirectories, and "." and "..".
 */
static int has_hidden_sibling(struct host *host, const struct device *device)
{
	char path[PATH_MAX];
	struct stat status;
	nlink_t visible_count = 0;

	snprintf(path, sizeof(path), SYSFS_DEVICES "/%s/..", device->name);
	DIR *parent = stat(path, &status) ? nullptr : opendir(path);
	if (!parent) {
		int err = exhaustion_record(-errno);

		return diag_fail(host->diag, err, "cannot open %s: %s", path, strerror(-err));
	}
	for (const struct dirent *entry; (entry = readdir(parent));)
		visible_count += entry->d_type == DT_DIR;
	closedir(parent);
	return status.st_nlink != visible_count;
}

int host_has_compat_devices(struct host *host)
{
	struct device_list devices;
	int result = host_read_devices(host, &devices);

	for (size_t i = 0; !result && i < devices.count; i++)
		result = has_hidden_sibling(host, &devices.devices[i]);
	return result;
}
