/* SPDX-License-Identifier: MIT */
/* Decompresses gzip. libarchive does not verify its CRC, so it would return damaged data as good.
 */
#ifndef BASE_GZIP_H
#define BASE_GZIP_H

#include "base/input.h"

struct gzip_reader;

/* Whether the next bytes of @file start a gzip member. It consumes nothing. */
bool gzip_is_next(struct input_file *file);

/* nullptr means no memory. */
struct gzip_reader *gzip_new(struct input_file *source);
void gzip_free(struct gzip_reader *reader);

/* As input_read(). It continues across concatenated members, and ignores padding after the last. */
[[nodiscard]] ssize_t gzip_read(struct gzip_reader *reader, void *buffer, size_t size);

#endif
