// SPDX-License-Identifier: MIT
#include "views/env/gids.h"

#include "views/gid_pick/gid_pick.h"

void job_port_read_gids(struct job_port *port, struct gid_table *table, struct arena *arena)
{
	struct gid_candidate *gids = arena_alloc(arena, (table->count + 1) * sizeof(*gids));

	port->gids = gids;
	port->gid_count = gids ? table->count : 0;
	for (size_t i = 0; i < port->gid_count; i++)
		gids[i] = gid_read_candidate(&table->gids[i], nullptr);
	/* With --all-netns the best GID can be another namespace's, which this job cannot use. */
	port->has_best_gid =
		gid_pick_best(table->host, table->device, table->port, &port->best_gid) &&
		port->best_gid.owner != OWNER_OTHER;
}
