// SPDX-License-Identifier: MIT
/*
 * The functions that glibc 2.28 lacks, and that rdmatool or a static library calls. The script
 * "link" names any other such function. On x86-64 and aarch64, glibc's structs are the kernel's.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "the portable programs are for x86-64 and aarch64"
#endif

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */

int fstatat(int directory_fd, const char *path, struct stat *status, int flags)
{
	return (int)syscall(SYS_newfstatat, directory_fd, path, status, flags);
}

int stat(const char *path, struct stat *status)
{
	return fstatat(AT_FDCWD, path, status, 0);
}

int lstat(const char *path, struct stat *status)
{
	return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int fstat(int fd, struct stat *status)
{
	return (int)syscall(SYS_fstat, fd, status);
}

ssize_t getdents64(int fd, void *entries, size_t size)
{
	return syscall(SYS_getdents64, fd, entries, size);
}

int close_range(unsigned int first, unsigned int last, int flags)
{
	return (int)syscall(SYS_close_range, first, last, flags);
}

/* glibc's cached thread ID is stale in the child, which therefore must call no pthread function. */
pid_t _Fork()
{
	return (pid_t)syscall(SYS_clone, (unsigned long)SIGCHLD, nullptr, nullptr, nullptr,
			      nullptr);
}

void arc4random_buf(void *buffer, size_t size)
{
	for (char *next = buffer; size;) {
		ssize_t length = TEMP_FAILURE_RETRY(getrandom(next, size, 0));

		if (length < 0)
			abort();
		next += length;
		size -= (size_t)length;
	}
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

typedef int main_function(int argc, char **argv, char **environment);
typedef void constructor_function(int argc, char **argv, char **environment);

extern constructor_function *const __init_array_start[], *const __init_array_end[];
int __libc_start_main(main_function *entry, int argc, char **argv, constructor_function *init,
		      void (*fini)(), void (*loader_fini)(), void *stack_end);
typeof(__libc_start_main) __wrap___libc_start_main;

static void run_constructors(int argc, char **argv, char **environment)
{
	for (constructor_function *const *next = __init_array_start; next != __init_array_end;
	     next++)
		(*next)(argc, argv, environment);
}

/* Since glibc 2.34, _start passes no init function. An older glibc then runs no constructor. */
int __wrap___libc_start_main(main_function *entry, int argc, char **argv,
			     constructor_function *init, void (*fini)(), void (*loader_fini)(),
			     void *stack_end)
{
	return __libc_start_main(entry, argc, argv, run_constructors, fini, loader_fini, stack_end);
}
