// SPDX-License-Identifier: MIT
/* The rules for what a connection needs of a port: GIDs, a node GUID, a P_Key and the GSI QP. */
#include "analysis/ports/role.h"
#include "analysis/ports/rules.h"
#include "objects/device/port.h"
#include "objects/objects.h"
#include "objects/resource/resource.h"
#include "source/uverbs/qp_reply.h"

/* Some devices have RoCE on their first port alone; the others have a table of no entries. */
bool port_uses_gids(const struct topology_port *port)
{
	return (port_has_protocol(port, "roce") || port_has_protocol(port, "ib")) &&
	       (!port->has_gids || port->gid_capacity);
}

/*
 * In shared mode each namespace sees all ports, also those whose interface is a pod's or the
 * host's. They are not meant for use here, unless this is a pod and no port is.
 */
static bool serves_other_netns(const struct topology_port *port, struct gid_counts counts)
{
	if (port_is_infiniband(port) || port->netdev_name)
		return false;
	if (counts.initial_netns && counts.total)
		return true;
	FOR_EACH_ACTIVE_PORT(other, port->device->host) {
		if (other->netdev_name || other->layer != LAYER_ETHERNET)
			return true;
	}
	return false;
}

static enum finding_code classify_gids(const struct topology_port *port, struct gid_counts counts)
{
	bool has_address = netdev_has_routable_address(port->netdev);

	if (counts.routable)
		return FINDING_GID_ROUTABLE;
	if (port->naming == NAMED_NOWHERE && serves_other_netns(port, counts))
		return FINDING_PORT_SERVES_OTHER_NETNS;
	if (port->naming == NAMED_NOWHERE && port->device->pooled_vf && !has_address &&
	    !port_is_rail(port))
		return FINDING_VF_POOLED;
	if (port->naming == NAMED_NOWHERE && !port_is_infiniband(port) && !has_address &&
	    (!port_is_essential(port) || port_has_rail_vf(port)))
		return FINDING_PORT_NEEDS_NO_ADDRESS;
	if (counts.unknown)
		return FINDING_GID_OWNER_UNKNOWN;
	if (port_is_infiniband(port))
		return FINDING_GID_UNASSIGNED;
	if (!port->netdev_name)
		return FINDING_GID_NO_NETDEV;
	return has_address ? FINDING_GID_NOT_REGISTERED : FINDING_GID_NO_ADDRESS;
}

void port_evaluate_gids(struct findings *findings, const struct topology_port *port,
			struct gid_counts counts)
{
	enum finding_code code = classify_gids(port, counts);
	bool lacks_gid = finding_types[code].severity == SEVERITY_FAULT;
	bool needs_none = code == FINDING_PORT_NEEDS_NO_ADDRESS;

	/* A bond's GIDs are on the member that carries its traffic. */
	if (!counts.routable && port_is_bond_backup(port))
		return;
	findings_add(
		findings, code, suspect_from_port(port),
		EVIDENCE({ "gids", value_from_number(counts.total) },
			 { "routable", value_from_number(counts.routable) },
			 { "unknown", value_from_number(counts.unknown) },
			 { "role", value_if(needs_none && !port_is_rail(port),
					    value_from_enum(port->role, port_roles)) },
			 { "rail-vf", value_if(needs_none, value_from_bool(port_is_rail(port))) },
			 { "link-local", value_if(lacks_gid, value_from_bool(counts.local)) },
			 { "netdev", value_if(lacks_gid, value_from_text(port->netdev_name)) }),
		.severity = lacks_gid && counts.local ? SEVERITY_WARNING : SEVERITY_OK);
}

void port_evaluate_gid_table(struct findings *findings, const struct topology_port *port)
{
	if (port_is_infiniband(port) || !port_uses_gids(port))
		return;
	if (!port->has_gids)
		findings_add(findings, FINDING_GID_TABLE_UNKNOWN, suspect_from_port(port));
	else
		findings_add(findings,
			     is_nearly_used(port->gid_count, port->gid_capacity) ?
				     FINDING_GID_TABLE_NEARLY_FULL :
				     FINDING_GID_TABLE_AVAILABLE,
			     suspect_from_port(port),
			     EVIDENCE({ "used", value_from_number(port->gid_count) },
				      { "total", value_from_number(port->gid_capacity) }));
}

void host_evaluate_node_guids(struct findings *findings, const struct topology_host *host)
{
	const struct topology_device *device = nullptr;

	FOR_EACH_ACTIVE_PORT(port, host) {
		if (!port->selected || port->device == device ||
		    !protocol_has_rdma_cm(port->device->protocol))
			continue;
		device = port->device;
		findings_add(findings,
			     !device->has_node_guid ? FINDING_NODE_GUID_UNKNOWN :
			     device->node_guid	    ? FINDING_NODE_GUID_SET :
						      FINDING_NODE_GUID_ZERO,
			     suspect_from_device(device));
	}
}

void port_evaluate_pkey(struct findings *findings, const struct topology_port *port,
			struct default_pkey pkey)
{
	struct value value = { .type = TYPE_NUMBER, .style = STYLE_HEX, .number = pkey.value };

	if (pkey.readable)
		findings_add(findings,
			     pkey.value & ~PKEY_PARTITION ? FINDING_PKEY_FULL_MEMBER :
							    FINDING_PKEY_LIMITED_MEMBER,
			     suspect_from_port(port), EVIDENCE({ "pkey", value }));
	else if (pkey.in_use || port->has_lids)
		findings_add(findings, pkey.in_use ? FINDING_PKEY_UNKNOWN : FINDING_PKEY_MISSING,
			     suspect_from_port(port));
}

void port_evaluate_gsi_qp(struct findings *findings, const struct topology_port *port,
			  uint64_t state, bool is_port_known)
{
	const struct driver *driver = port->device->driver;
	struct value state_name = value_from_enum(state, qp_states);
	enum finding_code code = is_port_known ? FINDING_GSI_QP_READY : FINDING_GSI_QP_PORT_UNKNOWN;

	if (state == QP_STATE_ERR && port->netdev_name && driver && driver->software_protocol) {
		findings_add(findings, FINDING_SOFT_GSI_QP_FAILED, suspect_from_port(port),
			     EVIDENCE({ "state", state_name },
				      { "driver", value_from_text(driver->name) },
				      { "netdev", value_from_text(port->netdev_name) }));
		return;
	}
	if (state == QP_STATE_ERR)
		code = is_port_known ? FINDING_GSI_QP_FAILED : FINDING_GSI_QP_SUSPECT;
	findings_add(findings, code, suspect_from_port(port), EVIDENCE({ "state", state_name }));
}
