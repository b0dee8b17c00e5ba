/* SPDX-License-Identifier: MIT */
/* The events of 'monitor all', for a caller that has its own event loop. */
#ifndef VIEWS_MONITOR_STREAM_H
#define VIEWS_MONITOR_STREAM_H

#include "listing/object.h"

struct monitor_stream;

/* NULL means no memory. */
struct monitor_stream *monitor_stream_new(void);
void monitor_stream_free(struct monitor_stream *stream);

/*
 * The object for one query, which must not outlast @stream. The query's first run subscribes to
 * events and reads the host's state. Each later run lists the pending events, and waits for none.
 */
const struct object *monitor_stream_get_object(const struct monitor_stream *stream);

/* After a successful first run: a descriptor that is readable when another run is due. */
int monitor_stream_get_fd(const struct monitor_stream *stream);

#endif
