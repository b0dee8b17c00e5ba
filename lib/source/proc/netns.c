// SPDX-License-Identifier: MIT
#include "source/proc/netns.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "host/files.h"
#include "host/netns.h"

/* A message is too short for all of a busy node's pods. */
#define DESCRIBED_BYTES 600

static int open_path(const char *before, const char *name, const char *after)
{
	char path[PATH_MAX];
	int fd;

	if (snprintf(path, sizeof(path), "%s%s%s", before, name, after) >= PATH_MAX)
		return -ENAMETOOLONG;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? -errno : fd;
}

int namespace_open(struct host *host, const char *name)
{
	bool is_path = strchr(name, '/'), is_number = !name[strspn(name, "0123456789")];
	int fd = open_path(is_path ? "" : NETNS_NAMED, name, "");

	if (fd == -ENOENT && !is_path)
		fd = open_path("/var" NETNS_NAMED, name, "");
	if (fd == -ENOENT && is_number)
		fd = open_path("/proc/", name, "/ns/net");
	if (fd >= 0)
		return fd;
	if (fd == -ENOENT)
		return diag_fail(host->diag, fd, "there is no network namespace %s'%s'",
				 is_number ? "or process " : "", name);
	return diag_fail(host->diag, fd, "cannot open the network namespace '%s': %s", name,
			 strerror(-fd));
}

struct netns_list {
	struct host *host;
	struct buf *out;
	unsigned long visited, omitted;
};

static void describe_netns(const struct netns *netns, void *data)
{
	struct netns_list *list = data;
	CLEANUP(buf_free) struct buf name = {};

	if (!list->visited++)
		return;
	if (list->out->length > DESCRIBED_BYTES) {
		list->omitted++;
		return;
	}
	buf_add_string(list->out, list->out->length ? ", " : "");
	if (strncmp(netns->name, NETNS_UNNAMED, strlen(NETNS_UNNAMED)) != 0) {
		buf_printf(list->out, "'%s'", netns->name);
		return;
	}
	host_read(list->host, &name, "/proc/%u/comm", netns->pid);
	buf_printf(list->out, "that of process %u (%s)", netns->pid, buf_get_string(&name));
}

void namespaces_describe(struct host *host, struct buf *out)
{
	struct netns_list list = { host, out };

	(void)namespaces_each(host, describe_netns, &list);
	if (list.omitted)
		buf_printf(out, " and %lu more", list.omitted);
}
