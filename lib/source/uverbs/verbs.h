/* SPDX-License-Identifier: MIT */
/* What only libibverbs can report about a device, or why it cannot. */
#ifndef SOURCE_UVERBS_VERBS_H
#define SOURCE_UVERBS_VERBS_H

#include "model/value.h"
#include "source/nldev/devices.h"

/* Of several obstacles, the first in this order is named. */
enum verbs_state {
	VERBS_USABLE,
	VERBS_UNSUPPORTED,
	VERBS_NO_NODE,
	VERBS_NO_PERMISSION,
	VERBS_NOT_BUILT,
	VERBS_NO_LIBRARY,
	VERBS_NO_PROVIDER,
	VERBS_FAILED,
	VERBS_UNKNOWN, /* libibverbs could not be queried safely. */
};

extern const struct name verbs_states[];

struct verbs {
	enum verbs_state state;
	bool node_mode_denies; /* The mode of the device node denies access, not a cgroup. */
	bool abi_mismatch;     /* A provider is installed, but not for this kernel ABI. */
	const char *why;       /* The obstacle and its remedy, as a sentence. */
	struct value maxima;   /* A map from "qp", "cq" and so on to numbers. */
	struct value mtus;     /* A list, in bytes, from the first port on. A port may be absent. */
};

/*
 * Opens the device, in a child process that has ended by the time this returns, so no listing sees
 * the context. An obstacle is a state and not an error. The result lives in @arena.
 */
[[nodiscard]] int host_read_verbs(struct host *host, const struct device *device,
				  struct arena *arena, struct verbs *verbs);

/* Writes the fact's lines for an obstacle. The last has no newline, so that it can be extended. */
void verbs_add_obstacle(struct buf *text, enum verbs_state state, const char *why, ...)
	PRINTF(3, 4);

#endif
