// SPDX-License-Identifier: MIT
/* The "monitor" listing: the kernel's RDMA events, until the visitor stops it. */
#include <poll.h>

#include "listing/getters.h"
#include "source/nldev/events.h"

static const struct name event_types[] = {
	KERNEL_EVENT_NAMES,
	{},
};

#define AFTER(words) .before = (words), .after = ""

static const struct field fields[] = {
	{ "event_type", "What happened", ENUM(event_types), ATTR(EVENT_TYPE), .before = "",
	  .after = "\t" },
	{ "rdma_index", "Index of the RDMA device", NUMBER, ATTR(DEV_INDEX), AFTER("dev ") },
	{ "rdma_dev", "Name of the RDMA device", TEXT, ATTR(DEV_NAME), AFTER(" "), .alias = "dev" },
	{ "port", "Port of the RDMA device", NUMBER, ATTR(PORT_INDEX), AFTER(" port ") },
	{ "netdev_idx", "Index of the network interface", NUMBER, ATTR(NDEV_INDEX),
	  AFTER(" netdev ") },
	{ "netdev_name", "Name of the network interface", TEXT, ATTR(NDEV_NAME), AFTER(" "),
	  .alias = "netdev" },
	{},
};

static int list_events(struct listing *listing)
{
	struct events events;
	int err = events_open(&events, listing->host);

	while (!err) {
		struct pollfd poll_fd = { .fd = events.fd, .events = POLLIN };

		if (poll(&poll_fd, 1, -1) < 0 && errno != EINTR)
			err = host_fail_errno(listing->host, -errno);
		else
			err = events_read(&events, listing_emit_attrs, listing);
	}
	events_close(&events);
	return err;
}

const struct object monitor_object = {
	.name = "monitor",
	.help = "The kernel's events: devices that come and go, and their network interfaces",
	.fields = fields,
	.list = list_events,
	.as_text = true,
	.endless = true,
};
