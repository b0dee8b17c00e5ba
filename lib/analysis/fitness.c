// SPDX-License-Identifier: MIT
#include "analysis/fitness.h"

#include "analysis/ports/role.h"

static bool is_suspect_port(const struct suspect *suspect, const struct topology_port *port)
{
	return suspect->port ? port == suspect->port : port->device == suspect->device;
}

/* Naming a port on the command line declares that it is meant for use. */
bool finding_depends_on_roles(const struct finding *finding, enum finding_relevance relevance)
{
	const struct suspect *suspect = &finding->suspect;

	if (relevance == RELEVANT_HOST || !suspect->device || suspect->pid ||
	    (finding->severity != SEVERITY_FAULT && finding->severity != SEVERITY_WARNING))
		return false;
	FOR_EACH_PORT(port, suspect->host)
		if (is_suspect_port(suspect, port) && port->naming != NAMED_NOWHERE)
			return false;
	return true;
}

static bool is_relevant(const struct topology_port *port, enum finding_relevance relevance)
{
	if (relevance == RELEVANT_ALWAYS || !port->role || port_is_rail(port))
		return true;
	return relevance == RELEVANT_IN_USE && port->role != ROLE_SPARE &&
	       port->role != ROLE_NVLINK;
}

void finding_limit_to_warning(struct finding *finding)
{
	if (finding->severity == SEVERITY_FAULT)
		finding->severity = SEVERITY_WARNING;
}

void finding_apply_roles(struct findings *findings, struct finding *finding,
			 enum finding_relevance relevance)
{
	const struct suspect suspect = finding->suspect;
	const struct topology_port *first = suspect.port ?: suspect.device->ports;
	bool relevant = false, essential = false;

	FOR_EACH_PORT(port, suspect.host) {
		if (!is_suspect_port(&suspect, port))
			continue;
		relevant |= is_relevant(port, relevance);
		/* A problem of a whole device is one of verbs, which only jobs need. */
		essential |= suspect.port ? port_is_essential(port) : port_needs_verbs(port);
	}
	if (!essential)
		finding_limit_to_warning(finding);
	if (relevant)
		return;
	*finding = (struct finding){ FINDING_ROLE_NOT_CHECKED, suspect,
				     EVIDENCE({ "role", value_from_enum(first->role, port_roles) }),
				     .severity = SEVERITY_SKIPPED };
	if (!value_copy_to_arena(&finding->evidence, &findings->arena))
		finding->evidence = (struct value){};
}
