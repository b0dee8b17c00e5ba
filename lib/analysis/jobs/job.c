// SPDX-License-Identifier: MIT
#include "analysis/jobs/job.h"

#include "base/cleanup.h"

bool job_uses_port(const struct job *job, const struct job_port *port)
{
	return !port->excluded && !port->inactive && !port->lacks_node && job_match_port(job, port);
}

void job_add_finding(const struct job *job, enum finding_code code, const struct job_port *port,
		     struct value evidence)
{
	const struct map_item setting[] = {
		{ "library", value_from_text(job->library->name) },
		{ "variable", value_from_text(job_variable_names[job->variable]) },
		{ "value", value_from_text(job->variables->values[job->variable]) },
		{ "file", value_from_text(job->variables->files[job->variable]) },
		{ "unset",
		  value_if(!job->variables->values[job->variable], value_from_bool(true)) },
		{ "since", value_from_text(job_find_min_version(job->library, job->variables,
								job->variable)) },
	};
	struct suspect suspect = port ? suspect_from_port(port->port) : job->suspect;
	CLEANUP(buf_free) struct buf entries = {};

	buf_add(&entries, setting, sizeof(setting));
	buf_add(&entries, evidence.entries, evidence.length * sizeof(*evidence.entries));
	job->findings->items.failed |= entries.failed;
	suspect.pid = job->suspect.pid;
	findings_add(job->findings, code, suspect,
		     { .type = TYPE_MAP,
		       .length = BUF_COUNT(&entries, struct map_item),
		       .entries = BUF_ITEMS(&entries, struct map_item) });
}

/* A process uses a library that it has loaded or has variables for. A named one may use NCCL. */
static bool uses_library(const struct job *job)
{
	const struct job_variables *variables = job->variables;
	bool nccl = job->library == &nccl_library;

	for (size_t i = 0; i < JOB_VARIABLES; i++)
		if (variables->values[i] && (i < UCX_NET_DEVICES) == nccl)
			return true;
	return variables->libraries.loaded[job->library->id] ||
	       (nccl && job->pid_requested && !variables->libraries.known);
}

/* NCCL's choice of GID is also predicted for the shell, since no job may have worked yet. */
static bool is_default_evaluated(const struct job *job)
{
	const struct job_variables *variables = job->variables;

	if (variables->only_gid_index || (job->library == &nccl_library && variables->unread) ||
	    !job->library->uses_verbs(variables) || job->variable == UCX_IB_GID_INDEX)
		return false;
	return uses_library(job) || (job->variable == NCCL_IB_GID_INDEX && !job->suspect.pid);
}

bool job_evaluate_variable(const struct job *job)
{
	const struct job_variables *variables = job->variables;
	bool nccl = job->library == &nccl_library;

	if (variables->values[job->variable] || is_default_evaluated(job)) {
		if (job->library->uses_verbs(variables))
			return true;
		job_add_finding(job,
				nccl && nccl_plugin_may_use_verbs(variables) ?
					FINDING_JOB_VERBS_UNCERTAIN :
					FINDING_JOB_VERBS_DISABLED,
				nullptr, (struct value){});
	} else if (variables->only_gid_index && job->variable != NCCL_IB_GID_INDEX) {
		if (job->primary)
			job_add_finding(job, FINDING_JOB_NOT_CAPTURED, nullptr, (struct value){});
	} else if (nccl && variables->unread) {
		job_add_finding(job, FINDING_JOB_FILE_UNREADABLE, nullptr,
				EVIDENCE({ "error", value_from_text(variables->unread) }));
	} else if (job->primary) {
		job_add_finding(job, FINDING_JOB_VARIABLE_UNSET, nullptr, (struct value){});
	}
	return false;
}
