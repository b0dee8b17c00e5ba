/* SPDX-License-Identifier: MIT */
/* Reads the QPs of an open host into a topology, for conn_pair_ends(). */
#ifndef VIEWS_CONN_SAMPLE_H
#define VIEWS_CONN_SAMPLE_H

#include "analysis/connections/connections.h"
#include "listing/listing.h"

static constexpr uint64_t CONN_WINDOW_DEFAULT = SECOND;

/*
 * @entry is listing->host in the topology. The samples are that host's sample interval apart.
 * Without one, a live host is sampled a third time if that can settle a QP that may be stuck.
 */
[[nodiscard]] int conn_sample_host(struct topology_host *entry, struct listing *listing);

#endif
