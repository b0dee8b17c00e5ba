// SPDX-License-Identifier: MIT
#include "source/proc/rdma_cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/number.h"
#include "host/files.h"
#include "host/text_fact.h"
#include "source/fact_types.h"
#include "source/proc/cgroup.h"

#define CGROUPS "/sys/fs/cgroup"

/* The search for cgroups with refusals ends when their paths have this many bytes. */
static constexpr size_t REFUSING_PATHS_SIZE_MAX = 16 << 10;

static constexpr size_t EVENTS_FILE_SIZE_MAX = 1 << 20;

static const char *const resources[] = { "hca_handle", "hca_object" };

/* Reads lines of "DEVICE hca_handle=N hca_object=N", where N may be "max". */
static bool find_number(const char *line, const char *device, const char *resource,
			uint64_t *number)
{
	size_t length = strlen(device);

	while (strncmp(line, device, length) != 0 || strncmp(line + length, " hca_", 5) != 0) {
		line = strchr(line, '\n');
		if (!line++)
			return false;
	}
	line = strstr(line + length, resource);
	line = line && line[strlen(resource)] == '=' ? line + strlen(resource) + 1 : "";
	return !number_scan_digits(&line, 10, number);
}

/* Reads "RESOURCE@suffix" from one of the files that older kernels and captures lack. */
static bool read_history(struct host *host, const struct cgroup_limit *limit, const char *file,
			 const char *suffix, uint64_t *number)
{
	CLEANUP(buf_free) struct buf text = {};
	char key[32];
	OPTIONAL_FACTS_SCOPE(host);

	snprintf(key, sizeof(key), "%s%s", limit->resource, suffix);
	return !host_read(host, &text, "%s/%s", limit->directory, file) &&
	       find_number(buf_get_string(&text), limit->device, key, number);
}

struct limit_visitor {
	struct host *host;
	int (*visit)(const struct cgroup_limit *limit, void *data);
	void *data;
};

/* The length of NAME in "NAME index=N", which is how the kernel writes a name that repeats. */
static size_t get_name_length(const char *device)
{
	const char *index = strstr(device, " index=");

	return index ? (size_t)(index - device) : strlen(device);
}

static int visit_cgroup(const char *directory, bool own_hierarchy, void *data)
{
	const struct limit_visitor *visitor = data;
	struct host *host = visitor->host;
	CLEANUP(buf_free) struct buf limits = {}, use = {}, device = {}, name = {};
	const char *line, *end;
	int err = 0;

	/* A cgroup in which the controller is not enabled has no such files. */
	if (host_read(host, &limits, "%s/rdma.max", directory) ||
	    host_read(host, &use, "%s/rdma.current", directory))
		limits.length = 0;
	for (line = buf_get_string(&limits); !err && (end = strstr(line, " hca_handle="));
	     line += *line == '\n') {
		device.length = 0;
		buf_add(&device, line, (size_t)(end - line));
		name.length = 0;
		buf_add(&name, line, get_name_length(buf_get_string(&device)));
		for (size_t i = 0; !err && i < ARRAY_SIZE(resources); i++) {
			struct cgroup_limit found = { directory, buf_get_string(&device),
						      resources[i],
						      .device_name = buf_get_string(&name) };

			if (!find_number(line, found.device, found.resource, &found.limit))
				continue;
			find_number(buf_get_string(&use), found.device, found.resource,
				    &found.used);
			if (read_history(host, &found, "rdma.events.local", ".max",
					 &found.refusals))
				read_history(host, &found, "rdma.peak", "", &found.peak);
			err = visitor->visit(&found, visitor->data);
		}
		line = strchrnul(end, '\n');
	}
	return err;
}

int host_read_cgroup_limits(struct host *host, uint32_t process,
			    int (*visit)(const struct cgroup_limit *limit, void *data), void *data)
{
	return host_each_cgroup(host, process, "rdma", visit_cgroup,
				&(struct limit_visitor){ host, visit, data });
}

/* Whether a limit of the cgroup @name in @parent, or of a descendant, has refused a request. */
static bool has_refusals(const char *parent, const char *name)
{
	CLEANUP(buf_free) struct buf path = {}, events = {};

	buf_printf(&path, "%s/%s/rdma.events", parent, name);

	AUTO_CLOSE int fd = open(buf_get_string(&path), O_RDONLY | O_CLOEXEC);

	if (fd < 0 || buf_read(&events, fd, EVENTS_FILE_SIZE_MAX))
		return false;
	for (const char *count = buf_get_string(&events); (count = strstr(count, ".max="));) {
		count += strlen(".max=");
		if (*count != '0')
			return true;
	}
	return false;
}

/* Appends a line to @paths for each child of the cgroup @path that has_refusals(). */
static void add_refusing_children(struct buf *paths, const char *path, size_t length)
{
	CLEANUP(buf_free) struct buf parent = {};
	DIR *directory;

	buf_printf(&parent, CGROUPS "%.*s", (int)length, path);
	directory = parent.failed ? nullptr : opendir(buf_get_string(&parent));
	paths->failed |= parent.failed;
	if (!directory)
		return;
	for (const struct dirent *entry;
	     paths->length < REFUSING_PATHS_SIZE_MAX && (entry = readdir(directory));)
		if (entry->d_type == DT_DIR && *entry->d_name != '.' &&
		    has_refusals(parent.data, entry->d_name))
			buf_printf(paths, "%s/%s\n", parent.data + strlen(CGROUPS), entry->d_name);
	closedir(directory);
}

/* A breadth-first search, whose queue is its result. rdma.events prunes each subtree without any.
 */
static int produce_refusing_cgroups(struct host *host, const void *unused, const struct sink *sink)
{
	struct buf paths = {};

	add_refusing_children(&paths, "", 0);
	for (size_t offset = 0, length; !paths.failed && offset < paths.length;
	     offset += length + 1) {
		const char *path = buf_get_string(&paths) + offset;

		length = strcspn(path, "\n");
		add_refusing_children(&paths, path, length);
	}
	return text_fact_send(host, sink, &paths, 0);
}

const struct fact_type cgroup_refusals_fact = {
	.key = "cgroup-refusals",
	.lines = "<cgroup>",
	.produce = produce_refusing_cgroups,
};

int host_read_refusing_cgroups(struct host *host,
			       int (*visit)(const struct cgroup_limit *limit, void *data),
			       void *data)
{
	CLEANUP(buf_free) struct buf paths = {}, directory = {};
	struct limit_visitor visitor = { host, visit, data };
	int err = 0;

	OPTIONAL_FACTS_SCOPE(host);
	if (host_read_fact(host, FACT(cgroup_refusals_fact, nullptr), &paths))
		return host_get_fatal_error(host);
	for (const char *path = buf_get_string(&paths), *end; !err && (end = strchr(path, '\n'));
	     path = end + 1) {
		directory.length = 0;
		buf_printf(&directory, CGROUPS "%.*s", (int)(end - path), path);
		err = directory.failed ? host_fail_no_memory(host) :
					 visit_cgroup(buf_get_string(&directory), false, &visitor);
	}
	return err;
}

struct failure_search {
	struct host *host;
	const char *device_keys[2]; /* With the index, and without. */
	uint64_t count;
};

/* Returns 1 at the innermost cgroup that has rdma.events, which counts its descendants too. */
static int count_failures(const char *directory, bool own_hierarchy, void *data)
{
	struct failure_search *search = data;
	bool found = false;

	for (size_t i = 0; !found && i < ARRAY_SIZE(search->device_keys); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(resources); j++) {
			struct cgroup_limit limit = { directory, search->device_keys[i],
						      resources[j] };
			uint64_t count;

			if (!read_history(search->host, &limit, "rdma.events", ".alloc_fail",
					  &count))
				break;
			search->count += count;
			found = true;
		}
	}
	return found;
}

bool host_cgroup_failures(struct host *host, uint32_t process, const struct device *device,
			  uint64_t *count)
{
	CLEANUP(buf_free) struct buf indexed_name = {};

	buf_printf(&indexed_name, "%s index=%u", device->name, device->index);

	struct failure_search search = { host, { buf_get_string(&indexed_name), device->name } };

	OPTIONAL_FACTS_SCOPE(host);
	bool found = host_each_cgroup(host, process, "rdma", count_failures, &search) > 0;

	*count = search.count;
	return found;
}
