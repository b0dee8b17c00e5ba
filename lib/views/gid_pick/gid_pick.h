/* SPDX-License-Identifier: MIT */
/* The choice of 'gid pick', for other views. */
#ifndef VIEWS_GID_PICK_GID_PICK_H
#define VIEWS_GID_PICK_GID_PICK_H

#include "analysis/jobs/gid_choice.h"

/* @port_netdev is the name of the port's own interface, or nullptr. */
struct gid_candidate gid_read_candidate(struct gid *gid, const char *port_netdev);

/* Returns false if the port has no usable GID, and the diag gives the reason. */
[[nodiscard]] bool gid_pick_best(struct host *host, const struct device *device, uint32_t port,
				 struct gid_candidate *ret_best);

#endif
