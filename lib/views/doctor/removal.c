// SPDX-License-Identifier: MIT
/* Finds the processes that hold a deleted device open, for which its removal may be waiting. */
#include "analysis/processes/processes.h"
#include "base/cleanup.h"
#include "host/files.h"
#include "source/sysfs/driver.h"
#include "views/doctor/context.h"

static bool may_have_deleted_node(const struct uverbs_fd_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->fds[i].deleted)
			return true;
	return list->incomplete;
}

/* A device leaves netlink when its removal starts, and sysfs only when that ends. */
int find_leaving_device(struct doctor *doctor, const char **name)
{
	CLEANUP(buf_free) struct buf names = {};
	struct uverbs_fd_list open_fds;
	const struct device *device;
	int err = host_read_uverbs_fds(doctor->host, &open_fds);

	*name = nullptr;
	if (err || !may_have_deleted_node(&open_fds))
		return err;
	err = host_read_directory(doctor->host, &names, SYSFS_DEVICES);
	if (err)
		return err;
	for (const char *next = nullptr; (next = name_list_next(&names, next));)
		if (host_find_device(doctor->host, next, &device) &&
		    (!*name || listing_admits(doctor->listing, next, PORT_ANY)))
			*name = arena_string(&doctor->arena, next);
	return 0;
}

int check_removal(struct doctor *doctor)
{
	CLEANUP(buf_free) struct buf deleted = {};
	struct device_removal removal = {};
	struct uverbs_fd_list list;
	struct device_list all;
	int err;

	if (host_read_devices(doctor->host, &all)) {
		findings_add(&doctor->findings, FINDING_REMOVAL_WITHOUT_RDMA,
			     suspect_from_host(doctor->entry));
		return 0;
	}
	err = host_read_uverbs_fds(doctor->host, &list);
	if (err)
		return err;
	for (size_t i = 0; i < list.count; i++)
		if (list.fds[i].deleted && host_read_process(doctor->host, list.fds[i].process))
			buf_add(&deleted, &list.fds[i], sizeof(list.fds[i]));
	if (deleted.failed)
		return host_fail_no_memory(doctor->host);
	removal.deleted_fds =
		(struct uverbs_fd_list){ BUF_ITEMS(&deleted, struct uverbs_fd),
					 BUF_COUNT(&deleted, struct uverbs_fd), list.incomplete };
	removal.sysfs_unreadable = find_leaving_device(doctor, &removal.device) != 0;
	removal.selected =
		removal.device && listing_admits(doctor->listing, removal.device, PORT_ANY);
	removal_evaluate(doctor->entry, &removal, &doctor->findings);
	return 0;
}
