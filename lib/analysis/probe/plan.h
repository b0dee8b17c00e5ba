/* SPDX-License-Identifier: MIT */
/* Which ports probe each other, and how much. Every host computes the same from the roster. */
#ifndef ANALYSIS_PROBE_PLAN_H
#define ANALYSIS_PROBE_PLAN_H

#include "analysis/probe/run.h"

/* A batch has three packets of each size on each flow, the small ones first. */
constexpr uint32_t PROBE_BATCH_LENGTH = 2 * 3 * PROBE_FLOW_COUNT;
constexpr uint32_t PROBE_PACKETS_MAX = 21 * PROBE_BATCH_LENGTH; /* On one path. */

/*
 * The rails are the ports of the first host that has the most. Another host's port is matched to
 * one by its name, or else by its IP subnet, or else by its position. Every host must be known.
 */
void probe_assign_rails(struct probe_run *run);

[[nodiscard]] int probe_plan_rings(struct probe_run *run);

/*
 * A port's peers are those at the distances 1, 2, 8, 32, ... in both directions of its rail's ring,
 * the other ports of its host, and one on another rail of each adjacent host. The relation is
 * symmetric. Returns their number.
 */
size_t probe_list_peers(const struct probe_run *run, const struct probe_port *port,
			struct probe_port *peers[static PROBE_PEERS_MAX]);

/* False if @a cannot address @b, or if its packets could reach a port of another subnet instead. */
bool probe_endpoints_are_compatible(const struct probe_endpoint *a, const struct probe_endpoint *b);
bool probe_endpoints_share_subnet(const struct probe_endpoint *a, const struct probe_endpoint *b);

/* Whether a path gets another batch. A loss is repeated until it can be told from a stray one. */
bool probe_needs_batch(uint32_t sent_count, uint32_t received_count, size_t peer_count);

#endif
