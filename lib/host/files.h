/* SPDX-License-Identifier: MIT */
/*
 * Files of the host, in /sys, /proc and /dev. Each function replaces the content of @out, which
 * is then a string too, and takes the path as a format.
 */
#ifndef HOST_FILES_H
#define HOST_FILES_H

#include "host/file_types.h"

enum path_kind {
	PATH_FILE,	/* Its content, without the final newline. */
	PATH_LINK,	/* The target of a symbolic link. */
	PATH_DIRECTORY, /* Its names, in natural order. Walk them with name_list_next(). */
};

int host_read_path(struct host *host, enum path_kind kind, struct buf *out, const char *path, ...)
	PRINTF(4, 5);
#define host_read(host, ...) host_read_path(host, PATH_FILE, __VA_ARGS__)
#define host_read_link(host, ...) host_read_path(host, PATH_LINK, __VA_ARGS__)
#define host_read_directory(host, ...) host_read_path(host, PATH_DIRECTORY, __VA_ARGS__)

/* As host_read_path(), but on a live host @produce supplies the content. */
[[nodiscard]] int host_read_path_with(struct host *host, enum path_kind kind, produce_fn *produce,
				      const void *argument, struct buf *out, const char *path, ...)
	PRINTF(6, 7);

/* A file that holds one number, decimal or hex after 0x. -EINVAL if it holds anything else. */
[[nodiscard]] int host_read_number(struct host *host, uint64_t *number, const char *path, ...)
	PRINTF(3, 4);

/* The name after @previous, or the first if that is NULL, or NULL at the end. */
const char *name_list_next(const struct buf *names, const char *previous);

#endif
