/* SPDX-License-Identifier: MIT */
/* A driver may log each read that fails. So a failed read is not repeated during a pause. */
#ifndef HOST_BACKOFF_H
#define HOST_BACKOFF_H

#include "host/host.h"

/* The failure history of one file or group. */
struct backoff {
	bool succeeded; /* For the caller. */
	int err;
	uint64_t pause, until;
};

/*
 * The state under this name, for the device with this index, since another device can reuse
 * a name. The state outlives snapshots. NULL means no memory.
 */
struct backoff *backoff_find(struct host *host, uint32_t device, const char *format, ...)
	PRINTF(3, 4);

/* @backoff may be NULL. */
bool backoff_is_paused(const struct backoff *backoff);

/* Pauses for a minute, and twice as long after each further failure, up to an hour. */
void backoff_fail(struct backoff *backoff, int err);

#endif
