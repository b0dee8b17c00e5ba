/* SPDX-License-Identifier: MIT */
/* For a command whose words are [PATH]... [FIELD VALUE]... */
#ifndef COMMANDS_PATHS_H
#define COMMANDS_PATHS_H

#include "cli/cli.h"

typedef int paths_fn(struct invocation *invocation, const char *const *paths, size_t count);

/*
 * Consumes the paths, and calls @run with the filters left in @invocation. If there are paths, the
 * session has a new host during the call, since the later lines of a batch use its own.
 */
int invocation_run_with_paths(struct invocation *invocation, paths_fn *run);

#endif
