// SPDX-License-Identifier: MIT
/*
 * The hosts of an incident share one pid namespace, because a child namespace would hide the
 * kernel's QPs. With this library preloaded, /proc lists only the processes of this UTS namespace.
 */
#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_foreign_process(DIR *directory, const char *name)
{
	struct stat own, other;
	int saved_errno = errno;
	char path[32];
	bool is_foreign;

	snprintf(path, sizeof(path), "%.16s/ns/uts", name);
	is_foreign = isdigit((unsigned char)*name) && !fstatat(dirfd(directory), path, &other, 0) &&
		     !stat("/proc/self/ns/uts", &own) && own.st_ino != other.st_ino;
	errno = saved_errno;
	return is_foreign;
}

struct dirent *readdir(DIR *dirp)
{
	static typeof(readdir) *read_entry;
	struct dirent *entry;

	read_entry = read_entry ?: dlsym(RTLD_NEXT, "readdir");
	do
		entry = read_entry(dirp);
	while (entry && is_foreign_process(dirp, entry->d_name));
	return entry;
}
