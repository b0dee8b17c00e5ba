// SPDX-License-Identifier: MIT
#include "source/nldev/statistics.h"

#include "host/backoff.h"
#include "host/timeout.h"
#include "source/nldev/request.h"

bool hw_counter_next(const struct attrs *attrs, const struct nlattr **cursor,
		     struct hw_counter *counter)
{
	const struct nlattr *nest = attrs_get(attrs, NLDEV_STAT_HWCOUNTERS);

	while ((*cursor = nest_next(nest, *cursor))) {
		uint64_t index = 0, enabled = 1;
		struct attrs entry;

		if (mnl_attr_get_type(*cursor) != NLDEV_STAT_HWCOUNTER_ENTRY)
			continue;
		attrs_index_nest(&entry, *cursor);
		*counter = (struct hw_counter){
			.name = attrs_get_string(&entry, NLDEV_STAT_HWCOUNTER_ENTRY_NAME),
			.optional =
				attrs_get_number(&entry, NLDEV_STAT_HWCOUNTER_DYNAMIC, &enabled),
		};
		if (!counter->name ||
		    (!attrs_get_number(&entry, NLDEV_STAT_HWCOUNTER_ENTRY_VALUE, &counter->value) &&
		     !attrs_get_number(&entry, NLDEV_STAT_HWCOUNTER_INDEX, &index)))
			continue;
		counter->index = (uint32_t)index;
		counter->enabled = enabled;
		return true;
	}
	return false;
}

struct counter_visitor {
	attrs_fn *visit; /* Optional. */
	void *data;
	bool called; /* If so, an error is the visitor's and not the kernel's. */
};

static int call_visitor(const struct attrs *attrs, void *data)
{
	struct counter_visitor *visitor = data;

	visitor->called = true;
	return visitor->visit ? visitor->visit(attrs, visitor->data) : 0;
}

static int explain_failure(struct host *host, enum nldev_command command, int err)
{
	if (err == -EIO)
		return diag_fail(host->diag, err, "the driver failed to read its counters");
	if (err == -EOPNOTSUPP)
		return diag_fail(host->diag, err, "the driver has no %scounters",
				 command == CMD_STAT_GET ? "" : "optional ");
	return host_fail_errno(host, err);
}

/*
 * The kernel returns EINVAL for a port without counters, a driver that fails, a deleted device and
 * an unknown command. A kernel that has both commands returns a status for every port with
 * counters.
 */
static int query_statistics(struct host *host, const struct device *device, uint32_t port,
			    enum nldev_command command, struct counter_visitor *visitor)
{
	int err = nldev_query_port(host, device, port, command, call_visitor, visitor);

	if (err != -EINVAL || visitor->called)
		return err;
	if (command == CMD_STAT_GET &&
	    !nldev_query_port(host, device, port, CMD_STAT_GET_STATUS, nullptr, nullptr))
		return explain_failure(host, command, -EIO);
	if (command == CMD_STAT_GET_STATUS &&
	    !nldev_query_port(host, device, port, CMD_STAT_GET, nullptr, nullptr))
		return diag_fail(host->diag, -EOPNOTSUPP,
				 "this kernel has no optional counters; Linux 5.16 has");
	if (nldev_query_port(host, device, port, CMD_PORT_GET, nullptr, nullptr) == -EINVAL)
		return diag_fail(host->diag, -ENODEV, "the device was removed");
	return explain_failure(host, command, -EOPNOTSUPP);
}

/*
 * Before Linux 5.16 a driver that fails is indistinguishable from one without counters, so both are
 * paused.
 */
int query_port_counters(struct host *host, const struct device *device, uint32_t port,
			attrs_fn *visit, void *data)
{
	struct backoff *backoff = backoff_find(host, device->index, "%s/%u", device->name, port);
	struct counter_visitor visitor = { visit, data };
	int err;

	if (!backoff)
		return host_fail_no_memory(host);
	if (host_is_direct(host) && backoff_is_paused(backoff))
		return explain_failure(host, CMD_STAT_GET, backoff->err);
	err = query_statistics(host, device, port, CMD_STAT_GET, &visitor);
	if (visitor.called)
		backoff->pause = 0;
	else if (err && err != -ENODEV && !host_is_fatal(host, err) && !host_is_timeout(host, err))
		backoff_fail(backoff, err);
	return err;
}

int query_counter_status(struct host *host, const struct device *device, uint32_t port,
			 attrs_fn *visit, void *data)
{
	return query_statistics(host, device, port, CMD_STAT_GET_STATUS,
				&(struct counter_visitor){ visit, data });
}

int query_counter_binding(struct host *host, const struct device *device, uint32_t port,
			  attrs_fn *visit, void *data)
{
	union request request;
	struct nlmsghdr *message = request_start_device(&request, CMD_STAT_GET, 0, device->index);

	mnl_attr_put_u32(message, NLDEV_PORT_INDEX, port);
	mnl_attr_put_u32(message, NLDEV_STAT_RES, NLDEV_RES_QP);
	/* The kernel wants the attribute and ignores its value. */
	mnl_attr_put_u32(message, NLDEV_STAT_MODE, BINDING_MANUAL);
	return nldev_query(host, message, visit, data);
}
