// SPDX-License-Identifier: MIT
/*
 * Makes any input harmless. The linker sends the program's calls here (FUZZ_WRAPPED in fuzz.mk);
 * libFuzzer's own come here too, but never while an input runs.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io_worker.h"
#include "base/libarchive.h"
#include "harness.h"

bool confined;

static int fail_with_errno(int error)
{
	errno = error;
	return -1;
}

/* Not wrapped but replaced, so that it holds for libmnl and libnl as well. */
int socket(int domain, int type, int protocol)
{
	return fail_with_errno(EPROTONOSUPPORT);
}

WRAP(int, openat, int directory, const char *path, int flags, mode_t mode)
{
	if (!confined)
		return __real_openat(directory, path, flags, mode);
	if (strcmp(path, INPUT_FILE) != 0 || (flags & O_ACCMODE) != O_RDONLY)
		return fail_with_errno(ENOENT);
	return __real_openat(AT_FDCWD, "/proc/self/fd/0", flags, 0);
}

WRAP(int, open, const char *path, int flags, mode_t mode)
{
	return __wrap_openat(AT_FDCWD, path, flags, mode);
}

WRAP(int, mkostemp, char *pattern, int flags)
{
	return confined ? memfd_create("scratch", MFD_CLOEXEC) : __real_mkostemp(pattern, flags);
}

WRAP(int, rename, const char *from, const char *to)
{
	return confined ? fail_with_errno(EROFS) : __real_rename(from, to);
}

WRAP(int, unlink, const char *path)
{
	return confined ? fail_with_errno(EROFS) : __real_unlink(path);
}

WRAP(void *, dlopen, const char *path, int flags)
{
	return confined && strcmp(path, LIBARCHIVE_SONAME) != 0 ? nullptr :
								  __real_dlopen(path, flags);
}

WRAP(pid_t, fork, void)
{
	return confined ? fail_with_errno(EPERM) : __real_fork();
}

/* Calls are then made in this process, where the fuzzer sees their coverage. */
WRAP(int, io_worker_start, struct io_worker **worker)
{
	return -ENOTSUP;
}
