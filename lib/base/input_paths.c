// SPDX-License-Identifier: MIT
/* Expands paths and directories into files. */
#include <dirent.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/input.h"

static int walk_path(struct input_walk *walk, const char *path, bool in_directory);

static int fail_open(struct input_walk *walk, const char *path)
{
	int err = exhaustion_record(-errno);

	return diag_fail(walk->diag, err, "cannot open %s: %s", path, strerror(-err));
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int walk_directory(struct input_walk *walk, const char *path)
{
	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	CLEANUP(buf_free) struct buf member = {};
	struct dirent **entries;
	int count = scandir(path, &entries, is_visible, versionsort), err = 0;

	if (count < 0)
		return fail_open(walk, path);
	for (int i = 0; i < count; i++) {
		member.length = 0;
		buf_printf(&member, "%s%s%s", path, slash, entries[i]->d_name);
		free(entries[i]);
		if (!err && member.failed)
			err = diag_no_memory(walk->diag);
		if (!err)
			err = input_tolerate(walk, member.data, walk_path(walk, member.data, true));
	}
	free((void *)entries);
	return count ? err : diag_fail(walk->diag, -ENOENT, "the directory %s is empty", path);
}

static int walk_path(struct input_walk *walk, const char *path, bool in_directory)
{
	struct stat status = {};
	bool is_new = false;

	if (strcmp(path, "-") != 0 && stat(path, &status))
		return fail_open(walk, path);

	const uint64_t id[] = { status.st_dev, status.st_ino };
	if (S_ISDIR(status.st_mode) && in_directory && walk->shallow) {
		diag_set(walk->diag, false,
			 "%s is a subdirectory; to read it, give it a --from of its own", path);
		input_report(walk, path, DIAG_WARNING);
		return 0;
	}
	if (!map_add(&walk->visited, id, sizeof(id), 0, &is_new))
		return diag_no_memory(walk->diag);
	if (!is_new)
		return 0;
	if (S_ISDIR(status.st_mode))
		return walk_directory(walk, path);
	/* A pipe in a directory may have no writer. */
	if (in_directory && !S_ISREG(status.st_mode))
		return diag_fail(walk->diag, -EINVAL, "%s is not a regular file", path);

	AUTO_CLOSE int fd = input_open(path);
	if (fd < 0)
		return fail_open(walk, path);
	return input_tolerate(walk, path, input_walk_fd(walk, fd, path));
}

int input_walk_paths(struct input_walk *walk, const char *const *paths, size_t count)
{
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		err = walk_path(walk, paths[i], false);
		if (count > 1 || walk->report)
			err = input_tolerate(walk, paths[i], err);
	}
	map_free(&walk->visited);
	return err;
}
