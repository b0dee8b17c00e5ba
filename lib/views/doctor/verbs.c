// SPDX-License-Identifier: MIT
/* Collects what programs need to use a device: its nodes, its provider and free resources. */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "analysis/processes/processes.h"
#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "source/nldev/summary.h"
#include "source/sysfs/driver.h"
#include "views/doctor/ports.h"

#define NODE_DIRECTORY "/dev/infiniband"

static void read_uverbs_module(struct host *host, struct verbs_access *access)
{
	CLEANUP(buf_free) struct buf names = {};
	uint64_t version;
	int err = host_read_number(host, &version, "/sys/class/infiniband_verbs/abi_version");

	access->uverbs_loaded = !err;
	access->sysfs_unreadable =
		(err == -ENOENT ? host_read_directory(host, &names, SYSFS_DEVICES) : err) != 0;
}

static bool has_only_other_nodes(struct host *host, const char *node_name)
{
	CLEANUP(buf_free) struct buf names = {};
	bool has_others = false;

	if (host_read_directory(host, &names, NODE_DIRECTORY))
		return false;
	for (const char *name = nullptr; (name = name_list_next(&names, name));) {
		if (!strcmp(name, node_name))
			return false;
		has_others |= !strncmp(name, "uverbs", strlen("uverbs"));
	}
	return has_others;
}

int check_verbs(struct doctor *doctor, struct row *row)
{
	const struct topology_device *device =
		topology_find_device(doctor->entry, row->device->index);
	struct verbs_access access = { .reason = row_get_text(row, "reason") };
	struct uverbs_node node;
	struct verbs verbs;
	uint64_t state;

	if (!row_get_number(row, "verbs", &state)) {
		state = VERBS_UNKNOWN;
		access.reason = doctor->host->diag->error;
	}
	access.state = (enum verbs_state)state;
	if ((state == VERBS_NO_PERMISSION || state == VERBS_NO_PROVIDER) &&
	    !host_read_verbs(doctor->host, row->device, &doctor->arena, &verbs)) {
		access.denied_by_mode = verbs.node_mode_denies;
		access.abi_mismatch = verbs.abi_mismatch;
	}
	if (state == VERBS_UNSUPPORTED)
		read_uverbs_module(doctor->host, &access);
	if ((state == VERBS_NO_NODE || state == VERBS_NO_PERMISSION) &&
	    !device_read_uverbs(doctor->host, row->device, &node)) {
		access.node = (struct device_node){ arena_printf(&doctor->arena,
								 NODE_DIRECTORY "/%s", node.name),
						    major(node.number), minor(node.number) };
		access.only_other_nodes =
			state == VERBS_NO_NODE && has_only_other_nodes(doctor->host, node.name);
		FOR_EACH_PORT(port, doctor->entry)
			access.named |= port->device == device && port->naming != NAMED_NOWHERE;
	}
	verbs_evaluate_access(device, &access, &doctor->findings);
	return 0;
}

static bool any_device_has_rdma_cm(struct doctor *doctor)
{
	FOR_EACH_PORT(port, doctor->entry)
		if (port->selected && protocol_has_rdma_cm(port->device->protocol))
			return true;
	return false;
}

static struct device_node read_rdma_cm_node(struct host *host)
{
	CLEANUP(buf_free) struct buf text = {};
	uint64_t major, minor;
	const char *rest;

	if (host_read(host, &text, "/sys/class/misc/rdma_cm/dev"))
		return (struct device_node){};
	rest = buf_get_string(&text);
	if (number_scan_digits(&rest, 10, &major) || *rest != ':' ||
	    number_parse(rest + 1, UINT32_MAX, &minor))
		return (struct device_node){};
	return (struct device_node){ NODE_DIRECTORY "/rdma_cm", (uint32_t)major, (uint32_t)minor };
}

int check_rdma_cm(struct doctor *doctor)
{
	CLEANUP(buf_free) struct buf names = {};
	const char *error;
	bool exists = false;
	int err;

	if (!any_device_has_rdma_cm(doctor))
		return 0;
	err = host_read_directory(doctor->host, &names, NODE_DIRECTORY);
	error = err && err != -ENOENT ? doctor->host->diag->error : nullptr;
	for (const char *name = nullptr; !err && (name = name_list_next(&names, name));)
		exists |= !strcmp(name, "rdma_cm");
	verbs_evaluate_rdma_cm(doctor->entry, exists, error,
			       exists || error ? (struct device_node){} :
						 read_rdma_cm_node(doctor->host),
			       &doctor->findings);
	return 0;
}

/* Returns 0 if libibverbs reports no maximum for @kind. */
static uint64_t read_verbs_maximum(struct row *row, const char *kind)
{
	const struct value *maximum;
	char name[64];

	snprintf(name, sizeof(name), "max-%s", kind);
	maximum = row_find(row, name);
	return maximum && maximum->type ? maximum->number : 0;
}

/* ps counts only the kinds that the kernel can list. */
static bool is_listed_by_ps(const char *kind)
{
	for (const struct field *field = ps_object.fields; field->name; field++)
		if (!strcmp(field->name, kind))
			return true;
	return false;
}

int check_device_limits(struct doctor *doctor, struct row *row)
{
	CLEANUP(buf_free) struct buf resources = {};
	const struct nlattr *cursor = nullptr;
	struct summary_entry entry;

	while (summary_next_entry(row->attrs, &cursor, &entry)) {
		struct resource_usage usage = { entry.kind, entry.count,
						entry.maximum ?:
								read_verbs_maximum(row, entry.kind),
						is_listed_by_ps(entry.kind) };

		buf_add(&resources, &usage, sizeof(usage));
	}
	if (resources.failed)
		return host_fail_no_memory(doctor->host);
	verbs_evaluate_resources(topology_find_device(doctor->entry, row->device->index),
				 BUF_ITEMS(&resources, struct resource_usage),
				 BUF_COUNT(&resources, struct resource_usage), &doctor->findings);
	return 0;
}
