// SPDX-License-Identifier: MIT
#include "api/capture_directory.h"

#include <sys/stat.h>

#include "api/capture_file.h"
#include "base/cleanup.h"

/* A host's name may hold any byte, and must not give a path, a hidden file or an option. */
void capture_directory_path(struct buf *path, const char *directory, const char *name,
			    unsigned int number)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

	path->length = 0;
	buf_add_string(path, directory);
	for (const char *at = name; *at; at++)
		if (strchr(plain, *at) || (at > name && strchr(".-", *at)))
			buf_add_char(path, *at);
		else
			buf_printf(path, "%%%02X", (unsigned char)*at);
	if (number > 1)
		buf_printf(path, "+%u", number);
	buf_add_string(path, ".capture");
	buf_get_string(path);
}

/* Fails with -EEXIST if @path is another file, or if another host creates it meanwhile. */
static int try_path(int fd, const char *path, struct diag *diag)
{
	unsigned long exhaustion_count = exhaustion_get_count();
	struct stat status;

	if (lstat(path, &status)) {
		int err = capture_copy(fd, path, ATOMIC_CREATE, diag);

		if (err != -EEXIST)
			return err;
	}
	if (capture_is_same_machine(fd, path))
		return capture_copy(fd, path, ATOMIC_REPLACE, diag);
	return exhaustion_check_since(exhaustion_count, diag) ?: -EEXIST;
}

int capture_directory_add(const char *directory, const char *name, int fd, struct diag *diag)
{
	CLEANUP(buf_free) struct buf path = {};
	unsigned int number = 0;
	int err;

	do {
		capture_directory_path(&path, directory, name, ++number);
		err = path.failed ? diag_no_memory(diag) : try_path(fd, path.data, diag);
	} while (err == -EEXIST);
	if (!err && number > 1)
		diag_report(
			diag, DIAG_WARNING,
			"the file for the name '%s' holds no capture of this machine, so this one is %s",
			name, path.data);
	return err;
}
