// SPDX-License-Identifier: MIT
/* The check qp-stuck: samples the QPs of each host, and then applies conn's rules to all. */
#include "views/conn/problems.h"
#include "views/conn/sample.h"
#include "views/doctor/jobs.h"
#include "views/doctor/queried_qps.h"
#include "views/topology/collect.h"

struct sampled_host {
	const struct topology_host *entry;
	uint32_t process; /* The one that has the thread doctor->pid, or 0. */
};

static void free_hosts(void *hosts)
{
	buf_free(hosts);
}

/* A buf of struct sampled_host. */
static const struct cache_kind hosts_kind = { sizeof(struct buf), free_hosts };

static int sample_host(struct doctor *doctor)
{
	return conn_sample_host(doctor->entry, doctor->listing);
}

int collect_connections(struct doctor *doctor)
{
	struct buf *hosts = cache_get(&doctor->shared_state, &hosts_kind);
	struct sampled_host sampled = { doctor->entry };
	const struct conn_owner *previous = nullptr;
	int err;

	if (!hosts)
		return host_fail_no_memory(doctor->host);
	if (!doctor_require_query(doctor))
		return 0;
	err = doctor_run_queries(doctor, sample_host);
	if (err || doctor->entry->peer_only)
		return err;
	FOR_EACH_END_OF_HOST(end, doctor->entry) {
		doctor->needs_peers |= qp_is_connected(&end->samples);
		if (end->owner != previous && end->owner->process)
			topology_load_process(doctor->entry, doctor->host, end->owner->process);
		previous = end->owner;
	}
	if (doctor->pid)
		sampled.process = process_get_id(
			BUF_ITEMS(&doctor->processes, struct checked_process)->process);
	buf_add(hosts, &sampled, sizeof(sampled));
	return hosts->failed ? host_fail_no_memory(doctor->host) : 0;
}

int evaluate_connections(struct doctor *doctor)
{
	struct buf *hosts = cache_get(&doctor->shared_state, &hosts_kind);

	if (!hosts || conn_pair_ends(&doctor->topology))
		return diag_no_memory(doctor->listing->diag);
	for (size_t i = 0; i < BUF_COUNT(hosts, struct sampled_host); i++) {
		const struct sampled_host *sampled = &BUF_ITEMS(hosts, struct sampled_host)[i];

		conn_find_problems(sampled->entry,
				   (struct conn_selection){ .within = doctor->listing,
							    .process = sampled->process },
				   &doctor->findings);
	}
	/* The rows have the pid of the command line, which may be a thread's. */
	for (size_t i = 0; doctor->pid && i < findings_count(&doctor->findings); i++)
		if (findings_get(&doctor->findings, i)->suspect.pid)
			findings_get(&doctor->findings, i)->suspect.pid = doctor->pid;
	return 0;
}
