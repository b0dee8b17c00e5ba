// SPDX-License-Identifier: MIT
/* The rdma cgroups that have refused an allocation. doctor checks only those of running processes.
 */
#include "analysis/processes/processes.h"
#include "base/cleanup.h"
#include "views/diagnose/sources.h"

/* A refusal has no time and no process, so it explains only an allocation that has failed. */
static int add_refusals(const struct cgroup_limit *limit, void *data)
{
	struct diagnose *diagnose = data;
	struct host *host = diagnose->host_listing->host;
	CLEANUP(findings_free) struct findings findings = {};
	struct suspect suspect = suspect_from_host(diagnose->entry);
	const struct device *device;

	if (!limit->refusals || host_find_device(host, limit->device, &device))
		return 0;
	suspect.device = topology_find_device(diagnose->entry, device->index);
	process_evaluate_cgroup(suspect, limit, &findings);
	if (findings_has_failed(&findings))
		return host_fail_no_memory(host);
	if (findings_get(&findings, 0)->severity != SEVERITY_OK)
		diagnosis_add_condition(&diagnose->diagnosis,
					(struct condition){ { *findings_get(&findings, 0) },
							    SYMPTOM_RESOURCE,
							    CONFIDENCE_LIKELY });
	return 0;
}

int collect_cgroups(struct diagnose *diagnose)
{
	return host_read_refusing_cgroups(diagnose->host_listing->host, add_refusals, diagnose);
}
