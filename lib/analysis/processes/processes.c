// SPDX-License-Identifier: MIT
#include "analysis/processes/processes.h"

#include <sys/param.h>

#include "analysis/ports/rules.h"
#include "base/cleanup.h"
#include "source/proc/process.h"

/* Less is enough for a test, but not for the buffers of a real job. */
static constexpr uint64_t MEMLOCK_MIN = 1ULL << 30;
static constexpr uint64_t PAGE_BYTES = 4096;

static enum finding_code classify_memlock(const struct memlock_usage *usage)
{
	if (usage->exempt)
		return FINDING_MEMLOCK_EXEMPT;
	if (usage->limit == MEMLOCK_UNLIMITED)
		return FINDING_MEMLOCK_UNLIMITED;
	if (is_nearly_used(usage->pinned, usage->limit))
		return usage->limit < PAGE_BYTES || usage->pinned > usage->limit - PAGE_BYTES ?
			       FINDING_MEMLOCK_EXHAUSTED :
			       FINDING_MEMLOCK_NEARLY_EXHAUSTED;
	return usage->primary && usage->limit < MEMLOCK_MIN ? FINDING_MEMLOCK_LOW :
							      FINDING_MEMLOCK_OK;
}

void process_evaluate_memlock(struct suspect process, const struct memlock_usage *usage,
			      struct findings *findings)
{
	if (!usage->has_limit) {
		findings_add(findings, FINDING_MEMLOCK_UNREADABLE, process);
		return;
	}
	findings_add(findings, classify_memlock(usage), process,
		     EVIDENCE({ "pinned-kib", value_from_number(usage->pinned >> 10) },
			      { "limit-kib", value_if(usage->limit != MEMLOCK_UNLIMITED,
						      value_from_number(usage->limit >> 10)) }));
}

static enum finding_code classify_cgroup(const struct cgroup_limit *cgroup)
{
	/* Refusals have no timestamp. A limit above the peak has been raised since the last. */
	if (!is_nearly_used(cgroup->used, cgroup->limit))
		return cgroup->peak < cgroup->limit ? FINDING_CGROUP_RAISED :
						      FINDING_CGROUP_REFUSED;
	/* A limit of 0 keeps a job off others' adapters, which libraries still try to open. */
	if (!cgroup->limit && !cgroup->used)
		return FINDING_CGROUP_BARRED;
	return cgroup->used < cgroup->limit ? FINDING_CGROUP_NEARLY_EXHAUSTED :
					      FINDING_CGROUP_EXHAUSTED;
}

void process_evaluate_cgroup(struct suspect process, const struct cgroup_limit *cgroup,
			     struct findings *findings)
{
	uint64_t max = MAX(MAX(cgroup->used, cgroup->limit), cgroup->refusals ? cgroup->peak : 0);
	CLEANUP(buf_free) struct buf new_setting = {};

	if (!is_nearly_used(cgroup->used, cgroup->limit) && !cgroup->refusals)
		return;
	/* The limit is deliberate, so the fix raises it and does not remove it. */
	buf_printf(&new_setting, "%s %s=", cgroup->device, cgroup->resource);
	buf_add_decimal(&new_setting, max < INT32_MAX / 2 ? 2 * max : INT32_MAX);
	findings_add(findings, classify_cgroup(cgroup), process,
		     EVIDENCE({ "cgroup", value_from_text(cgroup->directory) },
			      { "device", value_from_text(cgroup->device) },
			      { "resource", value_from_text(cgroup->resource) },
			      { "used", value_from_number(cgroup->used) },
			      { "limit", value_from_number(cgroup->limit) },
			      { "refusals",
				value_if(cgroup->refusals, value_from_number(cgroup->refusals)) },
			      { "new-setting", value_from_text(buf_get_string(&new_setting)) }));
	findings->items.failed |= new_setting.failed;
}

void process_evaluate_run_state(struct suspect process, char state, struct findings *findings)
{
	if (!state)
		findings_add(findings, FINDING_PROCESS_STATE_UNREADABLE, process);
	else if (state == 'T')
		findings_add(findings, FINDING_PROCESS_STOPPED, process);
	else if (state == 't')
		findings_add(findings, FINDING_PROCESS_TRACED, process);
}

/* @list is sorted by process. */
static bool is_duplicate(const struct uverbs_fd_list *list, const struct uverbs_fd *fd)
{
	for (const struct uverbs_fd *other = fd; other > list->fds; other--) {
		if (other[-1].process != fd->process)
			break;
		if (!strcmp(other[-1].node, fd->node))
			return true;
	}
	return false;
}

void removal_evaluate(const struct topology_host *host, const struct device_removal *removal,
		      struct findings *findings)
{
	const struct uverbs_fd_list *list = &removal->deleted_fds;
	struct value evidence = EVIDENCE({ "device", value_from_text(removal->device) },
					 { "error", value_from_text(list->incomplete) });

	if (removal->device && !removal->selected) {
		findings_add(findings, FINDING_REMOVAL_OF_OTHER, suspect_from_host(host), evidence);
		return;
	}
	if (list->incomplete && (removal->device || removal->sysfs_unreadable))
		findings_add(findings,
			     removal->device ? FINDING_REMOVAL_PENDING : FINDING_REMOVAL_UNKNOWN,
			     suspect_from_host(host), evidence);
	for (size_t i = 0; i < list->count; i++)
		if (!is_duplicate(list, &list->fds[i]))
			findings_add(findings,
				     removal->device ? FINDING_REMOVAL_BLOCKED :
						       FINDING_DELETED_NODE_OPEN,
				     suspect_from_process(host, list->fds[i].process),
				     EVIDENCE({ "node", value_from_text(list->fds[i].node) },
					      { "device", value_from_text(removal->device) },
					      { "may-block",
						value_from_bool(removal->sysfs_unreadable) }));
}
