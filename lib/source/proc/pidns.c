// SPDX-License-Identifier: MIT
#include "source/proc/pidns.h"

#include <sys/stat.h>

#include "host/files.h"
#include "host/netns.h"
#include "source/fact_types.h"

static const char *const words[] = {
	[PIDS_ALL] = "all",
	[PIDS_CHILD] = "child",
	[PIDS_FOREIGN] = "foreign",
};

/*
 * NSpid has our pid in each namespace from that of /proc down to ours. In the /proc of a namespace
 * that we are not in at all, there is no "self".
 */
static bool proc_is_ours(struct host *host)
{
	CLEANUP(buf_free) struct buf status = {};
	bool ours = !host_read(host, &status, "/proc/self/status");
	const char *pids = strstr(buf_get_string(&status), "\nNSpid:\t");

	if (pids) {
		pids += strlen("\nNSpid:\t");
		ours = pids[strcspn(pids, "\t\n")] != '\t';
	}
	return ours;
}

static int produce_view(struct host *host, const void *argument, const struct sink *sink)
{
	enum pid_view view = PIDS_ALL;
	struct stat space;

	/* A /proc without "self" is missing or belongs to a namespace that we are not in. */
	if (stat("/proc/self/ns/pid", &space))
		view = proc_is_ours(host) ? PIDS_ALL : PIDS_FOREIGN;
	else if (space.st_ino != FIRST_PID_NAMESPACE)
		view = proc_is_ours(host) ? PIDS_CHILD : PIDS_FOREIGN;
	return sink->write(words[view], strlen(words[view]), sink->data);
}

const struct fact_type pid_namespace_fact = {
	.key = "pid-namespace",
	.lines = "<all|child|foreign>",
	.produce = produce_view,
};

struct known_view {
	bool loaded, warned;
	enum pid_view view;
};

static const struct cache_kind view_cache = { sizeof(struct known_view) };

enum pid_view host_read_pid_view(struct host *host)
{
	struct known_view *known = snapshot_get_cache(host, &view_cache);
	CLEANUP(buf_free) struct buf word = {};

	if (!known)
		return PIDS_FOREIGN;
	if (known->loaded)
		return known->view;
	known->loaded = true;
	if (!host_read_fact(host, FACT(pid_namespace_fact, nullptr), &word))
		while (known->view != PIDS_FOREIGN &&
		       strcmp(buf_get_string(&word), words[known->view]) != 0)
			known->view++;
	return known->view;
}

bool host_can_name_pids(struct host *host)
{
	struct known_view *known = snapshot_get_cache(host, &view_cache);

	if (host_read_pid_view(host) != PIDS_FOREIGN)
		return true;
	if (known && !known->warned) {
		diag_report(host->diag, DIAG_WARNING,
			    "/proc is not that of this pid namespace, so no process is named; "
			    "mount its own, as 'unshare --mount-proc' does");
		known->warned = true;
	}
	return false;
}
