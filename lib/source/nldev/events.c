// SPDX-License-Identifier: MIT
#include "source/nldev/events.h"

#include <fcntl.h>

#include "source/nldev/settings.h"
#include "source/nldev/socket.h"

int events_open(struct events *events, struct host *host)
{
	uint64_t sends = 0;
	/* A kernel without events lets a socket join their group anyway, so read the setting. */
	int err = host_read_setting(host, NLDEV_SYS_MONITOR_MODE, &sends),
	    group = NLDEV_NOTIFY_GROUP;

	*events = (struct events){ .host = host, .fd = -1 };
	if (err == -EOPNOTSUPP || (!err && !sends))
		return diag_fail(
			host->diag, -EOPNOTSUPP,
			"this kernel sends no RDMA events, which came with Linux 6.12; 'rdmatool monitor all' works without them");
	if (!err)
		err = nldev_acquire(host, &events->sock);
	if (err)
		return err;
	events->fd = mnl_socket_get_fd(events->sock->mnl);
	if (!fcntl(events->fd, F_SETFL, O_NONBLOCK) &&
	    !mnl_socket_setsockopt(events->sock->mnl, NETLINK_ADD_MEMBERSHIP, &group,
				   sizeof(group)))
		return 0;
	err = -errno;
	return diag_fail(host->diag, err, "cannot subscribe to RDMA events: %s", strerror(-err));
}

void events_close(struct events *events)
{
	if (events->sock)
		netlink_release(events->host, events->sock, false);
	*events = (struct events){ .fd = -1 };
}

int events_read(struct events *events, attrs_fn *visit, void *data)
{
	struct diag *diag = events->host->diag;

	for (;;) {
		struct messages messages;
		int err = netlink_receive(events->host, events->sock, &messages);

		if (err == -EAGAIN)
			return 0;
		if (err == -ENOBUFS) {
			diag_report(
				diag, DIAG_INCOMPLETE,
				"events were lost, because they came faster than they were read; 'rdmatool link' shows the present state");
			continue;
		}
		if (err)
			return diag_wrap(diag, err, "cannot read RDMA events: %s", diag->error);
		err = messages_each(messages.next, messages.left, visit, data, diag);
		if (err)
			return err;
	}
}
