// SPDX-License-Identifier: MIT
#include "source/nldev/port.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "host/netns.h"
#include "source/fact_types.h"
#include "source/nldev/request.h"
#include "source/nldev/socket.h"

struct port_visit {
	attrs_fn *visit;
	void *data;
};

static int visit_without_interface(const struct attrs *attrs, void *data)
{
	const struct port_visit *outer = data;
	struct attrs copy = *attrs;

	copy.at[NLDEV_NDEV_NAME] = copy.at[NLDEV_NDEV_INDEX] = 0;
	return outer->visit(&copy, outer->data);
}

/*
 * In shared mode the kernel names a port's interface only to the namespace that has it. A capture
 * spares the firmware the queries of namespaces that have no GID, and so no such interface.
 */
static bool was_skipped(struct host *host, const struct fact *fact)
{
	return host->namespaces && host_is_replay(host) && !host_has_fact(host, fact);
}

static int read_in_netns(struct host *host, struct netns *netns, const struct fact *fact,
			 struct buf *response)
{
	NETNS_SCOPE(host, netns);
	return host_read_fact(host, fact, response);
}

/* Each port is queried separately, because a dump ends silently at the first port that fails. */
int query_port_info(struct host *host, const struct device *device, uint32_t port, attrs_fn *visit,
		    void *data)
{
	CLEANUP(buf_free) struct buf text = {}, response = {};
	union request request;
	struct nlmsghdr *message = request_start_device(&request, CMD_PORT_GET, 0, device->index);
	struct port_visit outer = { visit, data };

	mnl_attr_put_u32(message, NLDEV_PORT_INDEX, port);

	const struct fact *fact =
		FACT(nldev_port_fact, message, request_format_key_part(&text, message));
	bool skipped = was_skipped(host, fact);
	int err = read_in_netns(host, skipped ? host->namespaces->first : host->netns, fact,
				&response);

	if (err || !visit)
		return err;
	return messages_each(response.data, response.length,
			     skipped ? visit_without_interface : visit, skipped ? &outer : data,
			     host->diag);
}

static int store_status(const struct attrs *attrs, void *data)
{
	const char *netdev = attrs_get_string(attrs, NLDEV_NDEV_NAME);
	struct port_status *status = data;

	attrs_get_number(attrs, NLDEV_PORT_STATE, &status->state);
	snprintf(status->netdev, sizeof(status->netdev), "%s", netdev ? netdev : "");
	return 0;
}

int query_port_status(struct host *host, const struct device *device, uint32_t port,
		      struct port_status *status)
{
	*status = (struct port_status){};
	return query_port_info(host, device, port, store_status, status);
}
