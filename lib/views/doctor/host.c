// SPDX-License-Identifier: MIT
/* Checks that the kernel has RDMA and a device, and that no I/O of the other checks timed out. */
#include "analysis/host.h"

#include "host/netns.h"
#include "host/timeout.h"
#include "source/net/rtnl.h"
#include "source/nldev/elsewhere.h"
#include "views/doctor/context.h"
#include "views/port/roles.h"

int check_kernel(struct doctor *doctor)
{
	struct device_list all;

	findings_add(&doctor->findings,
		     host_read_devices(doctor->host, &all) ? FINDING_RDMA_CORE_MISSING :
							     FINDING_RDMA_CORE_LOADED,
		     suspect_from_host(doctor->entry));
	return 0;
}

int check_devices(struct doctor *doctor)
{
	struct host *host = doctor->host;
	struct device_list all;

	if (!host_read_devices(host, &all))
		host_evaluate_devices(
			&doctor->findings, doctor->entry,
			(struct device_inventory){ .device_count = all.count,
						   .any_selected = doctor->has_devices,
						   .all_netns = host_has_all_netns(host),
						   .may_be_hidden = devices_may_be_elsewhere(host),
						   .initial_netns = host_is_in_initial_netns(host),
						   .hidden = find_hidden_devices(host).folded });
	return 0;
}

static int ignore_row(struct row *row, void *data)
{
	return 0;
}

static bool has_rtnetlink_timed_out(struct host *host)
{
	for (const struct timed_out *item = nullptr; (item = timed_out_next(host, item));)
		if (!strcmp(item->target.text, RTNETLINK.text))
			return true;
	return false;
}

static struct suspect find_suspect(struct doctor *doctor, const struct timed_out *timed_out)
{
	const struct topology_device *entry = nullptr;
	const struct device *device;

	if (timed_out->device && !host_find_device(doctor->host, timed_out->device, &device))
		entry = topology_find_device(doctor->entry, device->index);
	if (entry)
		return suspect_from_device(entry);
	if (timed_out->pid && host_read_process(doctor->host, timed_out->pid))
		return suspect_from_process(doctor->entry, timed_out->pid);
	return suspect_from_host(doctor->entry);
}

int check_stuck(struct doctor *doctor)
{
	struct host *host = doctor->host;
	struct diag_scope scope;
	int err = 0;

	/* Counters reach the firmware. Read them here only if their own check has not. */
	diag_enter(&scope, host->diag, nullptr, nullptr);
	if (!listing_accepts(doctor->listing, "check", value_from_text("error-counters")))
		err = doctor_each(doctor, &counters_object, FILTERS("error", "on", "value", "1-"),
				  ignore_row, nullptr);
	diag_leave(&scope);
	for (const struct timed_out *item = nullptr; (item = timed_out_next(host, item));)
		host_evaluate_timeout(&doctor->findings, find_suspect(doctor, item), item->message,
				      has_rtnetlink_timed_out(host));
	return err;
}
