// SPDX-License-Identifier: MIT
#include "source/proc/cgroup.h"

#include "host/files.h"

#define CGROUPS "/sys/fs/cgroup"

/* Returns true for the controller's own hierarchy of version 1, which is preferred to version 2. */
static bool find_directory(struct buf *directory, char *lines, const char *controller)
{
	for (char *line; (line = strsep(&lines, "\n"));) {
		const char *id = strsep(&line, ":"), *controllers = strsep(&line, ":");
		bool own_hierarchy = line && !strcmp(controllers, controller);

		if (!line || (!own_hierarchy && strcmp(id, "0") != 0))
			continue;
		directory->length = 0;
		buf_printf(directory, CGROUPS "%s%s%s", own_hierarchy ? "/" : "",
			   own_hierarchy ? controller : "", line[0] && line[1] ? line : "");
		if (own_hierarchy)
			return true;
	}
	return false;
}

/* A cgroup that is not mounted, as under "ip netns exec", must not seem to have no limits. */
static int check_visible(struct host *host, const char *directory)
{
	CLEANUP(buf_free) struct buf names = {};
	int err;

	if (strstr(directory, "/.."))
		return diag_fail(host->diag, -ENOENT, "it is outside this cgroup namespace");
	if (!*directory || !strcmp(directory, CGROUPS))
		return 0;
	err = host_read_directory(host, &names, "%s", directory);
	return err ? diag_wrap(host->diag, err, "%s: %s", directory, host->diag->error) : 0;
}

int host_each_cgroup(struct host *host, uint32_t process, const char *controller, cgroup_fn *visit,
		     void *data)
{
	CLEANUP(buf_free) struct buf lines = {}, directory = {};
	int err = host_read(host, &lines, "/proc/%u/cgroup", process);
	bool own_hierarchy = false;

	if (!err) {
		own_hierarchy = find_directory(&directory, lines.data, controller);
		err = check_visible(host, buf_get_string(&directory));
	}
	while (!err && directory.length >= strlen(CGROUPS)) {
		err = visit(buf_get_string(&directory), own_hierarchy, data);
		directory.length = (size_t)(strrchr(directory.data, '/') - directory.data);
	}
	return err;
}
