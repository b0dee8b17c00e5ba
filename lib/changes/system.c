// SPDX-License-Identifier: MIT
/* system set. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "changes/engine.h"
#include "objects/objects.h"
#include "source/nldev/settings.h"
#include "source/proc/netns.h"
#include "source/sysfs/compat_devices.h"

static constexpr uint64_t POLL_INTERVAL = 20 * MILLISECOND;

static const char *explain_busy(struct change_call *call)
{
	CLEANUP(buf_free) struct buf names = {};

	namespaces_describe(call->host, &names);
	return CAUSE(
		call, "the mode cannot change while there is a second network namespace: %s",
		names.length ?
			buf_get_string(&names) :
			"one that no name or process leads to; it is out of sight, held by a descriptor, or still being removed");
}

static const char *explain_set(struct change_call *call, int err)
{
	if (change_get_argument(call, "netns"))
		return err == -EBUSY ? explain_busy(call) : nullptr;
	return err == -EINVAL ? "this kernel has no privileged-qkey; it came with Linux 6.7" :
				nullptr;
}

/* Whether another network namespace is mounted or has a process. */
static bool has_reachable_namespace(struct host *host)
{
	CLEANUP(buf_free) struct buf names = {};

	namespaces_describe(host, &names);
	return names.length;
}

/* Polls for up to host->timeout. Returns the last result of host_has_compat_devices(). */
static int wait_for_teardown(struct host *host)
{
	uint64_t start = clock_get_monotonic();
	int result;

	while ((result = host_has_compat_devices(host)) > 0 &&
	       (!host->io_timeout || clock_get_monotonic() - start < host->io_timeout))
		clock_sleep_until(clock_get_monotonic() + POLL_INTERVAL);
	return result;
}

/*
 * rdma_dev_exit_net() hides a namespace from the kernel's EBUSY check before it removes the
 * namespace's compat devices. A switch to exclusive mode in between removes them concurrently,
 * while the namespace is freed, and crashes the kernel. A live namespace can reach that state at
 * any time, so the request is sent only if there is no compat device at all.
 */
static int send_settings(struct change_call *call)
{
	const struct change_argument *requested = change_get_argument(call, "netns");
	struct host *host = call->host;
	uint64_t mode;

	if (!requested || requested->number != NETNS_EXCLUSIVE || host_is_replay(host))
		return change_send(call);
	int result = host_read_setting(host, NLDEV_SYS_NETNS_MODE, &mode);
	if (result)
		return result;
	if (mode == NETNS_EXCLUSIVE)
		return change_send(call);

	result = host_has_compat_devices(host);
	/* Without CAP_NET_ADMIN, the kernel rejects the request before it acts on it. */
	if (!result || !change_is_privileged(call))
		return change_send(call);
	if (result < 0 || !has_reachable_namespace(host))
		result = wait_for_teardown(host);
	if (result < 0)
		return diag_wrap(call->diag, result,
				 "cannot verify that no network namespace is being removed: %s",
				 call->diag->error);
	if (!result)
		return change_send(call);

	const char *cause = explain_busy(call);
	return cause ? diag_fail(call->diag, -EBUSY, "%s", cause) : diag_no_memory(call->diag);
}

const struct change system_set_change = {
	"change the system settings",
	CMD_SYS_SET,
	{
		{ "netns", A_CHOICE("shared|exclusive", netns_modes, SYS_NETNS_MODE),
		  .presence = ALTERNATIVE },
		{ "privileged-qkey", A_SWITCH(SYS_PRIVILEGED_QKEY_MODE), .presence = ALTERNATIVE },
	},
	.send = send_settings,
	.explain = explain_set,
};
