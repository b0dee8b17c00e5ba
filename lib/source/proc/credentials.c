// SPDX-License-Identifier: MIT
#include "source/proc/credentials.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/number.h"
#include "host/files.h"

/* Scans the next number of a line in /proc/PID/status. */
static bool scan_number(const char **text, unsigned int base, uint64_t *number)
{
	*text += strspn(*text, " \t");
	return !number_scan_digits(text, base, number);
}

/* Whether the real, effective, saved and file system IDs in @text are all *@id. */
static bool scan_equal_ids(const char *text, uint32_t *id)
{
	uint64_t first, other;

	if (!scan_number(&text, 10, &first))
		return false;
	while (scan_number(&text, 10, &other))
		if (other != first)
			return false;
	*id = (uint32_t)first;
	return true;
}

/* The text after @label, or "". The kernel escapes a newline in the process's name. */
static const char *find_value(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? line + strlen(label) : "";
}

int credentials_read(struct host *host, uint32_t pid, struct credentials *credentials)
{
	CLEANUP(buf_free) struct buf status = {};
	int err = host_read(host, &status, "/proc/%u/status", pid);
	struct stat namespace;
	uint64_t group;

	if (err)
		return err;
	if (!scan_equal_ids(find_value(status.data, "\nUid:"), &credentials->uid) ||
	    !scan_equal_ids(find_value(status.data, "\nGid:"), &credentials->gid))
		return diag_fail(host->diag, -EPERM,
				 "the process has more than one user or group ID");
	for (const char *text = find_value(status.data, "\nGroups:");
	     scan_number(&text, 10, &group);)
		buf_add(&credentials->groups, &(gid_t){ (gid_t)group }, sizeof(gid_t));
	scan_number(&(const char *){ find_value(status.data, "\nCapEff:") }, 16,
		    &credentials->capabilities);
	if (!stat("/proc/self/ns/user", &namespace))
		credentials->own_user_namespace = namespace.st_ino;
	return credentials->groups.failed ? host_fail_no_memory(host) : 0;
}

void credentials_free(struct credentials *credentials)
{
	buf_free(&credentials->groups);
}

/*
 * Only the file system IDs change, so the user cannot signal or trace this process. setfsuid()
 * reports no error, but returns the current ID. For our own user, setgroups() may fail for lack of
 * privilege.
 */
static int set_ids(const struct credentials *credentials)
{
	if (syscall(SYS_setgroups, BUF_COUNT(&credentials->groups, gid_t),
		    credentials->groups.data) &&
	    geteuid() != credentials->uid)
		return -errno;
	setfsgid(credentials->gid);
	setfsuid(credentials->uid);
	if ((gid_t)setfsgid((gid_t)-1) != credentials->gid ||
	    (uid_t)setfsuid((uid_t)-1) != credentials->uid)
		return -EPERM;
	return 0;
}

/* Makes effective those of @capabilities that we have, and drops all others. */
static int set_capabilities(uint64_t capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets))
		return -errno;
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		sets[i].permitted &= (uint32_t)(capabilities >> 32 * i);
		sets[i].effective = sets[i].permitted;
	}
	return syscall(SYS_capset, &header, sets) ? -errno : 0;
}

int credentials_adopt(const struct credentials *credentials, int process_fd)
{
	struct stat namespace = {};
	int namespace_fd = -1;

	if (credentials->own_user_namespace &&
	    ((namespace_fd = openat(process_fd, "ns/user", O_RDONLY)) < 0 ||
	     fstat(namespace_fd, &namespace)))
		return -errno;
	int err = set_ids(credentials);
	if (err)
		return err;
	/* The namespace's owner has CAP_SYS_PTRACE in it, and must not read our memory. */
	prctl(PR_SET_DUMPABLE, 0UL);
	if (namespace.st_ino != credentials->own_user_namespace &&
	    setns(namespace_fd, CLONE_NEWUSER))
		return -errno;
	prctl(PR_SET_DUMPABLE, 0UL);
	return set_capabilities(credentials->capabilities);
}
