/* SPDX-License-Identifier: MIT */
/* A listing that is repeated in a thread of its own, so that a slow one blocks nothing else. */
#ifndef TOP_POLLER_H
#define TOP_POLLER_H

#include "base/diag.h"
#include "listing/object.h"

/* One run of the listing. */
struct sample {
	struct arena arena;
	const char *const *names; /* Ends with NULL. */
	size_t columns, rows;
	struct buf cells;	   /* Of struct value, row after row. */
	uint64_t time;		   /* When the listing began, by clock_get_monotonic(). */
	uint64_t stale_at;	   /* When the next sample is well overdue. */
	bool failed;		   /* The listing failed or is incomplete. */
	char message[DIAG_LENGTH]; /* The error, or else a warning, or "". */
};

struct poll_source {
	const struct object *object;
	const char *const *fields; /* Ends with NULL. */
	uint64_t min_interval;	   /* For what is costly to read and seldom changes. */
	const char *parameter;	   /* Optional. A switch of the object to turn on. */
};

#define FIELD_NAMES(...) ((const char *const[]){ __VA_ARGS__, nullptr })

struct session;
struct poller;

/*
 * Starts the poller's one thread, which waits for poller_select(). @io_timeout is as for
 * session_set_io_timeout(). It uses the namespaces of @model, if there is one. NULL means
 * failure.
 */
struct poller *poller_start(const struct poll_source *source, uint64_t interval,
			    uint64_t io_timeout, const struct session *model, struct diag *diag);

/*
 * Polls the rows of @links, a filter or NULL, whose fields have the values in @equal. This replaces
 * the previous selection. The links and values are copied. False means no memory.
 */
bool poller_select(struct poller *poller, const char *links, const struct map_item *equal,
		   uint32_t count);

/*
 * Both end a running listing at its next row, and neither waits for that, since it may be stuck in
 * the kernel. A stopped poller frees itself.
 */
void poller_cancel(struct poller *poller);
void poller_stop(struct poller *poller);

/* Returns the newest sample for the caller to free, or NULL if there is no new one. */
struct sample *poller_pop_sample(struct poller *poller);

/* @name must be one of the source's fields. */
const struct value *sample_get_cell(const struct sample *sample, size_t row, const char *name);
void sample_free(struct sample *sample);

#endif
