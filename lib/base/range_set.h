/* SPDX-License-Identifier: MIT */
/* A set of 32-bit ids, kept as sorted ranges. Zeroed is empty. */
#ifndef BASE_RANGE_SET_H
#define BASE_RANGE_SET_H

#include "base/buf.h"

struct range {
	uint32_t first, last; /* Both included. */
};

struct range_set {
	struct buf ranges; /* Array of struct range, disjoint and not adjacent. */
};

[[nodiscard]] int range_set_add(struct range_set *set, uint32_t first, uint32_t last);
bool range_set_has(const struct range_set *set, uint32_t id);

/* The first run of ids from @from upward that the set lacks. False if there is none. */
bool range_set_find_gap(const struct range_set *set, uint32_t from, struct range *gap);

void range_set_free(struct range_set *set);

#endif
