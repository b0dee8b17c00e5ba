/* SPDX-License-Identifier: MIT */
/* The ports, GID indexes, traffic class and service level that a job would use on a host. */
#ifndef VIEWS_ENV_ENDPOINTS_H
#define VIEWS_ENV_ENDPOINTS_H

#include "analysis/topology.h"

struct job_endpoint {
	const struct topology_port *port; /* With TOPOLOGY_ROLE, _LINK and _GIDS. */
	bool has_gid; /* False if the port is not active, or has no such GID in this namespace. */
	uint32_t gid_index;
	uint8_t traffic_class, service_level;
};

/*
 * Appends a struct job_endpoint for each port, also for one that is down. The variables of NCCL in
 * process @pid decide, or in our own if that is 0. What they leave open is as env recommends it.
 * With @selected_only, the ports are instead those whose .selected is set.
 */
[[nodiscard]] int job_find_endpoints(struct topology_host *entry, struct host *host, uint32_t pid,
				     bool selected_only, struct buf *endpoints);

#endif
