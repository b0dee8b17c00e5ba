/* SPDX-License-Identifier: MIT */
/* What the files of 'monitor all' share. */
#ifndef VIEWS_MONITOR_MONITOR_ALL_H
#define VIEWS_MONITOR_MONITOR_ALL_H

#include "source/net/link_events.h"
#include "source/nldev/events.h"
#include "views/port_state.h"

/* These continue the kernel's event types, with a gap for new ones. */
enum {
	EVENT_PORT_STATE = 256,
	EVENT_GID_ADD,
	EVENT_GID_REMOVE,
	EVENT_GID_MOVE,
	EVENT_PKEY_ADD,
	EVENT_PKEY_REMOVE,
	EVENT_PKEY_CHANGE,
	EVENT_MTU_CHANGE,
};

/* How much of the host a poll reads. Each depth includes those before it. */
enum poll_depth : uint8_t {
	DEPTH_EVENTLESS, /* Devices with a port that has no netdev here to send events. */
	DEPTH_GIDS,	 /* Every GID table, for the GIDs of other network namespaces. */
	DEPTH_ALL,
};

struct monitor {
	struct listing *listing;
	struct buf devices;  /* Of struct monitored_device. */
	bool started;	     /* The first poll is over. It reports nothing. */
	bool kernel_reports; /* The kernel sends events when devices come and go. */
	bool unsettled;	     /* Something changed while it was read. */
};

struct monitor_event {
	unsigned int type;
	const struct device *device;
	const struct port_entry *before, *after; /* One or both, if it is about a port. */
};

[[nodiscard]] int monitor_emit(struct monitor *monitor, const struct monitor_event *event,
			       const char *message, ...) PRINTF(3, 4);

/* Begins a new snapshot of the host, and emits how it differs from the last poll. */
[[nodiscard]] int monitor_poll(struct monitor *monitor, enum poll_depth depth);
void monitor_free(struct monitor *monitor);

struct poll_schedule {
	uint64_t poll_time, gid_poll_time; /* Of the last poll of each depth. */
	uint64_t limit_time; /* For the rate limit: each poll adds SUSTAINED_INTERVAL. */
	size_t step;	     /* Index into settling[], or past its end when no event is recent. */
};

/* A monitor, with the sockets and the schedule that drive it. */
struct monitor_source {
	struct monitor monitor;
	struct link_events wakeups;
	struct events events;
	struct poll_schedule schedule;
};

/* Call monitor_source_close() even if this fails. A zeroed source may be closed too. */
[[nodiscard]] int monitor_source_open(struct monitor_source *source, struct listing *listing);
void monitor_source_close(struct monitor_source *source);

/* Reads the sockets without waiting, and emits the kernel's RDMA events. */
[[nodiscard]] int monitor_source_read(struct monitor_source *source);

/* Gives the time until the next poll of the host. If that is 0, it has made that poll. */
[[nodiscard]] int monitor_source_poll_when_due(struct monitor_source *source, int *wait_ms);

#endif
