/* SPDX-License-Identifier: MIT */
/* The parts of rdmatool-exporter: the collecting thread, the socket and the HTTP server. */
#ifndef EXPORTER_EXPORTER_H
#define EXPORTER_EXPORTER_H

#include <pthread.h>

#include "base/map.h"
#include "cli/messages.h"
#include "metrics/metrics.h"
#include "model/value.h"

/* Collects on a thread of its own, so that clients are served and timed meanwhile. */
struct worker {
	struct session session;
	struct metrics_plan plan;
	int done; /* Readable when worker_finish() will not wait. */
	bool running;
	uint64_t started;
	bool adapts_io_timeout; /* Without --deadline, the I/O timeout follows the scraper's. */

	/* While it runs, only the thread may touch these and the session. */
	pthread_t thread;
	struct buf text;
	int err;
	struct map logged, logged_before; /* The warnings of this collection and of the last. */
};

/* The worker must not move afterwards. Close it even if this fails. */
[[nodiscard]] int worker_open(struct worker *worker);

/* Gives its threads a second to end. If they do not, it must not be closed. */
bool worker_stop(struct worker *worker);
void worker_close(struct worker *worker);

/* Starts a collection, unless one is running. @timeout is the scraper's, or 0 if unknown. */
[[nodiscard]] int worker_start(struct worker *worker, uint64_t timeout);

/* Waits for the collection, and moves its text to @text even if it failed. */
[[nodiscard]] int worker_finish(struct worker *worker, struct buf *text);

/* Gives "::", which includes IPv4, or "0.0.0.0" on a host without IPv6. */
void listener_get_wildcard_address(struct address *address);

/* A listening socket or a negative errno. A port of 0 becomes the one that the kernel chose. */
[[nodiscard]] int listener_open(struct address *address, struct diag *diag);

/* Serves until SIGTERM or SIGINT. A client has @timeout seconds to send, and as many to read. */
[[nodiscard]] int server_run(struct worker *worker, struct address *address, unsigned int timeout,
			     struct diag *diag);

#endif
