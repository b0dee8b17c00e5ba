// SPDX-License-Identifier: MIT
/* dev set, dev add and dev delete. */
#include "base/cleanup.h"
#include "changes/engine.h"
#include "source/nldev/settings.h"
#include "source/nldev/socket.h"
#include "source/proc/netns.h"

static int parse_namespace(struct change_call *call, struct change_argument *argument)
{
	return *argument->text ? 0 : diag_usage(call->diag, "'netns' needs a name or a pid");
}

static struct nlmsghdr *start_request(struct change_call *call, enum nldev_command command)
{
	return request_start_device(&call->request, command, 0, call->device->index);
}

/*
 * Before Linux 7.3, a request with a name and a namespace only renames the device, and succeeds.
 * If the device is still visible, this moves it with a second request, or else restores its name.
 */
static int complete_move(struct change_call *call, int netns_fd, const char *new_name)
{
	int err = nldev_exchange(call->host, start_request(call, CMD_GET), nullptr);
	const char *cause;

	if (err == -EINVAL)
		return 0;
	mnl_attr_put_u32(start_request(call, CMD_SET), NLDEV_NET_NS_FD, (uint32_t)netns_fd);
	err = change_send(call);
	if (!err)
		return 0;
	cause = arena_string(&call->arena, call->diag->error);
	mnl_attr_put_strz(start_request(call, CMD_SET), NLDEV_DEV_NAME, call->device->name);
	bool restored = !host_change(call->host, &call->request.header);

	if (!cause)
		return diag_no_memory(call->diag);
	if (restored)
		return diag_fail(call->diag, err, "%s", cause);
	return diag_fail(call->diag, err, "it was renamed to '%s' but not moved: %s", new_name,
			 cause);
}

static int send_set(struct change_call *call)
{
	const struct change_argument *name = change_get_argument(call, "name");
	const struct change_argument *netns = change_get_argument(call, "netns");

	if (!netns)
		return change_send(call);
	AUTO_CLOSE int fd = namespace_open(call->host, netns->text);
	if (fd < 0)
		return fd;
	mnl_attr_put_u32(&call->request.header, NLDEV_NET_NS_FD, (uint32_t)fd);
	int err = change_send(call);
	return !err && name ? complete_move(call, fd, name->text) : err;
}

static const char *explain_move(struct change_call *call, const char *netns, int err)
{
	uint64_t mode;

	if (err == -EINVAL)
		return CAUSE(call, "'%s' is not a network namespace", netns);
	if (err == -EPERM)
		return CAUSE(call, "this requires CAP_NET_ADMIN in the namespace '%s' too", netns);
	if (err == -EEXIST)
		return CAUSE(call, "the namespace '%s' has a device of that name; add 'name NAME'",
			     netns);
	if (err != -EOPNOTSUPP || host_read_setting(call->host, NLDEV_SYS_NETNS_MODE, &mode))
		return nullptr;
	if (mode == NETNS_SHARED)
		return "in shared mode every namespace has every device; see 'rdmatool system set netns exclusive'";
	return "its driver cannot move a device to another namespace";
}

static const char *explain_set(struct change_call *call, int err)
{
	const struct change_argument *name = change_get_argument(call, "name");
	const struct change_argument *netns = change_get_argument(call, "netns");

	if (name && err == -EEXIST)
		return CAUSE(call, "a device named '%s' already exists", name->text);
	return netns ? explain_move(call, netns->text, err) : nullptr;
}

const struct change dev_set_change = {
	"change",
	CMD_SET,
	{
		{ "", A_DEVICE },
		{ "name", A_NEW_NAME(DEVICE_NAME_MAX), .presence = COMBINABLE },
		{ "netns", "NAME|PID", parse_namespace, .presence = COMBINABLE },
		{ "adaptive-moderation", A_SWITCH(DEV_DIM), .presence = ALTERNATIVE },
	},
	.send = send_set,
	.explain = explain_set,
};

#define NO_SUB_DEVICES "this kernel has no sub-devices; they came with Linux 6.11"

static const struct name sub_device_types[] = { { 1, "SMI" }, {} };

static const char *explain_add(struct change_call *call, int err)
{
	if (err == -EOPNOTSUPP)
		return CAUSE(call, "%s cannot have SMI sub-devices", call->device->name);
	if (err == -ENFILE)
		return "a device of that name already exists";
	return err == -EINVAL ? NO_SUB_DEVICES : nullptr;
}

const struct change dev_add_change = {
	"add",
	CMD_NEWDEV,
	{
		{ "", A_NEW_NAME(SHORT_NAME_MAX) },
		{ "type", A_CHOICE("SMI", sub_device_types, DEV_TYPE) },
		{ "parent", A_DEVICE },
	},
	.explain = explain_add,
};

static const char *explain_delete(struct change_call *call, int err)
{
	if (err == -EOPNOTSUPP)
		return "it is not a sub-device; for a software device use 'rdmatool link delete'";
	return err == -EINVAL ? NO_SUB_DEVICES : nullptr;
}

const struct change dev_delete_change = {
	"delete",
	CMD_DELDEV,
	{ { "", A_DEVICE } },
	.explain = explain_delete,
};
