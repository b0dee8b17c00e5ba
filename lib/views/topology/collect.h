/* SPDX-License-Identifier: MIT */
/* Reads an open host into a topology. */
#ifndef VIEWS_TOPOLOGY_COLLECT_H
#define VIEWS_TOPOLOGY_COLLECT_H

#include "analysis/topology.h"

struct row;

/*
 * Adds @host, with its devices and their ports but none of their parts. If the devices cannot be
 * listed, that is the error, and *@ret_entry is a host without devices unless memory ran out.
 */
[[nodiscard]] int topology_add_host(struct topology *topology, struct host *host,
				    struct topology_host **ret_entry);

/*
 * Loads the @parts that the ports of @entry lack, or only the ports of @device if that is set.
 * What cannot be read stays zero and gives no diagnostic, so only a fatal error is returned.
 */
[[nodiscard]] int topology_load(struct topology_host *entry, struct host *host,
				const struct topology_device *device, enum topology_part parts);

/* Loads the @parts of one port from its @row of port_object. nullptr if it is not in @entry. */
struct topology_port *topology_load_row(struct topology_host *entry, struct row *row,
					enum topology_part parts);

/* Records the name and the network namespace of the process @pid, for topology_find_process(). */
void topology_load_process(struct topology_host *entry, struct host *host, uint32_t pid);

#endif
