/* SPDX-License-Identifier: MIT */
/* The majority among comparable items. Each item that has another value is an outlier. */
#ifndef ANALYSIS_MAJORITY_H
#define ANALYSIS_MAJORITY_H

#include <stddef.h>

/* As for qsort(): 0 for items of equal value, and otherwise the better value is the greater. */
typedef int majority_compare_fn(const void *first, const void *second);

/* Items whose value is unknown must be left out. */
struct population {
	void *items;
	size_t count, item_size;
	majority_compare_fn *compare;
};

#define POPULATION(items, count, compare) \
	((struct population){ items, count, sizeof(*(items)), compare })

struct majority {
	const void *item; /* One that has the value, or nullptr if there are no items. */
	size_t count;	  /* Of the items that have it. */
	bool tied;	  /* Another value is as common, so only its rank chose this one. */
};

/* Sorts the items, and finds the most common value; of equally common ones, the best. */
struct majority majority_find(struct population population);

/* The number of items equal to @item, in O(log n). majority_find() must have sorted them. */
size_t majority_count_equal(struct population population, const void *item);

#endif
