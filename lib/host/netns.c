// SPDX-License-Identifier: MIT
/* Reading from another network namespace. */
#include "host/netns.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/file_types.h"

#define OWN_NETNS "/proc/thread-self/ns/net"
#define SYSFS "/sys/"

void *netns_get_cache(struct host *host, const struct cache_kind *kind)
{
	void *state = cache_get(host->netns ? &host->netns->caches : &host->caches, kind);

	if (!state)
		host_fail_no_memory(host);
	return state;
}

static int fail_to_enter(struct host *host, const char *description, int err)
{
	return diag_fail_as(host->diag, exhaustion_record(err),
			    err == -EPERM ? ERROR_NETNS_DENIED : ERROR_OTHER, "cannot enter %s: %s",
			    description,
			    err == -EPERM ? "that needs CAP_SYS_ADMIN; run as root" :
					    strerror(-err));
}

/* Entering one's own namespace changes nothing, and proves that setns() can return to it. */
static int open_original_netns(void)
{
	AUTO_CLOSE int fd = open(OWN_NETNS, O_RDONLY | O_CLOEXEC);

	return fd < 0 || setns(fd, CLONE_NEWNET) ? -errno : MOVE(fd, -1);
}

int netns_check_privilege(struct host *host)
{
	AUTO_CLOSE int fd = open_original_netns();

	return fd < 0 ? fail_to_enter(host, "other network namespaces", fd) : 0;
}

/* The process may have ended or moved, and the name may have been given to another namespace. */
static int open_if_same(const struct netns *netns, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	if (fd < 0)
		return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -errno : -ESTALE;
	return !fstat(fd, &status) && status.st_ino == netns->inode ? MOVE(fd, -1) : -ESTALE;
}

static int open_netns(const struct netns *netns)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/ns/net", netns->pid);
	fd = netns->pid ? open_if_same(netns, path) : -ESTALE;
	snprintf(path, sizeof(path), "%s%s", strchr(netns->name, '/') ? "" : NETNS_NAMED,
		 netns->name);
	return fd == -ESTALE ? open_if_same(netns, path) : fd;
}

int netns_enter(struct host *host, const struct netns *netns, int *original_netns_fd)
{
	char description[DIAG_LENGTH];

	*original_netns_fd = -1;
	if (!netns_is_foreign(host, netns))
		return 0;

	AUTO_CLOSE int target_fd = open_netns(netns);
	if (target_fd == -ESTALE)
		return diag_fail(host->diag, target_fd, "the network namespace %s has ended",
				 netns->name);

	AUTO_CLOSE int original_fd = target_fd < 0 ? target_fd : open_original_netns();
	if (original_fd >= 0 && !setns(target_fd, CLONE_NEWNET)) {
		*original_netns_fd = MOVE(original_fd, -1);
		return 0;
	}

	int err = original_fd < 0 ? original_fd : -errno;
	if (err == -EINVAL)
		return diag_fail(host->diag, err, "'%s' is not a network namespace", netns->name);
	snprintf(description, sizeof(description), "the network namespace %s", netns->name);
	return fail_to_enter(host, description, err);
}

void netns_leave(int original_netns_fd)
{
	int saved_errno = errno;

	if (original_netns_fd < 0)
		return;
	/* open_original_netns() has tested this call, so only ENOMEM can fail it. */
	while (setns(original_netns_fd, CLONE_NEWNET) && errno == ENOMEM)
		sched_yield();
	close(original_netns_fd);
	errno = saved_errno;
}

/* The mount is attached nowhere, so it ends with its descriptor, even if we are killed. */
static int mount_sysfs(void)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "sysfs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0))
		return -errno;

	int root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	return root < 0 ? -errno : root;
}

/* Only the latest mount stays open, so that any number of namespaces needs one descriptor. */
static int open_sysfs(struct host *host, const struct netns *netns)
{
	struct namespaces *all = host->namespaces;
	int original_netns_fd, root, err;

	if (all->mounted == netns)
		return 0;
	err = netns_enter(host, netns, &original_netns_fd);
	if (err)
		return err;
	root = mount_sysfs();
	netns_leave(original_netns_fd);
	if (root < 0)
		return diag_fail(host->diag, exhaustion_record(root),
				 "cannot mount the sysfs of the network namespace %s: %s",
				 netns->name,
				 root == -ENOSYS ? "that needs Linux 5.2" : strerror(-root));
	if (all->mounted)
		close(all->sysfs);
	all->mounted = netns;
	all->sysfs = root;
	return 0;
}

struct device_route {
	const char *name;
	const struct netns *netns;
};

int netns_add_device(struct host *host, const char *unique_name, const char *name,
		     const struct netns *netns)
{
	struct device_route *route = map_add(&host->namespaces->by_device, unique_name,
					     strlen(unique_name), sizeof(*route), nullptr);

	if (!route)
		return host_fail_no_memory(host);
	*route = (struct device_route){ name, netns };
	return 0;
}

/*
 * Replaces a device's unique name in *@path with its name, and returns the namespace that has the
 * file, or nullptr if every namespace has the same one.
 */
static const struct netns *resolve_device_path(struct host *host, const char **path)
{
	struct buf *resolved = &host->namespaces->resolved_path;
	bool is_interface_file = find_file_type(*path)->scope == FACT_SCOPE_NETNS;

	if (strncmp(*path, SYSFS_DEVICES "/", strlen(SYSFS_DEVICES "/")) != 0)
		return is_interface_file || !strcmp(*path, SYSFS_DEVICES) ? host->netns : nullptr;

	const char *device = *path + strlen(SYSFS_DEVICES "/");
	size_t length = strcspn(device, "/");
	const struct device_route *route = map_find(&host->namespaces->by_device, device, length);

	if (!route)
		return host->netns;
	resolved->length = 0;
	buf_printf(resolved, SYSFS_DEVICES "/%s%s", route->name, device + length);
	*path = buf_get_string(resolved);
	return is_interface_file ? host->netns : route->netns;
}

int netns_resolve(struct host *host, const char **path, int *directory)
{
	const struct netns *netns = nullptr;
	int err;

	*directory = AT_FDCWD;
	if (host->namespaces && !strncmp(*path, SYSFS, strlen(SYSFS)))
		netns = resolve_device_path(host, path);
	if (host->namespaces && host->namespaces->resolved_path.failed)
		return host_fail_no_memory(host);
	if (!netns_is_foreign(host, netns))
		return 0;
	err = open_sysfs(host, netns);
	if (err)
		return err;
	*directory = host->namespaces->sysfs;
	*path += strlen(SYSFS);
	return 0;
}
