// SPDX-License-Identifier: MIT
#include "source/proc/device_nodes.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "host/files.h"
#include "host/timeout.h"

/* Holds the entries of about 4,000 nodes. */
static constexpr size_t ENTRIES_SIZE = 128 << 10;

/* Runs in the I/O worker, since the directory may be on a file server. */
static ssize_t read_entries(const struct blocking_call *call)
{
	AUTO_CLOSE int fd = open(call->in, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	ssize_t length;
	size_t filled = 0;

	if (fd < 0)
		return -errno;
	while ((length = getdents64(fd, (char *)call->out + filled, call->out_size - filled)) > 0)
		filled += (size_t)length;
	return length < 0 ? -errno : (ssize_t)filled;
}

static bool is_node_name(const char *name)
{
	static const char *const prefixes[] = { "uverbs", "umad", "issm", "rdma_cm" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t length = strlen(prefixes[i]);

		if (!strncmp(name, prefixes[i], length))
			return !name[length + strspn(name + length, "0123456789")];
	}
	return false;
}

static int produce_nodes(struct host *host, const void *path, const struct sink *sink)
{
	CLEANUP(buf_free) struct buf entries = {};
	CLEANUP(buf_free) struct buf names = {};
	const struct blocking_call call = { .run = read_entries,
					    .fd = -1,
					    .in = path,
					    .in_size = strlen(path) + 1,
					    .out = buf_reserve(&entries, ENTRIES_SIZE),
					    .out_size = ENTRIES_SIZE };

	if (!call.out)
		return host_fail_no_memory(host);

	ssize_t length = timed_call(host, io_target_printf("file %s", (const char *)path), &call);
	if (length < 0)
		return (int)length;
	for (ssize_t offset = 0; offset < length;) {
		const struct dirent64 *entry = (const void *)(entries.data + offset);

		if (is_node_name(entry->d_name))
			buf_printf(&names, "%s/", entry->d_name);
		offset += entry->d_reclen;
	}
	return names.failed ? host_fail_no_memory(host) :
			      sink->write(names.data, names.length, sink->data);
}

int process_read_device_nodes(struct host *host, uint32_t pid, struct buf *names)
{
	char path[sizeof("/proc/4294967295/root/dev/infiniband")];

	snprintf(path, sizeof(path), "/proc/%u/root/dev/infiniband", pid);
	return host_read_path_with(host, PATH_DIRECTORY, produce_nodes, path, names, "%s", path);
}
