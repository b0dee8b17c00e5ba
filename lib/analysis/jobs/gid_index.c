// SPDX-License-Identifier: MIT
/* The rule for NCCL_IB_GID_INDEX and UCX_IB_GID_INDEX. */
#include <stdlib.h>
#include <strings.h>

#include "analysis/jobs/job.h"

long long job_parse_gid_index(const struct job *job)
{
	const char *text = job->variables->values[job->variable];
	enum finding_code code = FINDING_JOB_GID_AUTOMATIC;
	long long index;
	char *end;

	if (job->library == &nccl_library) {
		index = nccl_get_number(job->variables, job->variable, GID_INDEX_AUTOMATIC);
		if (nccl_ignores_value(job->variables, job->variable))
			job_add_finding(job, FINDING_JOB_VALUE_IGNORED, nullptr, (struct value){});
		return index < 0 ? GID_INDEX_AUTOMATIC : index;
	}
	if (strcasecmp(text, job->library->automatic) != 0) {
		index = strtoll(text, &end, 10);
		if (end != text && index >= 0)
			return index;
		code = FINDING_JOB_GID_INVALID;
	}
	job_add_finding(job, code, nullptr, (struct value){});
	return GID_INDEX_DECIDED;
}

bool job_uses_gid_index(const struct job *job, const struct job_port *port)
{
	const char *protocol = port->port->device->protocol;

	return job_uses_port(job, port) && !port_is_infiniband(port->port) &&
	       (port->has_gids ? port->roce : !*protocol || !strcmp(protocol, "roce"));
}

struct value job_find_common_gid_index(const struct job *job)
{
	struct value index = {};

	FOR_EACH_JOB_PORT(port, job) {
		if (!job_uses_gid_index(job, port))
			continue;
		if (!port->has_best_gid || (index.type && index.number != port->best_gid.index))
			return (struct value){};
		index = value_from_number(port->best_gid.index);
	}
	return index;
}

/* A router forwards neither RoCE v1 nor a link-local address. */
static unsigned int count_routing_obstacles(const struct gid_candidate *gid)
{
	return (gid->version == GID_V1) + !gid->routable;
}

static enum finding_code classify_gid(const struct job_port *port)
{
	const struct gid_candidate *gid = &port->configured_gid;

	if (!port->has_gids)
		return FINDING_JOB_GIDS_UNREADABLE;
	if (!port->has_configured_gid)
		return FINDING_JOB_GID_UNUSED;
	if (!gid->readable || gid->owner == OWNER_UNKNOWN)
		return FINDING_JOB_GID_OWNER_UNKNOWN;
	if (gid->owner == OWNER_OTHER)
		return FINDING_JOB_GID_OTHER_NETNS;
	if (port->has_best_gid &&
	    count_routing_obstacles(&port->best_gid) < count_routing_obstacles(gid))
		return FINDING_JOB_GID_UNROUTABLE;
	return FINDING_JOB_GID_OK;
}

bool job_gid_is_routable(const struct job_port *port)
{
	return port->has_configured_gid && !count_routing_obstacles(&port->configured_gid);
}

bool job_gid_needs_fix(const struct job_port *port)
{
	return finding_types[classify_gid(port)].action;
}

/* NCCL before 2.32 parses text without a leading number as 0. */
static struct value is_malformed(const struct job *job)
{
	const char *text = job->variables->values[job->variable];
	char *end;

	return value_from_bool(!strtoll(text, &end, 0) && end == text);
}

static void add_finding_with_fix(const struct job *job, const struct job_port *port)
{
	const struct gid_candidate *gid = &port->configured_gid, *best = &port->best_gid;
	struct value new_value =
		value_if(!job_advise_gid(job).automatic, job_find_common_gid_index(job));
	enum finding_code code = classify_gid(port);
	bool automatic = !new_value.type, compares = code == FINDING_JOB_GID_UNROUTABLE;

	/* Unsetting a variable does not override a file's setting, but any value does. */
	if (automatic && job->variables->files[job->variable])
		new_value = value_from_text(job->library->automatic);
	job_add_finding(
		job, code, port,
		EVIDENCE(
			{ "malformed", is_malformed(job) }, { "new-value", new_value },
			{ "sets", value_from_bool(new_value.type) },
			{ "automatic", value_from_bool(automatic) },
			{ "automatic-since", value_from_text(job->library->per_port_since) },
			{ "link-local", value_if(compares, value_from_bool(!gid->routable)) },
			{ "v1", value_if(compares, value_from_bool(gid->version == GID_V1)) },
			{ "best-index", value_if(compares, value_from_number(best->index)) },
			{ "best-link-local", value_if(compares, value_from_bool(!best->routable)) },
			{ "best-v1",
			  value_if(compares, value_from_bool(best->version == GID_V1)) }));
}

void job_evaluate_gid_index(const struct job *job, long long index)
{
	struct value evidence =
		EVIDENCE({ "index", value_from_number(index) }, { "malformed", is_malformed(job) });
	bool is_used = false;

	FOR_EACH_JOB_PORT(port, job) {
		if (!port->port->selected || !job_uses_gid_index(job, port))
			continue;
		is_used = true;
		if (job->other_netns)
			break;
		if (job_gid_needs_fix(port))
			add_finding_with_fix(job, port);
		else
			job_add_finding(job, classify_gid(port), port, evidence);
	}
	if (job->other_netns && (is_used || job->pid_requested))
		job_add_finding(job, FINDING_JOB_OTHER_NETNS, nullptr, evidence);
	else if (!is_used)
		job_add_finding(job, FINDING_JOB_NO_ROCE_PORT, nullptr, evidence);
}

bool job_predicts_worse_gid(const struct job *job, const struct job_port *port)
{
	const struct gid_candidate *gid = job_predict_gid(job, port);

	return job_uses_gid_index(job, port) && port->has_best_gid && port->best_gid.routable &&
	       (!gid || !gid->readable || gid->owner == OWNER_OTHER ||
		count_routing_obstacles(gid) > count_routing_obstacles(&port->best_gid));
}

static void add_worse_gid(const struct job *job, const struct job_port *port)
{
	const struct gid_candidate *gid = job_predict_gid(job, port);
	struct gid_advice advice = job_advise_gid(job);
	enum finding_code code =
		advice.index.type ? FINDING_JOB_AUTOMATIC_GID_WRONG : FINDING_JOB_GIDS_INCOMPATIBLE;

	job_add_finding(job, advice.family ? FINDING_JOB_ADDRESS_FAMILY_WRONG : code, port,
			EVIDENCE({ "index", value_from_number(gid ? gid->index : 0) },
				 { "best-index", value_from_number(port->best_gid.index) },
				 { "ipv4", value_from_bool(port->best_gid.ipv4) },
				 { "family", value_from_text(advice.family) },
				 { "new-value", advice.index }));
}

void job_evaluate_automatic_gid(const struct job *job)
{
	size_t initial_count = findings_count(job->findings);

	FOR_EACH_JOB_PORT(port, job)
		if (port->port->selected && job_predicts_worse_gid(job, port))
			add_worse_gid(job, port);
	if (findings_count(job->findings) == initial_count &&
	    !nccl_ignores_value(job->variables, job->variable))
		job_add_finding(job,
				job->variables->values[job->variable] ? FINDING_JOB_GID_AUTOMATIC :
									FINDING_JOB_VARIABLE_UNSET,
				nullptr, (struct value){});
}
