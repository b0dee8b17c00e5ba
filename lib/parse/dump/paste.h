/* SPDX-License-Identifier: MIT */
/*
 * Finds raw dumps in what people paste into a ticket: JSON, hex dumps, plain hex or binary,
 * among prompts and prose. What could be misread is an error. Any bytes are safe.
 */
#ifndef PARSE_DUMP_PASTE_H
#define PARSE_DUMP_PASTE_H

#include "base/diag.h"
#include "model/value.h"

#define PASTE_MAX (16 << 20) /* Read no more than this into memory. */
#define PASTE_DUMP_MAX 65535 /* No netlink attribute is longer. */

struct pasted {
	unsigned long line; /* Where it starts; 0 in a binary file. */
	const uint8_t *bytes;
	size_t length;	    /* 0 for an object whose dump is empty. */
	struct value facts; /* A map of the fields that stood beside it, such as lqpn. */
};

/* Zeroed is empty. */
struct paste {
	struct buf dumps; /* Array of struct pasted. */
	struct arena arena;
};

/*
 * Finds at least one dump, or fails. Messages begin with @name and the line. Free @paste either
 * way.
 */
[[nodiscard]] int paste_read(struct paste *paste, const char *name, const void *bytes,
			     size_t length, struct diag *diag);
void paste_free(struct paste *paste);

#endif
