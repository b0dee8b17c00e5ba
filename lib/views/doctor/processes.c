// SPDX-License-Identifier: MIT
/* Collects the limits that processes run under, and whether they run at all. */
#include "analysis/processes/processes.h"
#include "base/cleanup.h"
#include "host/files.h"
#include "source/proc/cgroup.h"
#include "source/proc/run_state.h"
#include "views/doctor/jobs.h"

struct process_check {
	struct doctor *doctor;
	struct suspect suspect;
};

struct suspect doctor_get_process_suspect(const struct doctor *doctor,
					  const struct checked_process *target)
{
	bool is_shell = target->primary && !doctor->pid;

	return suspect_from_process(doctor->entry, is_shell ? 0 : process_get_id(target->process));
}

/* Turns an @err that is not fatal into a finding. */
static int report_unreadable(const struct process_check *check, enum finding_code code, int err)
{
	struct doctor *doctor = check->doctor;

	if (!err || host_is_fatal(doctor->host, err))
		return err;
	findings_add(&doctor->findings, code, check->suspect,
		     EVIDENCE({ "error", value_from_text(doctor->host->diag->error) }));
	return 0;
}

int check_memlock(struct doctor *doctor, const struct checked_process *target)
{
	struct memlock_usage usage = { .primary = target->primary };
	uint64_t exempt = 0;

	usage.exempt = process_get_number(target->process, PROCESS_IPC_LOCK, &exempt) && exempt;
	process_get_number(target->process, PROCESS_PINNED, &usage.pinned);
	usage.has_limit = process_get_number(target->process, PROCESS_MEMLOCK, &usage.limit);
	process_evaluate_memlock(doctor_get_process_suspect(doctor, target), &usage,
				 &doctor->findings);
	return 0;
}

static int check_cgroup_limit(const struct cgroup_limit *cgroup, void *data)
{
	const struct process_check *check = data;
	struct doctor *doctor = check->doctor;
	struct suspect suspect = check->suspect;
	CLEANUP(buf_free) struct buf key = {};
	const struct device *device;

	/* The processes of a job share its cgroup. */
	buf_printf(&key, "%s/%s/%s", cgroup->directory, cgroup->device, cgroup->resource);
	if (key.failed)
		return host_fail_no_memory(doctor->host);
	if (!listing_admits(doctor->listing, cgroup->device_name, PORT_ANY) ||
	    !doctor_is_first_visit(doctor, buf_get_string(&key)))
		return 0;
	if (!host_find_device(doctor->host, cgroup->device, &device))
		suspect.device = topology_find_device(doctor->entry, device->index);
	process_evaluate_cgroup(suspect, cgroup, &doctor->findings);
	return 0;
}

int check_cgroup(struct doctor *doctor, const struct checked_process *target)
{
	struct process_check check = { doctor, doctor_get_process_suspect(doctor, target) };
	int err = host_read_cgroup_limits(doctor->host, process_get_id(target->process),
					  check_cgroup_limit, &check);

	return report_unreadable(&check, FINDING_CGROUP_UNREADABLE, err);
}

/* A cgroup is frozen by its own setting or by an ancestor's, and only that setting thaws it. */
static int check_freezer(const char *directory, bool is_v1, void *data)
{
	const struct process_check *check = data;
	uint64_t frozen = 0;
	int err = host_read_number(check->doctor->host, &frozen, "%s/%s", directory,
				   is_v1 ? "freezer.self_freezing" : "cgroup.freeze");

	if (!err && frozen)
		findings_add(&check->doctor->findings, FINDING_PROCESS_FROZEN, check->suspect,
			     EVIDENCE({ "cgroup", value_from_text(directory) },
				      { "cgroup-v1", value_from_bool(is_v1) }));
	return err == -ENOENT ? 0 : err;
}

int check_stopped(struct doctor *doctor, const struct checked_process *target)
{
	struct process_check check = { doctor, doctor_get_process_suspect(doctor, target) };
	char state;
	int err;

	/* The shell is running doctor. */
	if (!check.suspect.pid)
		return 0;
	state = process_read_run_state(doctor->host, check.suspect.pid);
	process_evaluate_run_state(check.suspect, state, &doctor->findings);
	if (!state)
		return 0;
	OPTIONAL_FACTS_SCOPE(doctor->host);
	err = host_each_cgroup(doctor->host, check.suspect.pid, "freezer", check_freezer, &check);
	return report_unreadable(&check, FINDING_PROCESS_FREEZER_UNREADABLE, err);
}
