// SPDX-License-Identifier: MIT
/* Assigns the roles that are stated or fixed, has rails.c find the rails, and labels the rest. */
#include <strings.h>

#include "analysis/ports/rails.h"
#include "objects/device/gid.h"
#include "objects/device/port.h"

const struct name role_reasons[] = {
	{ REASON_CONFIGURED, "configured" },	   { REASON_BOARD, "board" },
	{ REASON_REPRESENTOR, "representor" },	   { REASON_PLANE, "plane" },
	{ REASON_POOLED_VF, "pooled-vf" },	   { REASON_ONLY_NETWORK, "only-network" },
	{ REASON_NEAR_GPU, "near-gpu" },	   { REASON_MOST_BANDWIDTH, "most-bandwidth" },
	{ REASON_MATCHES_RAILS, "matches-rails" }, { REASON_VF_OF_RAIL, "vf-of-rail" },
	{ REASON_NOT_LISTED, "not-listed" },	   { REASON_LESS_BANDWIDTH, "less-bandwidth" },
	{ REASON_GPU_DISTANCE, "gpu-distance" },   { REASON_OTHER_SUBNET, "other-subnet" },
	{ REASON_DEFAULT_ROUTE, "default-route" }, { REASON_OTHER_MTU, "other-mtu" },
	{ REASON_OTHER_SPEED, "other-speed" },	   { REASON_UNUSED, "unused" },
	{ REASON_NO_ADDRESS, "no-address" },	   {},
};

const struct name port_uses[] = {
	{ USE_ACTIVE, "active" },
	{ USE_REPRESENTOR, "representor" },
	{ USE_PLANE, "plane" },
	{ USE_STANDBY, "standby" },
	{ USE_ADDRESS, "address" },
	{ USE_WAS_UP, "was-up" },
	{ USE_LIKE_ACTIVE, "like-active" },
	{ USE_NONE_ACTIVE, "none-active" },
	{ USE_ROLE, "role" },
	{ USE_QPS, "qps" },
	{ USE_SPARE, "spare" },
	{},
};

static bool is_same_name(const char *name, const char *other)
{
	return name && other && !strcmp(name, other);
}

bool port_has_name(const struct topology_port *port, const char *name)
{
	return is_same_name(name, port->link) || is_same_name(name, port->device->identity.name) ||
	       is_same_name(name, port->netdev_name) ||
	       (port->bond_member && is_same_name(name, port->bond_member->name)) ||
	       (port->device->pci && !strcasecmp(name, port->device->pci));
}

bool port_has_link(const struct topology_port *port)
{
	return port->state == PORT_ACTIVE ||
	       (port_is_infiniband(port) &&
		(port->state > PORT_DOWN || port->physical_state == PHYSICAL_LINK_UP));
}

/* The GID table also shows the addresses of VLANs, and those in other namespaces. */
bool port_has_address(const struct topology_port *port)
{
	for (uint32_t i = 0; port->roce && i < port->gid_count; i++)
		if (port->gids[i].readable && address_is_routable(&port->gids[i].address))
			return true;
	return netdev_has_routable_address(port->netdev);
}

bool port_is_disabled(const struct topology_port *port)
{
	if (port_is_infiniband(port))
		return port->physical_state == PHYSICAL_DISABLED;
	return port->netdev && !port->netdev->up;
}

/*
 * A driver's first "carrier off" counts as a change, so two are required. Ethernet's link_downed is
 * no evidence: firmware brings a cabled port up before the driver sets it down.
 */
static bool was_link_up(const struct topology_port *port)
{
	return port_has_link(port) || port->link_downed ||
	       (port->netdev && port->netdev->carrier_changes >= 2);
}

bool port_shows_use(const struct topology_port *port)
{
	return port_has_address(port) || port_is_software_device(port) || port_has_link(port) ||
	       (was_link_up(port) && !port_is_disabled(port));
}

bool port_is_configured(const struct topology_port *port)
{
	if (port->layer != LAYER_ETHERNET || port->state != PORT_ACTIVE)
		return port_shows_use(port);
	return port_has_address(port) || port_is_software_device(port) || !port->netdev_name;
}

/* Where sysfs hides the name of a VF's physical function, its PCI address identifies it. */
static const struct topology_device *find_pf(const struct topology_device *vf)
{
	FOR_EACH_DEVICE(device, vf->host)
		if (device != vf && (is_same_name(vf->pf_name, device->identity.name) ||
				     is_same_name(vf->pf_name, device->pci)))
			return device;
	return nullptr;
}

/* The last statement that names a port counts. */
static void assign_fixed_role(struct topology_port *port)
{
	const struct site_config *config = &port->device->host->config;
	enum adapter_purpose purpose = port->adapter.purpose;

	if (port->has_state && !port->physical) {
		port_set_role(port, ROLE_VIRTUAL, port->plane ? REASON_PLANE : REASON_REPRESENTOR);
		return;
	}
	if (port->device->pooled_vf)
		port_set_role(port, ROLE_VIRTUAL, REASON_POOLED_VF);
	else if (purpose != PURPOSE_ANY)
		port_set_role(port, purpose == PURPOSE_NVLINK ? ROLE_NVLINK : ROLE_FRONTEND,
			      REASON_BOARD);
	for (size_t i = 0; i < config->statement_count; i++)
		if (port_has_name(port, config->statements[i].name))
			port_set_role(port, config->statements[i].role, REASON_CONFIGURED);
}

static bool are_rails_stated(const struct site_config *config)
{
	for (size_t i = 0; i < config->statement_count; i++)
		if (config->statements[i].role == ROLE_COMPUTE)
			return true;
	return false;
}

/* Storage has InfiniBand, or jumbo frames on an interface that is known to lack the default route.
 */
static enum port_role classify_network(const struct topology_port *port)
{
	if (port_is_infiniband(port))
		return ROLE_STORAGE;
	return port->default_route == DEFAULT_ROUTE_ELSEWHERE && port_has_jumbo_frames(port) ?
		       ROLE_STORAGE :
		       ROLE_FRONTEND;
}

static void assign_remaining_role(struct topology_port *port, enum role_reason reason)
{
	if (port_is_configured(port))
		port_set_role(port, classify_network(port), port->role_reason ?: reason);
	else
		port_set_role(port, ROLE_SPARE,
			      port_has_link(port) ? REASON_NO_ADDRESS : REASON_UNUSED);
}

static const struct topology_port *find_pf_port(const struct topology_port *vf)
{
	const struct topology_device *pf = vf->device->pooled_vf ? find_pf(vf->device) : nullptr;

	return pf ? topology_find_port(pf, vf->number) : nullptr;
}

/*
 * With Spectrum-X a VF has the address, and its physical function has none. A pod has the VF's
 * interface and not the physical function's, so there it is a rail even without an address.
 */
static void assign_vf_role(struct topology_port *port)
{
	const struct topology_port *pf;

	if (port->role_reason != REASON_POOLED_VF || !port->netdev)
		return;
	pf = find_pf_port(port);
	if (!pf || !port_is_rail(pf) || netdev_has_routable_address(pf->netdev))
		return;
	if (netdev_has_routable_address(port->netdev) ||
	    (port->layer == LAYER_ETHERNET && port->netdev->up && !pf->netdev_name))
		port_set_role(port, ROLE_COMPUTE, REASON_VF_OF_RAIL);
}

void host_assign_roles(struct topology_host *host)
{
	bool stated = are_rails_stated(&host->config);

	FOR_EACH_DEVICE(device, host)
		device->pooled_vf = device->pf_name && find_pf(device);
	FOR_EACH_PORT(port, host)
		assign_fixed_role(port);
	if (!stated)
		assign_rail_roles(host);
	FOR_EACH_CANDIDATE(port, host)
		assign_remaining_role(port, stated ? REASON_NOT_LISTED : REASON_LESS_BANDWIDTH);
	FOR_EACH_PORT(port, host)
		assign_vf_role(port);
}

bool port_has_rail_vf(const struct topology_port *port)
{
	FOR_EACH_RAIL(other, port->device->host) {
		if (find_pf_port(other) == port)
			return true;
	}
	return false;
}

bool port_is_essential(const struct topology_port *port)
{
	if (port->role != ROLE_STORAGE && port->role != ROLE_FRONTEND && port->role != ROLE_NVLINK)
		return port->role == ROLE_UNKNOWN || port_is_rail(port);
	if (port->role_reason == REASON_CONFIGURED)
		return true;
	/* Another member carries the bond's traffic. */
	if (port->state != PORT_ACTIVE && port->bond_member && port->netdev->carrier)
		return false;
	return port_has_address(port) || port_is_software_device(port);
}

bool port_needs_verbs(const struct topology_port *port)
{
	return port->role <= ROLE_COMPUTE ||
	       (port_is_essential(port) && port_is_software_device(port));
}

static enum port_use classify_inactive_rail(const struct topology_port *port)
{
	unsigned int model_count = 0, active_model_count = 0, active_count = 0;

	FOR_EACH_PORT(other, port->device->host) {
		bool active = other->physical && other->state == PORT_ACTIVE;

		active_count += active;
		model_count += ports_have_same_model(port, other);
		active_model_count += active && ports_have_same_model(port, other);
	}
	if (2 * active_model_count > model_count)
		return USE_LIKE_ACTIVE;
	return active_count ? USE_ROLE : USE_NONE_ACTIVE;
}

enum port_use port_classify_use(const struct topology_port *port)
{
	if (!port->has_state)
		return USE_UNKNOWN;
	if (port->state == PORT_ACTIVE)
		return USE_ACTIVE;
	if (!port->physical)
		return port->plane ? USE_PLANE : USE_REPRESENTOR;
	if (port_is_bond_backup(port) && port->netdev->carrier)
		return USE_STANDBY;
	if (port->role == ROLE_SPARE && port->role_reason == REASON_CONFIGURED)
		return USE_SPARE;
	if (port_has_address(port))
		return USE_ADDRESS;
	if (was_link_up(port) && (port_is_essential(port) || !port_is_disabled(port)))
		return USE_WAS_UP;
	if (port_is_rail(port))
		return classify_inactive_rail(port);
	if (port_is_essential(port))
		return USE_ROLE;
	return port->has_user_qps ? USE_QPS : USE_SPARE;
}
