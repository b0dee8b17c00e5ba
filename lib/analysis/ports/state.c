// SPDX-License-Identifier: MIT
/* Whether an inactive port matters and why it is down. */
#include "analysis/ports/role.h"
#include "analysis/ports/rules.h"

static constexpr uint8_t PORT_INIT = 2;

static enum finding_code classify_unmanaged(const struct topology_port *port)
{
	if (!port->sm_lid)
		return FINDING_SUBNET_MANAGER_MISSING;
	return port->device->vf ? FINDING_VF_UNCONFIGURED : FINDING_PORT_UNCONFIGURED;
}

/* The name of the interface that is administratively down: the port's own, or its bond. */
static const char *find_disabled_netdev(const struct topology_port *port)
{
	if (!port->netdev || !port->netdev->up)
		return port->netdev_name;
	if (port->bond_member && port->members_disabled[port->bond_member - port->netdev->members])
		return port->bond_member->name;
	return nullptr;
}

static enum finding_code classify_inactive(const struct topology_port *port)
{
	if (!port_is_infiniband(port) && !port->plane) {
		if (!port->netdev_name)
			return FINDING_LINK_DOWN_IN_OTHER_NETNS;
		if (find_disabled_netdev(port))
			return FINDING_NETDEV_DOWN;
		return port->physical_state == PHYSICAL_DISABLED ? FINDING_NO_CARRIER :
								   FINDING_LINK_DOWN;
	}
	if (port->physical_state == PHYSICAL_LINK_UP)
		return classify_unmanaged(port);
	if (port_has_protocol(port, "opa"))
		return FINDING_OPA_LINK_DOWN;
	return port->physical_state == PHYSICAL_DISABLED ? FINDING_PORT_DISABLED :
							   FINDING_LINK_DOWN;
}

static struct value get_opa_evidence(const struct topology_port *port, enum finding_code code)
{
	return value_if(code == FINDING_SUBNET_MANAGER_MISSING,
			value_from_bool(port_has_protocol(port, "opa")));
}

static void add_inactive(struct findings *findings, const struct topology_port *port,
			 enum port_use use)
{
	enum finding_code code = classify_inactive(port);
	bool spare = port_use_is_spare(use);

	if (port_has_protocol(port, "iw") && port->state == PORT_INIT) {
		findings_add(findings, FINDING_IWARP_NO_ADDRESS, suspect_from_port(port),
			     EVIDENCE({ "netdev", value_from_text(port->netdev_name) },
				      { "has-netdev", value_from_bool(port->netdev_name) }));
		return;
	}
	findings_add(
		findings, code, suspect_from_port(port),
		EVIDENCE(
			{ "state", value_from_enum(port->state, port_states) },
			{ "physical-state",
			  value_from_enum(port->physical_state, physical_states) },
			{ "named", value_if(spare, value_from_bool(true)) },
			{ "use", value_if(!spare, value_from_enum(use, port_uses)) },
			{ "role", value_if(port->role, value_from_enum(port->role, port_roles)) },
			{ "netdev",
			  value_from_text(code == FINDING_NETDEV_DOWN ? find_disabled_netdev(port) :
					  code == FINDING_NO_CARRIER  ? port->netdev_name :
									nullptr) },
			{ "opa", get_opa_evidence(port, code) }));
}

bool port_evaluate_state(struct findings *findings, const struct topology_port *port)
{
	enum port_use use = port_classify_use(port);

	if (use == USE_SPARE && port->naming == NAMED_NOWHERE)
		return true;
	if (use == USE_UNKNOWN || use == USE_ACTIVE)
		findings_add(findings,
			     use == USE_ACTIVE ? FINDING_PORT_ACTIVE : FINDING_PORT_STATE_UNKNOWN,
			     suspect_from_port(port));
	else if (!port_use_is_idle_by_design(use))
		add_inactive(findings, port, use);
	else if (port->naming == NAMED_BY_NUMBER)
		add_inactive(findings, port, use);
	return false;
}

void port_evaluate_subnet_manager(struct findings *findings, const struct topology_port *port)
{
	enum finding_code code = port->sm_lid && port->state != PORT_INIT ?
					 FINDING_SUBNET_MANAGER_PRESENT :
					 classify_unmanaged(port);

	if (port->has_lids)
		findings_add(findings, code, suspect_from_port(port),
			     EVIDENCE({ "sm-lid", value_from_number(port->sm_lid) },
				      { "opa", get_opa_evidence(port, code) }));
}
