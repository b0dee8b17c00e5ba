/* SPDX-License-Identifier: MIT */
/* Whether the settings of two ports let them exchange packets. It needs no QP. */
#ifndef ANALYSIS_PATHS_FIT_H
#define ANALYSIS_PATHS_FIT_H

#include "analysis/findings/finding.h"
#include "source/net/lossless.h"
#include "source/net/neighbours.h"
#include "source/net/route_table.h"

/* An interface that has a GID on a port: the port's own, a VLAN or a macvlan. */
struct port_interface {
	const char *name;
	const struct address *addresses;
	size_t address_count;
	bool has_mac, has_routes;
	uint8_t mac[MAC_LENGTH];
	uint16_t vlan; /* 0 if it is untagged. */
	struct route_entry *routes;
	struct neighbour *neighbours;
	const struct port_interface *next;
};

/* What port_network_load() adds to a port. */
struct port_network {
	const struct port_interface *interfaces;
	const uint16_t *pkeys;
	size_t pkey_count;		 /* 0 if they are unknown. */
	const struct lossless *lossless; /* nullptr if it is unknown. */
};

/* Only .port is required. It needs TOPOLOGY_LINK, and is checked further if it has .network. */
struct fit_end {
	const struct topology_port *port;
	struct address address; /* The GID or IP address that the connection uses. */
	bool has_address;
	bool has_dscp, has_sl;
	uint8_t dscp, sl;
	enum gid_version gid_version;
	/* The QP's path MTU is known, so conn_find_causes() checks that and not the port's MTU. */
	bool has_path_mtu;
};

/* Adds a finding for each misfit, the most fundamental first, and @local's before @remote's. */
void path_check_fit(const struct fit_end *local, const struct fit_end *remote,
		    struct findings *findings);

#endif
