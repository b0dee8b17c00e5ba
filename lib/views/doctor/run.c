// SPDX-License-Identifier: MIT
/* Runs the checks on the open host, and turns their findings into rows. */
#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "listing/hosts/row_netns.h"
#include "source/proc/uverbs_fds.h"
#include "views/doctor/context.h"
#include "views/topology/collect.h"

static void add_process(struct doctor *doctor, uint32_t pid, bool primary)
{
	struct checked_process target = { host_read_process(doctor->host, pid), primary };

	for (size_t i = 0; i < BUF_COUNT(&doctor->processes, struct checked_process); i++)
		if (BUF_ITEMS(&doctor->processes, struct checked_process)[i].process ==
		    target.process)
			return;
	if (target.process)
		buf_add(&doctor->processes, &target, sizeof(target));
}

/* We inherit the shell's limits and environment, so our own process represents it. */
static int find_processes(struct doctor *doctor)
{
	struct uverbs_fd_list open_fds = {};
	CLEANUP(buf_free) struct buf self = {};
	uint64_t pid;

	if (doctor->pid) {
		add_process(doctor, doctor->pid, true);
		if (doctor->processes.length)
			return 0;
		return diag_fail(
			doctor->host->diag, -ESRCH,
			host_is_replay(doctor->host) ?
				"process %u was not captured; only those that use RDMA are" :
				"there is no process %u",
			doctor->pid);
	}
	if (!host_read_link(doctor->host, &self, "/proc/self") &&
	    !number_parse(buf_get_string(&self), UINT32_MAX, &pid))
		add_process(doctor, (uint32_t)pid, true);
	if (doctor->has_devices && !host_read_uverbs_fds(doctor->host, &open_fds))
		for (size_t i = 0; i < open_fds.count; i++)
			if (open_fds.fds[i].device &&
			    listing_admits(doctor->listing, open_fds.fds[i].device->name, PORT_ANY))
				add_process(doctor, open_fds.fds[i].process, false);
	return 0;
}

static void add_row(struct doctor *doctor, struct listed_finding row)
{
	row.check = doctor->check;
	row.sequence = (uint32_t)BUF_COUNT(&doctor->rows, struct listed_finding);
	if (row.pid && doctor->entry)
		topology_load_process(doctor->entry, doctor->host, row.pid);
	buf_add(&doctor->rows, &row, sizeof(row));
}

static bool is_selected(const struct doctor *doctor, const struct suspect *suspect)
{
	if (suspect->host->peer_only)
		return false;
	if (suspect->port)
		return suspect->port->selected;
	return !suspect->device ||
	       listing_admits(doctor->listing, suspect->device->identity.name, PORT_ANY);
}

/* Only what makes the host unfit is a fault, and with 'pid' what breaks that job. */
static void adjust_severity(struct doctor *doctor, const struct checked_process *target,
			    struct finding *finding)
{
	enum finding_relevance relevance = doctor->check->relevance;

	if (target || finding->code == FINDING_PROCESS_TIMED_OUT) {
		if (!doctor->pid)
			finding_limit_to_warning(finding);
	} else if (doctor->entry && finding_depends_on_roles(finding, relevance)) {
		int err = topology_load(doctor->entry, doctor->host, nullptr, TOPOLOGY_ROLE);

		if (err)
			host_set_fatal(doctor->host, err);
		finding_apply_roles(&doctor->findings, finding, relevance);
	}
}

void doctor_flush_findings(struct doctor *doctor, const struct checked_process *target)
{
	const char *about = nullptr;

	if (target && findings_count(&doctor->findings))
		about = doctor->current.pid ?
				arena_string(&doctor->findings.arena,
					     doctor_format_process(doctor, target->process)) :
				"this shell";
	for (size_t i = 0; i < findings_count(&doctor->findings); i++) {
		struct finding finding = *findings_get(&doctor->findings, i);
		uint32_t pid = target ? doctor->current.pid : finding.suspect.pid;

		if (!is_selected(doctor, &finding.suspect) ||
		    (target && !target->primary && finding.severity == SEVERITY_OK))
			continue;
		adjust_severity(doctor, target, &finding);
		add_row(doctor, (struct listed_finding){ finding, .about = about, .pid = pid });
	}
	doctor->findings.items.length = 0;
}

static int check_row(struct row *row, void *data)
{
	struct doctor *doctor = data;
	int err;

	if (!listing_admits(doctor->listing, row->device->name, PORT_ANY))
		return 0;
	doctor->current = doctor_find_suspect(doctor, row);
	err = doctor->check->check_row(doctor, row);
	doctor->current = suspect_from_host(doctor->entry);
	return err == ROW_DROP ? 0 : err;
}

/* The processes that use RDMA and that find_processes() could not add. */
static void add_unchecked_processes(struct doctor *doctor)
{
	struct suspect host = suspect_from_host(doctor->entry);
	struct uverbs_fd_list open_fds = {};

	if (host_read_uverbs_fds(doctor->host, &open_fds))
		open_fds.incomplete = doctor->host->diag->error;
	if (open_fds.incomplete)
		findings_add(&doctor->findings, FINDING_PROCESS_LIST_INCOMPLETE, host,
			     EVIDENCE({ "error", value_from_text(open_fds.incomplete) }));
	for (size_t i = 0; i < open_fds.count && !listing_selects_devices(doctor->listing); i++) {
		uint32_t pid = open_fds.fds[i].process;

		if (!open_fds.fds[i].device && !open_fds.fds[i].deleted &&
		    doctor_is_first_visit(doctor, doctor_printf(doctor, "hidden %u", pid)))
			findings_add(&doctor->findings, FINDING_PROCESS_USES_HIDDEN_DEVICE, host,
				     EVIDENCE({ "process", value_from_number(pid) }));
	}
}

static int check_processes(struct doctor *doctor, const struct doctor_check *check)
{
	struct netns *outer = doctor->host->netns;
	int err = 0;

	if (!doctor->processes.length) {
		findings_add(&doctor->findings, FINDING_OWN_PROCESS_UNKNOWN,
			     suspect_from_host(doctor->entry));
		return 0;
	}
	for (size_t i = 0; !err && i < BUF_COUNT(&doctor->processes, struct checked_process); i++) {
		const struct checked_process *target =
			&BUF_ITEMS(&doctor->processes, struct checked_process)[i];
		uint32_t pid = process_get_id(target->process);
		struct suspect suspect =
			suspect_from_process(doctor->entry, doctor->pid		    ?:
								    target->primary ? 0 :
										      pid);

		doctor->current = suspect;
		if (host_has_all_netns(doctor->host))
			netns_switch(doctor->host, netns_find_by_pid(doctor->host, pid) ?: outer);
		err = check->check_process(doctor, target);
		doctor->current = suspect;
		doctor_flush_findings(doctor, target);
	}
	doctor->current = suspect_from_host(doctor->entry);
	if (!err && !doctor->pid)
		add_unchecked_processes(doctor);
	return err;
}

/*
 * What a listing could not read was not checked, so the check cannot report all clear. A fact that
 * a capture lacks goes no further than that.
 */
static void handle_diagnostic(enum diag_severity kind, const struct error_cause *cause,
			      const char *message, void *data)
{
	struct doctor *doctor = data;

	if (kind == DIAG_INCOMPLETE)
		doctor_add_read_failure(doctor, message);
	if (!host_is_replay(doctor->host) || cause->kind != ERROR_NOT_CAPTURED)
		diag_report_cause(&doctor->scope.outer, kind, cause, "%s", message);
}

static int run_check(struct doctor *doctor, const struct doctor_check *check)
{
	struct finding fallback = { check->all_clear ? FINDING_CHECK_PASSED :
						       FINDING_NOTHING_TO_CHECK,
				    suspect_from_host(doctor->entry) };
	struct netns *outer = doctor->host->netns;
	size_t before = doctor->rows.length;
	int err = 0;

	doctor->check = check;
	doctor->current = fallback.suspect;
	if (!doctor->has_devices && !check->without_devices)
		findings_add(&doctor->findings, FINDING_CHECK_NEEDS_DEVICE,
			     suspect_from_host(doctor->entry));
	else if (check->check_host || check->collect)
		err = (check->check_host ?: check->collect)(doctor);
	else if (check->check_process)
		err = check_processes(doctor, check);
	else
		err = doctor_each(doctor, check->object, check->filters, check_row, doctor);
	netns_switch(doctor->host, outer);
	map_free(&doctor->seen);
	doctor->current = fallback.suspect;
	err = host_tolerate(doctor->host, err);
	doctor_flush_findings(doctor, nullptr);
	fallback.severity = finding_types[fallback.code].severity;
	if (!err && doctor->rows.length == before)
		add_row(doctor, (struct listed_finding){ fallback, .is_default = true });
	return err;
}

bool doctor_is_check_selected(struct doctor *doctor, const struct doctor_check *check)
{
	return listing_accepts(doctor->listing, "check", value_from_text(check->name));
}

static void start_checks(struct doctor *doctor)
{
	void (*started)(struct doctor *doctor) = nullptr;

	for (const struct doctor_check *check = checks; doctor->has_devices && check->name;
	     check++) {
		if (!check->start || check->start == started ||
		    !doctor_is_check_selected(doctor, check))
			continue;
		started = check->start;
		started(doctor);
	}
}

int doctor_run_checks(struct doctor *doctor)
{
	int err = find_processes(doctor);

	if (err)
		return err;
	doctor->current = suspect_from_host(doctor->entry);
	start_checks(doctor);
	diag_enter(&doctor->scope, doctor->host->diag, handle_diagnostic, doctor);
	for (const struct doctor_check *check = checks; !err && check->name; check++)
		if (doctor_is_check_selected(doctor, check))
			err = run_check(doctor, check);
	diag_leave(&doctor->scope);
	return err;
}
