/* SPDX-License-Identifier: MIT */
/* Where a capture goes in a directory that many hosts write to. */
#ifndef API_CAPTURE_DIRECTORY_H
#define API_CAPTURE_DIRECTORY_H

#include "base/buf.h"
#include "base/diag.h"

/* Replaces @path. @directory ends in a slash. @number counts the hosts of one name, from 1. */
void capture_directory_path(struct buf *path, const char *directory, const char *name,
			    unsigned int number);

/*
 * Copies the whole capture in @fd to the first such path that is free, or that holds an earlier
 * capture of the same machine.
 */
[[nodiscard]] int capture_directory_add(const char *directory, const char *name, int fd,
					struct diag *diag);

#endif
