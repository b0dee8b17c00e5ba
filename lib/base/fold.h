/* SPDX-License-Identifier: MIT */
/* Lists of numbered names in short, as Slurm and pdsh write hosts: gpu[003,017-019],login1. */
#ifndef BASE_FOLD_H
#define BASE_FOLD_H

#include "base/buf.h"

/* Appends the names in their order. Neighbours that differ in one number share brackets. */
void fold_names(struct buf *out, const char *const *names, size_t count);

#endif
