// SPDX-License-Identifier: MIT
/* Collects what the rules for the variables of NCCL and UCX need. */
#include "views/doctor/jobs.h"

#include "analysis/jobs/job.h"
#include "analysis/ports/role.h"
#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "listing/hosts/row_netns.h"
#include "objects/device/link.h"
#include "source/proc/device_nodes.h"
#include "source/proc/uverbs_fds.h"
#include "source/sysfs/driver.h"
#include "views/env/gids.h"
#include "views/gid_pick/gid_pick.h"
#include "views/topology/collect.h"

struct job_check {
	struct job job;
	struct doctor *doctor;
	struct host *host;
	uint32_t pid;
	struct buf ports; /* Of struct job_port. */
	struct buf nodes; /* The names in the process's /dev/infiniband, if that is readable. */
	bool nodes_read;
	struct arena arena;
};

static void free_job_check(struct job_check *check)
{
	buf_free(&check->ports);
	buf_free(&check->nodes);
	check->doctor->arena.failed |= check->arena.failed;
	arena_free(&check->arena);
}

static const struct device *get_device(const struct job_check *check, const struct job_port *port)
{
	return host_find_cached_device(check->host, port->port->device->identity.index);
}

static int list_ports(struct job_check *check)
{
	FOR_EACH_PORT(port, check->doctor->entry) {
		struct job_port item = { port, port->device->identity.name };

		if (device_is_visible(check->host, get_device(check, &item)))
			buf_add(&check->ports, &item, sizeof(item));
	}
	check->job.ports = BUF_ITEMS(&check->ports, struct job_port);
	check->job.port_count = BUF_COUNT(&check->ports, struct job_port);
	return check->ports.failed ? host_fail_no_memory(check->host) : 0;
}

static bool is_node_missing(struct job_check *check, const struct device *device)
{
	struct uverbs_node node;

	OPTIONAL_FACTS_SCOPE(check->host);
	if (!check->nodes_read)
		(void)process_read_device_nodes(check->host, check->pid, &check->nodes);
	check->nodes_read = true;
	if (!check->nodes.length || device_read_uverbs(check->host, device, &node) || !*node.name)
		return false;
	for (const char *name = nullptr; (name = name_list_next(&check->nodes, name));)
		if (!strcmp(name, node.name))
			return false;
	return true;
}

/* The first query of a port costs firmware commands. */
static void read_port_state(struct job_check *check, struct job_port *port)
{
	const struct device *device = get_device(check, port);
	struct port_status status;

	port->lacks_node = is_node_missing(check, device);
	port->inactive = !port->lacks_node &&
			 !query_port_status(check->host, device, port->port->number, &status) &&
			 status.state != PORT_ACTIVE;
}

/* Returns whether the job uses @port. A port that it does not select is not queried. */
static bool read_selected_port(struct job_check *check, struct job_port *port)
{
	if (job_match_port(&check->job, port))
		read_port_state(check, port);
	return job_uses_port(&check->job, port);
}

static bool is_in_other_netns(const struct job_check *check)
{
	CLEANUP(buf_free) struct buf own = {};
	CLEANUP(buf_free) struct buf other = {};
	struct host *host = check->host;

	/* The shell represents one that is started in the chosen namespace. */
	if (host->namespaces)
		return check->job.suspect.pid && netns_find_by_pid(host, check->pid) != host->netns;
	return host_read_link(host, &own, "/proc/self/ns/net") ||
	       host_read_link(host, &other, "/proc/%u/ns/net", check->pid) ||
	       strcmp(own.data, other.data) != 0;
}

static int check_variable(struct doctor *doctor, const struct checked_process *target,
			  const struct job_library *library, enum job_variable variable,
			  int (*evaluate)(struct job_check *check))
{
	CLEANUP(free_job_check)
	struct job_check check = {
		.job = { .findings = &doctor->findings,
			 .suspect = doctor_get_process_suspect(doctor, target),
			 .library = library,
			 .variable = variable,
			 .primary = target->primary,
			 .pid_requested = doctor->pid },
		.doctor = doctor,
		.host = doctor->host,
		.pid = process_get_id(target->process),
	};
	int err = host_read_job_variables(check.host, check.pid, &check.job.variables);

	if (!err)
		return job_evaluate_variable(&check.job) ? list_ports(&check) ?: evaluate(&check) :
							   0;
	if (host_is_fatal(check.host, err))
		return err;
	findings_add(&doctor->findings, FINDING_JOB_ENVIRONMENT_UNREADABLE, check.job.suspect,
		     EVIDENCE({ "error", value_from_text(check.host->diag->error) }));
	return 0;
}

/* That shows that the process's network namespace shares our devices. */
static bool has_visible_device_open(const struct job_check *check)
{
	struct uverbs_fd_list list;

	if (host_read_uverbs_fds(check->host, &list))
		return false;
	for (size_t i = 0; i < list.count; i++)
		if (list.fds[i].process == check->pid && list.fds[i].device)
			return true;
	return false;
}

static struct netdev_lookup resolve_netdev(struct job_check *check,
					   const struct selector_entry *entry)
{
	char name[IF_NAMESIZE] = "";
	const struct netdev *netdev;
	int err;

	if (check->job.other_netns || !job_entry_may_be_netdev(&check->job, entry))
		return (struct netdev_lookup){};
	memcpy(name, entry->text, (size_t)entry->length);
	err = host_read_netdev(check->host, name, &netdev);
	if (!err || err == -ENODEV)
		return (struct netdev_lookup){ .exists = !err };
	return (struct netdev_lookup){ .error = arena_string(&check->doctor->arena,
							     check->host->diag->error) };
}

static int evaluate_devices(struct job_check *check)
{
	struct job *job = &check->job;
	struct device_selector selector = job_parse_selector(job->library, job->variables);
	CLEANUP(buf_free) struct buf lookups = {};

	job->other_netns = is_in_other_netns(check);
	if (job->other_netns && !has_visible_device_open(check)) {
		job_add_finding(job, FINDING_JOB_OTHER_NETNS, nullptr, (struct value){});
		return 0;
	}

	int err = topology_load(check->doctor->entry, check->host, nullptr, TOPOLOGY_ROLE);

	if (err)
		return err;
	FOR_EACH_JOB_PORT(port, job)
		if (job_needs_port_state(job, port))
			read_port_state(check, port);
	for (struct selector_entry entry = {}; selector_next_entry(&selector, &entry);) {
		struct netdev_lookup lookup = resolve_netdev(check, &entry);

		buf_add(&lookups, &lookup, sizeof(lookup));
	}
	if (lookups.failed)
		return host_fail_no_memory(check->host);
	job_evaluate_devices(job, BUF_ITEMS(&lookups, struct netdev_lookup));
	return 0;
}

/* Returns nullptr unless the job uses @port and its table is readable. */
static struct gid_table *read_gid_table(struct job_check *check, struct job_port *port)
{
	const struct device *device = get_device(check, port);
	struct gid_table *table;

	if (!read_selected_port(check, port))
		return nullptr;

	int err =
		topology_load(check->doctor->entry, check->host, port->port->device, TOPOLOGY_LINK);

	if (err)
		host_set_fatal(check->host, err);
	if (port_is_infiniband(port->port) ||
	    host_read_gids(check->host, device, port->port->number, &table))
		return nullptr;
	port->has_gids = true;
	port->roce = table->roce && table->size;
	return port->roce ? table : nullptr;
}

static void read_all_gids(struct job_check *check, struct job_port *port, struct gid_table *table)
{
	if (table && !port->gids)
		job_port_read_gids(port, table, &check->arena);
}

/* If no port is named, only the rails count. Their roles are loaded only if a finding needs them.
 */
static int evaluate_automatic_gid(struct job_check *check)
{
	struct job *job = &check->job;
	bool any_worse = false;
	int err = 0;

	FOR_EACH_JOB_PORT(port, job) {
		if (port->port->selected && !job->other_netns)
			read_all_gids(check, port, read_gid_table(check, port));
		any_worse |= job_predicts_worse_gid(job, port);
	}
	if (any_worse)
		err = topology_load(check->doctor->entry, check->host, nullptr, TOPOLOGY_ROLE);
	FOR_EACH_JOB_PORT(port, job) {
		if (!any_worse)
			break;
		port->excluded = !job->variables->values[NCCL_IB_HCA] && !port_is_rail(port->port);
		read_all_gids(check, port, read_gid_table(check, port));
	}
	job_evaluate_automatic_gid(job);
	return err;
}

/* Ranking reads the attributes of every GID, so it is done only where a finding needs it. */
static int evaluate_gid_index(struct job_check *check)
{
	struct job *job = &check->job;
	long long index = job_parse_gid_index(job);
	bool needs_fix = false;

	if (index == GID_INDEX_DECIDED)
		return 0;
	job->other_netns = is_in_other_netns(check);
	if (index == GID_INDEX_AUTOMATIC)
		return evaluate_automatic_gid(check);
	FOR_EACH_JOB_PORT(port, job) {
		struct gid_table *table =
			port->port->selected ? read_gid_table(check, port) : nullptr;

		if (!table || job->other_netns)
			continue;
		for (size_t i = 0; i < table->count; i++) {
			if (table->gids[i].index == index) {
				port->configured_gid = gid_read_candidate(&table->gids[i], nullptr);
				port->has_configured_gid = true;
			}
		}
		if (!job_gid_is_routable(port))
			read_all_gids(check, port, table);
		needs_fix |= job_gid_needs_fix(port);
	}
	FOR_EACH_JOB_PORT(port, job)
		if (needs_fix)
			read_all_gids(check, port, read_gid_table(check, port));
	job_evaluate_gid_index(job, index);
	return 0;
}

/* The file has a class for all destinations in its first line, or rules for some of them. */
static void read_class_override(struct host *host, const struct device *device,
				struct job_port *port)
{
	static constexpr char prefix[] = "Global tclass=";
	const char *file = device_get_driver_table(host, device)->class_override;
	CLEANUP(buf_free) struct buf text = {};
	uint64_t class;

	OPTIONAL_FACTS_SCOPE(host);
	if (!file || host_read(host, &text, SYSFS_DEVICES "/%s/tc/%u/%s",
			       device_get_unique_name(device), port->port->number, file))
		return;
	port->driver_sets_class = text.length;
	if (!strncmp(buf_get_string(&text), prefix, strlen(prefix)) &&
	    !number_scan_digits(&(const char *){ text.data + strlen(prefix) }, 10, &class))
		port->driver_class = value_from_number(class);
}

static int evaluate_traffic_class(struct job_check *check)
{
	FOR_EACH_JOB_PORT(port, &check->job) {
		const struct device *device = get_device(check, port);

		if (!port->port->selected || !read_selected_port(check, port))
			continue;
		port->lossless = doctor_read_lossless(check->doctor, device, port->port->number);
		if (port->lossless)
			read_class_override(check->host, device, port);
	}
	job_evaluate_traffic_class(&check->job);
	return 0;
}

int check_nccl_hca(struct doctor *doctor, const struct checked_process *target)
{
	return check_variable(doctor, target, &nccl_library, NCCL_IB_HCA, evaluate_devices);
}

int check_ucx_devices(struct doctor *doctor, const struct checked_process *target)
{
	return check_variable(doctor, target, &ucx_library, UCX_NET_DEVICES, evaluate_devices);
}

int check_nccl_gid_index(struct doctor *doctor, const struct checked_process *target)
{
	return check_variable(doctor, target, &nccl_library, NCCL_IB_GID_INDEX, evaluate_gid_index);
}

int check_ucx_gid_index(struct doctor *doctor, const struct checked_process *target)
{
	return check_variable(doctor, target, &ucx_library, UCX_IB_GID_INDEX, evaluate_gid_index);
}

int check_nccl_tc(struct doctor *doctor, const struct checked_process *target)
{
	return check_variable(doctor, target, &nccl_library, NCCL_IB_TC, evaluate_traffic_class);
}
