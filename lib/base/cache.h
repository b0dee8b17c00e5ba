/* SPDX-License-Identifier: MIT */
/* A module's private state within another's object, made on first use. Zeroed is empty. */
#ifndef BASE_CACHE_H
#define BASE_CACHE_H

#include <stddef.h>

/* The struct's address is the key, so define it once, static and const. */
struct cache_kind {
	size_t size;
	void (*release)(void *state); /* Optional. Frees what the state points to. */
};

struct caches {
	struct cache *first;
};

/* The state of @kind, zeroed at first. NULL means no memory. */
void *cache_get(struct caches *caches, const struct cache_kind *kind);
void caches_clear(struct caches *caches);

#endif
