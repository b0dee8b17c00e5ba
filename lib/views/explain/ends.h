/* SPDX-License-Identifier: MIT */
/* Finds the hosts and ports that a record of a log names, in a topology. */
#ifndef VIEWS_EXPLAIN_ENDS_H
#define VIEWS_EXPLAIN_ENDS_H

#include "analysis/topology.h"
#include "parse/log/record.h"

/* Each is nullptr if it is unknown or ambiguous. */
struct log_ends {
	const struct topology_host *host, *peer_host;
	struct topology_port *port, *peer_port;
};

/*
 * The topology needs TOPOLOGY_LINK, TOPOLOGY_GIDS and TOPOLOGY_NETDEV. With @only_host, a record
 * that names no host belongs to the topology's only one.
 */
struct log_ends explain_find_ends(const struct topology *topology, const struct log_record *record,
				  bool only_host);

bool explain_is_local_host(const struct topology_host *host, const struct log_record *record,
			   bool only_host);

/* Whether @host can be the peer, which is known before the other hosts are loaded. */
bool explain_may_be_peer(const struct topology_host *host, const struct log_record *record);

/* Whether @text is an address. An IPv4 address and its GID give the same one. */
bool explain_parse_address(struct address *address, const char *text);

/* As explain_parse_address(), but false for the GID of zeros, which a path without a GRH has. */
bool explain_parse_gid(struct address *address, const char *text);

#endif
