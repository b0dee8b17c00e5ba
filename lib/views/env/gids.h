/* SPDX-License-Identifier: MIT */
/* Reads the GIDs of a job's port, for env and doctor. */
#ifndef VIEWS_ENV_GIDS_H
#define VIEWS_ENV_GIDS_H

#include "analysis/jobs/job.h"

/* Sets .gids in @arena, and .best_gid. If the port has no usable GID, the diag gives the reason. */
void job_port_read_gids(struct job_port *port, struct gid_table *table, struct arena *arena);

#endif
