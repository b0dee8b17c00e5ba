// SPDX-License-Identifier: MIT
/* Reads what the rules that compare a host's active ports need, and calls them. */
#include "host/files.h"
#include "source/net/route.h"
#include "source/net/rules.h"
#include "views/doctor/ports.h"
#include "views/topology/collect.h"

struct active_port_request {
	struct topology_host *entry;
	enum topology_part parts;
};

static int load_physical_port(struct row *row, void *data)
{
	const struct active_port_request *request = data;

	if (port_is_physical(row))
		topology_load_row(request->entry, row, TOPOLOGY_LINK | request->parts);
	return 0;
}

int doctor_load_active_ports(struct doctor *doctor, enum topology_part parts, bool *incomplete)
{
	bool is_loaded = !incomplete && !((TOPOLOGY_LINK | parts) & ~doctor->active_port_parts);

	if (!doctor->has_devices || is_loaded)
		return 0;
	doctor->active_port_parts |= TOPOLOGY_LINK | parts;
	return query_for_each_row(
		doctor->host,
		(struct row_request){ &port_object, .filters = FILTERS("state", "ACTIVE"),
				      .errors = ERRORS_IGNORED, .incomplete = incomplete },
		load_physical_port, &(struct active_port_request){ doctor->entry, parts });
}

static int run_rule(struct doctor *doctor, enum topology_part parts,
		    void (*evaluate)(struct findings *findings, const struct topology_host *host))
{
	int err = doctor_load_active_ports(doctor, parts, nullptr);

	if (!err)
		evaluate(&doctor->findings, doctor->entry);
	return err;
}

int check_like_adapters(struct doctor *doctor)
{
	return topology_load(doctor->entry, doctor->host, nullptr, TOPOLOGY_ROLE) ?:
		       run_rule(doctor, TOPOLOGY_HARDWARE | TOPOLOGY_NETDEV,
				host_evaluate_like_adapters);
}

int check_bonds(struct doctor *doctor)
{
	return run_rule(doctor, TOPOLOGY_NETDEV, host_evaluate_bonds);
}

int check_node_guids(struct doctor *doctor)
{
	return run_rule(doctor, 0, host_evaluate_node_guids);
}

/* The kernel uses the greater of the interface's value and that of "all". */
static int read_sysctl(struct host *host, const char *netdev, const char *name, uint64_t *value)
{
	uint64_t all;
	int err = host_read_number(host, &all, "/proc/sys/net/ipv4/conf/all/%s", name) ?:
			  host_read_number(host, value, "/proc/sys/net/ipv4/conf/%s/%s", netdev,
					   name);

	if (!err && all > *value)
		*value = all;
	return err;
}

static int check_shared_subnet(struct doctor *doctor, const struct topology_port *port,
			       const struct address *address)
{
	struct host *host = doctor->host;
	struct arp_settings arp = {};
	int err;

	doctor_enter_port(doctor, port);
	err = read_sysctl(host, port->netdev_name, "arp_ignore", &arp.ignore)		  ?:
		      read_sysctl(host, port->netdev_name, "arp_announce", &arp.announce) ?:
		      read_sysctl(host, port->netdev_name, "arp_filter", &arp.filter)	  ?:
		      read_sysctl(host, port->netdev_name, "rp_filter", &arp.rp_filter)	  ?:
		      host_has_source_rule(host, address, &arp.has_source_rule);
	if (err && host_is_fatal(host, err))
		return err;
	port_evaluate_shared_subnet(&doctor->findings, port, address, err ? nullptr : &arp);
	return 0;
}

static int check_subnet_route(struct doctor *doctor, const struct topology_port *port,
			      const struct address *address)
{
	struct host *host = doctor->host;
	const struct netdev *other;
	char name[IF_NAMESIZE];
	int err;

	doctor_enter_port(doctor, port);
	if (host_read_subnet_netdev(host, address, name) || !strcmp(name, port->netdev_name) ||
	    host_read_netdev(host, name, &other))
		return host_get_fatal_error(host);
	err = topology_load(doctor->entry, host, nullptr, TOPOLOGY_ROLE | TOPOLOGY_GIDS);
	if (!err)
		port_evaluate_subnet_route(&doctor->findings, port, address, name, other);
	return err;
}

int check_shared_subnets(struct doctor *doctor)
{
	int err = doctor_load_active_ports(doctor, TOPOLOGY_NETDEV, nullptr);

	FOR_EACH_ACTIVE_PORT(port, doctor->entry) {
		const struct address *address =
			!err && port->selected ? port_find_shared_address(port) : nullptr;

		if (address)
			err = check_shared_subnet(doctor, port, address);
		for (size_t i = 0;
		     port->selected && port->netdev && i < port->netdev->address_count; i++)
			if (!err && port_has_subnet(port, &port->netdev->addresses[i]))
				err = check_subnet_route(doctor, port, &port->netdev->addresses[i]);
	}
	return err;
}
