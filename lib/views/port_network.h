/* SPDX-License-Identifier: MIT */
/* Reads what path_check_fit() compares: interfaces, routes, neighbours, P_Keys and priorities. */
#ifndef VIEWS_PORT_NETWORK_H
#define VIEWS_PORT_NETWORK_H

#include "analysis/topology.h"

/*
 * Sets .network of each port of @entry, and loads TOPOLOGY_LINK, _GIDS and _NETDEV. What cannot be
 * read stays unknown and gives no diagnostic, so only a fatal error is returned.
 */
[[nodiscard]] int port_network_load(struct topology_host *entry, struct host *host);

#endif
