/* SPDX-License-Identifier: MIT */
/* Finds the network namespace of an interface, among host->namespaces. */
#ifndef SOURCE_NET_INTERFACES_H
#define SOURCE_NET_INTERFACES_H

#include "host/netns.h"
#include "model/value.h"

struct netns_candidate {
	struct netns *netns;
	const struct netns_candidate *next;
};

/*
 * The namespaces with an interface of this name that has the GID as an address or, failing that,
 * the MAC that the GID is made of. All namespaces are read once in a snapshot, on first use.
 */
const struct netns_candidate *netns_find_candidates(struct host *host, const char *netdev,
						    const struct address *gid);

#endif
