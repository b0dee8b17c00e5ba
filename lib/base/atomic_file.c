// SPDX-License-Identifier: MIT
#include "base/atomic_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"

#define TEMPLATE ".XXXXXX"
constexpr int COPY_STEP = 64 << 10;

static int fail_write(const char *path, struct diag *diag)
{
	int err = exhaustion_record(-errno);

	return diag_fail(diag, err, "cannot write %s: %s", path, strerror(-err));
}

/* DIRECTORY/.NAME and @suffix. Programs that read the whole directory skip a dot file. */
static char *format_hidden_path(struct buf *out, const char *path, const char *suffix)
{
	const char *name = basename(path);

	buf_printf(out, "%.*s.%s%s", (int)(name - path), path, name, suffix);
	return out->failed ? nullptr : out->data;
}

/*
 * realpath() follows links that the kernel's protected_symlinks would refuse. So its result is used
 * only if it is the file that the kernel itself found.
 */
static char *resolve_path(const char *path, const struct stat *found)
{
	char *resolved = realpath(path, nullptr);
	struct stat status;

	if (!resolved || (!lstat(resolved, &status) && status.st_dev == found->st_dev &&
			  status.st_ino == found->st_ino))
		return resolved;
	free(resolved);
	/* The file was replaced concurrently. Renaming onto the path as it is follows no last link.
	 */
	return strdup(path);
}

int atomic_file_open(struct atomic_file *file, const char *path, mode_t mode, struct diag *diag)
{
	*file = (struct atomic_file){ .fd = -1, .mode = mode };
	file->existed = !lstat(path, &file->old);
	if (file->existed && (stat(path, &file->old) || !S_ISREG(file->old.st_mode)))
		return diag_fail(diag, -EINVAL, "cannot replace %s: it is not a regular file",
				 path);
	file->path = file->existed ? resolve_path(path, &file->old) : strdup(path);
	if (file->path && format_hidden_path(&file->temporary, file->path, TEMPLATE))
		file->fd = mkostemp(file->temporary.data, O_CLOEXEC);
	return file->fd < 0 ? atomic_file_close(file, fail_write(path, diag), diag) : 0;
}

static int replace_target(const struct atomic_file *file, struct diag *diag)
{
	return rename(file->temporary.data, file->path) ? fail_write(file->path, diag) : 0;
}

/* NFS lacks RENAME_NOREPLACE, so this uses link(). Some file systems lack that too. */
static int create_target(const struct atomic_file *file, struct diag *diag)
{
	if (link(file->temporary.data, file->path))
		return errno == EEXIST ? fail_write(file->path, diag) : replace_target(file, diag);
	unlink(file->temporary.data);
	return 0;
}

static bool is_target_unchanged(const struct atomic_file *file)
{
	struct stat status;

	return !lstat(file->path, &status) && status.st_ino == file->old.st_ino &&
	       status.st_size == file->old.st_size;
}

/* The lock is a file, since cluster file systems may be mounted with flock() local or disabled. */
static int replace_unchanged_target(const struct atomic_file *file, struct diag *diag)
{
	CLEANUP(buf_free) struct buf lock = {};

	if (!format_hidden_path(&lock, file->path, ".lock"))
		return diag_no_memory(diag);
	int fd = open(lock.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 && errno == EEXIST)
		return diag_fail(diag, -EEXIST, "cannot replace %s: another writer holds %s",
				 file->path, lock.data);
	if (fd < 0)
		return fail_write(lock.data, diag);
	close(fd);
	int err = is_target_unchanged(file) ?
			  replace_target(file, diag) :
			  diag_fail(diag, -EEXIST, "cannot replace %s: another writer changed it",
				    file->path);
	unlink(lock.data);
	return err;
}

static int commit_file(const struct atomic_file *file, struct diag *diag)
{
	if (fchmod(file->fd, file->mode) || fsync(file->fd))
		return fail_write(file->path, diag);
	if (file->policy == ATOMIC_REPLACE)
		return replace_target(file, diag);
	if (file->policy == ATOMIC_REPLACE_UNCHANGED && file->existed)
		return replace_unchanged_target(file, diag);
	return create_target(file, diag);
}

int atomic_file_close(struct atomic_file *file, int err, struct diag *diag)
{
	if (file->fd >= 0) {
		err = err ?: commit_file(file, diag);
		close(file->fd);
		if (err)
			unlink(file->temporary.data);
	}
	free(file->path);
	buf_free(&file->temporary);
	*file = (struct atomic_file){ .fd = -1 };
	return err;
}

int scratch_open_beside(const char *path, struct diag *diag)
{
	struct atomic_file file;
	int err = atomic_file_open(&file, path, 0600, diag);

	if (err)
		return err;
	int fd = file.fd;
	unlink(file.temporary.data);
	file.fd = -1;
	(void)atomic_file_close(&file, 0, diag);
	return fd;
}

int scratch_open(struct diag *diag)
{
	CLEANUP(buf_free) struct buf path = {};
	const char *directory = secure_getenv("TMPDIR");

	buf_printf(&path, "%s/rdmatool" TEMPLATE, directory && *directory ? directory : "/tmp");
	if (path.failed)
		return diag_no_memory(diag);
	int fd = mkostemp(path.data, O_CLOEXEC);
	if (fd < 0)
		return fail_write(path.data, diag);
	unlink(path.data);
	return fd;
}

int scratch_copy(int from, int to)
{
	CLEANUP(buf_free) struct buf chunk = {};
	int read_result = lseek(from, 0, SEEK_SET) ? -errno : -EFBIG, err = 0;

	while (!err && read_result == -EFBIG) {
		read_result = buf_read(&chunk, from, COPY_STEP);
		err = buf_flush(&chunk, to);
	}
	return err ?: read_result;
}
