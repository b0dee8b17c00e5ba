// SPDX-License-Identifier: MIT
/* The rules for what --expect and the site's file expect, and for the number of rails. */
#include "analysis/ports/role.h"
#include "analysis/ports/rules.h"

void host_evaluate_port_count(struct findings *findings, const struct topology_host *host,
			      struct port_expectation expected, struct port_visibility visibility)
{
	unsigned int active_count = 0, unknown_count = 0;
	enum finding_code code = FINDING_PORTS_MISSING;

	FOR_EACH_ACTIVE_PORT(port, host) {
		if (!port->selected ||
		    (expected.role && (port->role != expected.role || port_has_rail_vf(port))))
			continue;
		active_count += port->rate >= expected.rate;
		unknown_count += !port->rate && expected.rate;
	}
	if (active_count >= expected.port_count)
		code = FINDING_PORT_COUNT_REACHED;
	else if (active_count + unknown_count >= expected.port_count)
		code = FINDING_PORT_SPEED_UNKNOWN;
	else if (active_count + unknown_count + visibility.hidden_count >= expected.port_count)
		code = FINDING_PORTS_IN_OTHER_NETNS;
	findings_add(findings, code, suspect_from_host(host),
		     EVIDENCE({ "active", value_from_number(active_count) },
			      { "expected", value_from_number(expected.port_count) },
			      { "role", value_if(expected.role,
						 value_from_enum(expected.role, port_roles)) },
			      { "speed", value_from_rate(expected.rate) },
			      { "unknown", value_from_number(unknown_count) },
			      { "hidden", value_if(visibility.hidden_count,
						   value_from_number(visibility.hidden_count)) },
			      { "incomplete", value_from_bool(visibility.incomplete) }));
}

static void evaluate_statement(struct findings *findings, const struct topology_host *host,
			       const struct role_statement *statement, bool may_be_hidden)
{
	FOR_EACH_PORT(port, host)
		if (port_has_name(port, statement->name))
			return;
	findings_add(findings,
		     may_be_hidden ? FINDING_STATED_PORT_UNKNOWN : FINDING_STATED_PORT_MISSING,
		     suspect_from_host(host),
		     EVIDENCE({ "name", value_from_text(statement->name) },
			      { "role", value_from_enum(statement->role, port_roles) }));
}

/* A port that cannot be read, or whose interface is in a pod, may have the name that is missing. */
void host_evaluate_site_config(struct findings *findings, const struct topology_host *host,
			       struct port_visibility visibility)
{
	const struct site_config *config = &host->config;
	bool may_be_hidden = visibility.hidden_count;

	FOR_EACH_PORT(port, host) {
		visibility.incomplete |= !port->has_state;
		may_be_hidden |=
			!port->has_state || (port->layer == LAYER_ETHERNET &&
					     port->role != ROLE_VIRTUAL && !port->netdev_name);
	}
	for (size_t i = 0; i < config->statement_count; i++)
		if (config->statements[i].role != ROLE_SPARE)
			evaluate_statement(findings, host, &config->statements[i], may_be_hidden);
	for (size_t i = 0; i < config->expectation_count; i++)
		host_evaluate_port_count(findings, host, config->expectations[i], visibility);
}

/* Servers have a rail for each GPU, several, or one for a few, so another count means a lost one.
 */
void host_evaluate_rail_count(struct findings *findings, const struct topology_host *host)
{
	unsigned int gpu_count = host->gpu_count, rail_count = 0;

	FOR_EACH_PORT(port, host) {
		if (!port->role || (port_is_rail(port) && (!port->device->near_gpu ||
							   port->role_reason == REASON_CONFIGURED)))
			return;
		rail_count += port_is_rail(port) && !port_has_rail_vf(port);
	}
	if (gpu_count && gpu_count % 2 == 0 && rail_count && rail_count % gpu_count &&
	    gpu_count % rail_count)
		findings_add(findings, FINDING_RAIL_COUNT_UNEVEN, suspect_from_host(host),
			     EVIDENCE({ "rails", value_from_number(rail_count) },
				      { "gpus", value_from_number(gpu_count) }));
}
