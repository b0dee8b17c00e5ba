/* SPDX-License-Identifier: MIT */
/* Loads TOPOLOGY_ROLE and TOPOLOGY_USE. Other code requests those parts with topology_load(). */
#ifndef VIEWS_PORT_ROLES_H
#define VIEWS_PORT_ROLES_H

#include "analysis/topology.h"

struct row;

/* Reads all ports of @entry once. A site file that cannot be read gives a diagnostic. */
[[nodiscard]] int topology_load_roles(struct topology_host *entry, struct host *host);

/* Reads only what port_classify_use() needs. @row is the port's row of port_object. */
[[nodiscard]] int topology_load_use(struct topology_port *port, struct row *row);

/* Whether the current network namespace is the host's own, and not a pod's or a container's. */
bool host_is_in_initial_netns(struct host *host);

/* False in a pod that exclusive mode shows only its own devices. */
bool host_sees_all_ports(struct host *host);

/* How many devices the host has given to other namespaces, which hide them. 0 in a pod. */
size_t host_count_assigned_devices(struct host *host);

#endif
