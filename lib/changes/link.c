// SPDX-License-Identifier: MIT
/* link add and link delete: software devices on top of a network interface. */
#include "base/cleanup.h"
#include "changes/engine.h"
#include "host/files.h"
#include "source/nldev/port.h"
#include "source/proc/uverbs_fds.h"
#include "source/sysfs/driver.h"

static int has_netdev(const struct attrs *port, void *netdev)
{
	const char *name = attrs_get_string(port, NLDEV_NDEV_NAME);

	return name && !strcmp(name, netdev);
}

static const char *find_device_on_netdev(struct host *host, const char *netdev, const char *type)
{
	struct device_list all;

	if (host_read_devices(host, &all))
		return nullptr;
	for (const struct device *device = all.devices; all.count--; device++) {
		const char *driver = device_read_driver(host, device);

		if ((!driver || !strcmp(driver, type)) &&
		    query_port_info(host, device, device->first_port, has_netdev, (void *)netdev) >
			    0)
			return device->name;
	}
	return nullptr;
}

static const char *explain_type(struct change_call *call, const char *type)
{
	CLEANUP(buf_free) struct buf common = {};

	buf_add_string(&common, "; the common types are ");
	driver_add_software_names(&common);
	return CAUSE(call, "this kernel has no driver for the type '%s'%s", type,
		     driver_find(type)->link_add_hint ?: buf_get_string(&common));
}

static const char *explain_add(struct change_call *call, int err)
{
	const char *type = change_get_argument(call, "type")->text;
	const char *netdev = change_get_argument(call, "netdev")->text, *existing;

	switch (-err) {
	case ENFILE:
		return "a device of that name already exists";
	case EEXIST:
		existing = find_device_on_netdev(call->host, netdev, type);
		return existing ? CAUSE(call, "%s already has the %s device %s", netdev, type,
					existing) :
				  CAUSE(call, "%s already has a device of type %s", netdev, type);
	case ENODEV:
		return CAUSE(call, "there is no network interface '%s'", netdev);
	case EPERM:
		return CAUSE(call, "%s is a VLAN; put %s on the interface beneath it", netdev,
			     type);
	case EINVAL:
		return explain_type(call, type);
	default:
		return nullptr;
	}
}

const struct change link_add_change = {
	"add",
	CMD_NEWLINK,
	{
		{ "", A_NEW_NAME(DEVICE_NAME_MAX) },
		{ "type", A_WORD("TYPE", LINK_TYPE) },
		{ "netdev", A_WORD("NETDEV", NDEV_NAME) },
	},
	.explain = explain_add,
};

/* Reports each process that has the device open separately, since a message's length is limited. */
static unsigned int report_holders(struct change_call *call, const struct uverbs_fd_list *list)
{
	CLEANUP(buf_free) struct buf comm = {};
	unsigned int count = 0;
	uint32_t previous = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct uverbs_fd *fd = &list->fds[i];

		if (fd->device != call->device || fd->process == previous)
			continue;
		previous = fd->process;
		count++;
		host_read(call->host, &comm, "/proc/%u/comm", fd->process);
		diag_report(call->diag, DIAG_WARNING, "%s is held open by process %u (%s)",
			    call->device->name, fd->process, buf_get_string(&comm));
	}
	return count;
}

/* The deletion waits for every process to close the device, and no listing shows it meanwhile. */
static void warn_if_open(struct change_call *call)
{
	const char *driver = device_read_driver(call->host, call->device);
	struct uverbs_fd_list list;

	if ((driver && !driver_find(driver)->software_protocol) || !change_is_privileged(call))
		return;
	if (host_read_uverbs_fds(call->host, &list))
		list = (struct uverbs_fd_list){ .incomplete =
							CAUSE(call, "%s", call->diag->error) };
	if (report_holders(call, &list))
		diag_report(call->diag, DIAG_WARNING,
			    "waiting until %s is closed; no signal can end this wait",
			    call->device->name);
	if (list.incomplete)
		diag_report(call->diag, DIAG_WARNING,
			    "%s, so the deletion may wait for a process that is not named here",
			    list.incomplete);
}

static int send_delete(struct change_call *call)
{
	warn_if_open(call);
	return change_send(call);
}

static const char *explain_delete(struct change_call *call, int err)
{
	if (err != -EINVAL)
		return nullptr;
	if (attrs_get(&call->device->attrs, NLDEV_PARENT_NAME))
		return "it is a sub-device; use 'rdmatool dev delete'";
	return "only a device that 'link add' made can be deleted; this one goes with its driver";
}

const struct change link_delete_change = {
	"delete", CMD_DELLINK, { { "", A_DEVICE } }, .send = send_delete, .explain = explain_delete,
};
