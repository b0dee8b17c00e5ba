// SPDX-License-Identifier: MIT
#include "source/proc/cgroup_root.h"

#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/files.h"
#include "host/text_fact.h"
#include "source/fact_types.h"

/* The kernel gives the first cgroup namespace this inode on every boot. */
#define FIRST_NAMESPACE 0xeffffffbU
#define OWN_NAMESPACE "/proc/thread-self/ns/cgroup"
#define OWN_CGROUPS "/proc/thread-self/cgroup"
#define CGROUPS "/sys/fs/cgroup"

static bool is_initial_namespace(const char *namespace)
{
	struct stat status;

	return !stat(namespace, &status) && status.st_ino == FIRST_NAMESPACE;
}

/* This needs CAP_SYS_ADMIN and the host's process 1. The first setns() tests the return. */
static bool read_from_initial_namespace(struct host *host, struct buf *lines)
{
	AUTO_CLOSE int original_fd = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int initial_fd = is_initial_namespace("/proc/1/ns/cgroup") ?
					    open("/proc/1/ns/cgroup", O_RDONLY | O_CLOEXEC) :
					    -1;

	if (original_fd < 0 || initial_fd < 0 || setns(original_fd, CLONE_NEWCGROUP) ||
	    setns(initial_fd, CLONE_NEWCGROUP))
		return false;

	int err = host_read(host, lines, OWN_CGROUPS);
	while (setns(original_fd, CLONE_NEWCGROUP) && errno == ENOMEM)
		sched_yield();
	return !err;
}

static const char *get_line_path(const char *line)
{
	const char *colon = strchr(line, ':');

	colon = colon ? strchr(colon + 1, ':') : nullptr;
	return colon ? colon + 1 : nullptr;
}

/* Our namespace's root is our cgroup's path in @outside, without the suffix that is in @inside. */
static void add_roots(struct buf *text, char *outside, char *inside)
{
	for (const char *whole, *own;
	     (whole = strsep(&outside, "\n")) && (own = strsep(&inside, "\n"));) {
		const char *path = get_line_path(whole), *part = get_line_path(own);
		size_t below = part && strcmp(part, "/") != 0 ? strlen(part) : 0;

		if (path && part && strlen(path) > below && !strstr(part, CGROUP_OUTSIDE))
			buf_printf(text, "%.*s %.*s\n", (int)strcspn(whole, ":"), whole,
				   (int)(strlen(path) - below), path);
	}
}

/* The root of a mount of the host's whole tree is one ".." for each level that we are below it. */
static size_t read_mount_depth(struct host *host)
{
	CLEANUP(buf_free) struct buf mounts = {};
	char *rest = host_read(host, &mounts, "/proc/self/mountinfo") ? nullptr : mounts.data;
	size_t depth = 0;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		char root[256], point[256];

		if (sscanf(line, "%*s %*s %*s %255s %255s", root, point) == 2 &&
		    !strcmp(point, CGROUPS))
			depth = strstr(line, " - cgroup2 ") && !root[strspn(root, "/.")] ?
					strlen(root) / strlen(CGROUP_OUTSIDE) :
					0;
	}
	return depth;
}

static bool lists_own_pid(struct host *host, const char *procs)
{
	CLEANUP(buf_free) struct buf pids = {};
	char *rest = host_read(host, &pids, "%s", procs) ? nullptr : pids.data, own[16];
	bool found = false;

	snprintf(own, sizeof(own), "%d", getpid());
	for (const char *pid; !found && (pid = strsep(&rest, "\n"));)
		found = !strcmp(pid, own);
	return found;
}

/* Without privilege: searches for our pid in the host's tree of version 2, if that is mounted. */
static void search_tree(struct host *host, struct buf *text, const char *inside)
{
	const char *line = strncmp(inside, "0::", 3) ? strstr(inside, "\n0::") : inside;
	const char *own = line ? get_line_path(line) : nullptr;
	size_t depth = own ? read_mount_depth(host) : 0, tail;
	CLEANUP(buf_free) struct buf pattern = {};
	CLEANUP(globfree) glob_t found = {};

	if (!depth)
		return;
	buf_add_string(&pattern, CGROUPS);
	while (depth--)
		buf_add_string(&pattern, "/*");
	tail = pattern.length;
	buf_printf(&pattern, "%s/cgroup.procs", strcmp(own, "/") != 0 ? own : "");
	tail = pattern.length - tail;
	glob(buf_get_string(&pattern), GLOB_NOSORT | GLOB_NOESCAPE, nullptr, &found);
	for (size_t i = 0; !text->length && i < found.gl_pathc; i++) {
		const char *root = found.gl_pathv[i] + strlen(CGROUPS);

		if (lists_own_pid(host, found.gl_pathv[i]))
			buf_printf(text, "0 %.*s\n", (int)(strlen(root) - tail), root);
	}
}

static int produce_roots(struct host *host, const void *unused, const struct sink *sink)
{
	CLEANUP(buf_free) struct buf inside = {}, outside = {};
	struct buf text = {};

	if (!is_initial_namespace(OWN_NAMESPACE) && !access(OWN_NAMESPACE, F_OK) &&
	    !host_read(host, &inside, OWN_CGROUPS)) {
		if (read_from_initial_namespace(host, &outside))
			add_roots(&text, outside.data, inside.data);
		else
			search_tree(host, &text, inside.data);
	}
	return text_fact_send(host, sink, &text, 0);
}

const struct fact_type cgroup_roots_fact = {
	.key = "cgroup-roots",
	.lines = "<number> <cgroup>",
	.produce = produce_roots,
};

struct cgroup_roots {
	bool read, captured, warned;
	struct buf lines; /* The fact's text. */
};

static void release_roots(void *state)
{
	buf_free(&((struct cgroup_roots *)state)->lines);
}

static struct cgroup_roots *read_roots(struct host *host)
{
	static const struct cache_kind kind = { sizeof(struct cgroup_roots), release_roots };
	struct cgroup_roots *roots = snapshot_get_cache(host, &kind);

	if (roots && !roots->read) {
		roots->read = true;
		roots->captured =
			!host_read_fact(host, FACT(cgroup_roots_fact, nullptr), &roots->lines);
	}
	return roots && roots->captured ? roots : nullptr;
}

static bool leads_outside(const char *path)
{
	size_t length = strlen(CGROUP_OUTSIDE);

	return !strncmp(path, CGROUP_OUTSIDE, length) && (!path[length] || path[length] == '/');
}

const char *cgroup_resolve_host_path(struct host *host, const char *line, const char *path,
				     struct buf *whole)
{
	struct cgroup_roots *roots = read_roots(host);
	const char *root = roots ? buf_get_string(&roots->lines) : "";
	size_t id = strcspn(line, ":"), length;

	while (*root && (strncmp(root, line, id) != 0 || root[id] != ' '))
		root += strcspn(root, "\n") + (strchr(root, '\n') != nullptr);
	if (!*root)
		return path;
	root += id + 1;
	length = strcspn(root, "\n");
	for (; leads_outside(path); path += strlen(CGROUP_OUTSIDE))
		while (length && root[--length] != '/')
			continue;
	whole->length = 0;
	buf_add(whole, root, length > 1 ? length : 0);
	buf_add_string(whole, strcmp(path, "/") != 0 ? path : "");
	return whole->length ? buf_get_string(whole) : "/";
}

/* What is left of a path still proves a pod or a Slurm job, but a container may be part of one. */
bool cgroup_names_job(struct host *host, const char *path, enum job_kind kind)
{
	struct cgroup_roots *roots =
		leads_outside(path) && kind < JOB_POD ? read_roots(host) : nullptr;

	if (roots && !roots->warned)
		diag_report(
			host->diag, DIAG_WARNING,
			"jobs outside this cgroup namespace are unknown; mount the host's " CGROUPS
			" here, or add CAP_SYS_ADMIN");
	if (roots)
		roots->warned = true;
	return !roots && kind != JOB_NONE;
}
