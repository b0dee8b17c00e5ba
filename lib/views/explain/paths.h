/* SPDX-License-Identifier: MIT */
/* The logs that explain_object reads, for query_set_results(). */
#ifndef VIEWS_EXPLAIN_PATHS_H
#define VIEWS_EXPLAIN_PATHS_H

#include <stddef.h>

struct explain_paths {
	const char *const *paths;
	size_t count;
};

#endif
