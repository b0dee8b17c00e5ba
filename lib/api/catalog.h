/* SPDX-License-Identifier: MIT */
/* Every listing by name, and the making of a capture from all of them. */
#ifndef API_CATALOG_H
#define API_CATALOG_H

#include "base/diag.h"
#include "views/views.h"

struct host;

extern const struct object fields_object;

/* Ends with NULL. */
extern const struct object *const catalog[];

/* NULL, and a usage error, if there is none of this name. */
const struct object *catalog_find(const char *name, struct diag *diag);

struct capture_request {
	unsigned int optional; /* A mask of 1 << CAPTURED_RAW and 1 << CAPTURED_QUERY. */
	bool fabric;	       /* Send MADs, along the paths of connections and probes. */
	bool redact;	       /* The host may then be a capture. */
	bool force;	       /* Replace any regular file, except the capture of another host. */
	const char *key;       /* The path of the redaction's key, or NULL for a random one. */
	const struct buf *probe_results; /* Optional: the bytes of the fact "probe". */
};

/*
 * @path is a file, or "-" for standard output, which gets nothing unless the capture succeeds. If
 * it ends in a slash it is a directory, created if necessary, and the file in it is named after the
 * host.
 */
[[nodiscard]] int capture_all(struct host *host, const char *path,
			      const struct capture_request *request);

#endif
