/* SPDX-License-Identifier: MIT */
/* The name of the host that a capture is of, without loading the capture. */
#ifndef CAPTURE_HOST_NAME_H
#define CAPTURE_HOST_NAME_H

#include "base/buf.h"

#define HOST_NAME_PATH "/proc/sys/kernel/hostname"

enum capture_kind {
	CAPTURE_KIND_NONE, /* The file does not start with a capture's header. */
	CAPTURE_KIND_PLAIN,
	CAPTURE_KIND_REDACTED,
};

/*
 * Replaces the content of @name, which is empty if the regular file at @path does not give one.
 * Nothing is checked, and reading stops at the name, which a capture records first. Sets *@time
 * from the header unless @time is nullptr. Returns an enum capture_kind, or a negative errno if the
 * file cannot be opened.
 */
int capture_peek_host_name(const char *path, struct buf *name, uint64_t *time);

#endif
