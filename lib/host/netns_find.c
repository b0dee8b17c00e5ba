// SPDX-License-Identifier: MIT
/* Finds the network namespaces of this machine: those that are mounted or have a process. */
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/number.h"
#include "host/files.h"
#include "host/netns.h"
#include "host/text_fact.h"

struct search {
	struct host *host;
	struct map by_inode; /* Of struct netns. */
	struct buf order;    /* Pointers to the same. */
	unsigned long refused;
	uint64_t own;
};

static struct netns *add_netns(struct search *search, uint64_t inode)
{
	bool added = false;
	struct netns *netns =
		map_add(&search->by_inode, &inode, sizeof(inode), sizeof(*netns), &added);

	if (netns && added) {
		netns->inode = inode;
		buf_add(&search->order, &netns, sizeof(struct netns *));
	}
	return netns;
}

static struct netns *add_process_netns(struct search *search, uint32_t pid)
{
	struct netns *netns = nullptr;
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/ns/net", pid);
	if (!stat(path, &status))
		netns = add_netns(search, status.st_ino);
	else if (errno == EACCES || errno == EPERM)
		search->refused++;
	if (netns && !netns->pid)
		netns->pid = pid;
	return netns;
}

static int add_process_namespaces(struct search *search)
{
	CLEANUP(buf_free) struct buf names = {};
	int err = host_read_directory(search->host, &names, "/proc");
	uint64_t pid;

	for (const char *name = nullptr; (name = name_list_next(&names, name));)
		if (!number_parse(name, UINT32_MAX, &pid))
			add_process_netns(search, (uint32_t)pid);
	return err;
}

/* The kernel writes a blank or a backslash in a mount point as an octal escape. */
static void unescape_mount_point(char *path)
{
	char *out = path;

	for (const char *at = path; *at; at++) {
		if (*at == '\\' && strspn(at + 1, "01234567") >= 3 &&
		    strncmp(at, "\\012", 4) != 0) {
			*out++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
			at += 3;
		} else {
			*out++ = *at;
		}
	}
	*out = '\0';
}

static void add_mount(struct search *search, char *line)
{
	const char *root, *name;
	struct netns *netns;
	uint64_t inode;
	char *path;

	for (int skipped = 0; skipped < 3; skipped++)
		strsep(&line, " ");
	root = strsep(&line, " ");
	path = strsep(&line, " ");
	if (!path || strncmp(root, NETNS_UNNAMED, strlen(NETNS_UNNAMED)) != 0)
		return;
	root += strlen(NETNS_UNNAMED);
	netns = number_scan_digits(&root, 10, &inode) ? nullptr : add_netns(search, inode);
	if (!netns || (netns->name && !strchr(netns->name, '/')))
		return;
	unescape_mount_point(path);
	name = strncmp(path, NETNS_NAMED, strlen(NETNS_NAMED)) ? path : path + strlen(NETNS_NAMED);
	if (strchr(name, '/') || !strcmp(name, NETNS_OF_HOST))
		name = path;
	netns->name = arena_string(&search->by_inode.arena, name);
}

static int add_mounted_namespaces(struct search *search)
{
	CLEANUP(buf_free) struct buf mounts = {};
	int err = host_read(search->host, &mounts, "/proc/self/mountinfo");
	char *rest = err ? nullptr : mounts.data;

	for (char *line; (line = strsep(&rest, "\n"));)
		add_mount(search, line);
	return err;
}

/* The host's own comes first, or else ours. Process 1 of a pod is not the host's. */
static int find_namespaces(struct search *search)
{
	struct netns *netns = nullptr;
	struct stat status;
	int err;

	if (stat("/proc/thread-self/ns/net", &status))
		return diag_fail(search->host->diag, -ENOENT,
				 "cannot find the network namespaces: that needs our own /proc");
	search->own = status.st_ino;
	if (!stat("/proc/self/ns/pid", &status) && status.st_ino == FIRST_PID_NAMESPACE)
		netns = add_process_netns(search, 1);
	if (netns)
		netns->name = NETNS_OF_HOST;
	search->refused = 0;
	add_netns(search, search->own);
	err = add_mounted_namespaces(search) ?: add_process_namespaces(search);
	if (err)
		return diag_wrap(search->host->diag, err, "cannot find the network namespaces: %s",
				 search->host->diag->error);
	for (size_t i = 0; i < BUF_COUNT(&search->order, struct netns *); i++) {
		netns = BUF_ITEMS(&search->order, struct netns *)[i];
		if (!netns->name)
			netns->name = arena_printf(&search->by_inode.arena,
						   NETNS_UNNAMED "%" PRIu64 "]", netns->inode);
	}
	return search->order.failed || search->by_inode.arena.failed ?
		       host_fail_no_memory(search->host) :
		       0;
}

static int find_chosen_netns(struct search *search, const char *choice, struct netns **chosen)
{
	bool is_number = !choice[strspn(choice, "0123456789")];
	struct diag *diag = search->host->diag;
	const char *path = choice;
	struct statfs system;
	struct stat status;

	for (size_t i = 0; i < BUF_COUNT(&search->order, struct netns *); i++) {
		*chosen = BUF_ITEMS(&search->order, struct netns *)[i];
		if (!strcmp((*chosen)->name, choice))
			return 0;
	}
	if (!strchr(choice, '/'))
		path = arena_printf(&search->by_inode.arena,
				    is_number ? "/proc/%s/ns/net" : NETNS_NAMED "%s", choice);
	if (!path)
		return host_fail_no_memory(search->host);
	if (stat(path, &status) || statfs(path, &system)) {
		int err = -errno;

		if (err == -ENOENT)
			return diag_fail(diag, err, "there is no network namespace %s'%s'",
					 is_number ? "or process " : "", choice);
		return netns_check_privilege(search->host) ?:
			       diag_fail(diag, err, "cannot open the network namespace '%s': %s",
					 choice, strerror(-err));
	}
	if (system.f_type != NSFS_MAGIC)
		return diag_fail(diag, -EINVAL, "'%s' is not a network namespace", choice);
	*chosen = add_netns(search, status.st_ino);
	if (*chosen && !(*chosen)->name)
		(*chosen)->name = path;
	return *chosen ? 0 : host_fail_no_memory(search->host);
}

static void format_netns(struct buf *text, const struct netns *netns)
{
	buf_printf(text, "netns %" PRIu64 " %u %s\n", netns->inode, netns->pid, netns->name);
}

static int format_all_namespaces(struct search *search, struct buf *text)
{
	buf_printf(text, "all 1\nrefused %lu\n", search->refused);
	for (size_t i = 0; i < BUF_COUNT(&search->order, struct netns *); i++)
		format_netns(text, BUF_ITEMS(&search->order, struct netns *)[i]);
	return netns_check_privilege(search->host);
}

static int format_chosen_netns(struct search *search, const char *choice, struct buf *text)
{
	struct netns *chosen = nullptr;
	int original_netns_fd, err = find_chosen_netns(search, choice, &chosen);

	if (err || !chosen)
		return err;
	err = netns_enter(search->host, chosen, &original_netns_fd);
	if (err)
		return err;
	netns_leave(original_netns_fd);
	format_netns(text, chosen);
	return 0;
}

static void search_free(struct search *search)
{
	map_free(&search->by_inode);
	buf_free(&search->order);
}

int namespaces_each(struct host *host, netns_fn *visit, void *data)
{
	CLEANUP(search_free) struct search search = { host };
	int err = find_namespaces(&search);

	for (size_t i = 0; !err && i < BUF_COUNT(&search.order, struct netns *); i++)
		visit(BUF_ITEMS(&search.order, struct netns *)[i], data);
	return err;
}

static int produce_namespaces(struct host *host, const void *choice, const struct sink *sink)
{
	CLEANUP(search_free) struct search search = { host };
	struct buf text = {};
	int err = find_namespaces(&search);

	host->namespaces->own = search.own;
	if (!err)
		err = strcmp(choice, NETNS_ALL) != 0 ? format_chosen_netns(&search, choice, &text) :
						       format_all_namespaces(&search, &text);
	return text_fact_send(host, sink, &text, err);
}

const struct fact_type namespaces_fact = {
	.key = "namespaces",
	.lines = "netns <number> <number> <netns>\n<all|refused> <number>",
	.produce = produce_namespaces,
};
