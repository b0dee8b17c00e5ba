/* SPDX-License-Identifier: MIT */
/* The InfiniBand fabric, as seen from a host's ports. On a live host, all of this sends MADs. */
#ifndef VIEWS_FABRIC_FABRIC_H
#define VIEWS_FABRIC_FABRIC_H

#include "host/host.h"
#include "listing/object.h"

extern const struct object fabric_object, fabric_path_object;

/* The parameters of fabric_path_object. It needs one of them. */
#define FABRIC_PATH_LID "to"
#define FABRIC_PATH_LQPN "lqpn"

/*
 * Records each port's cable in the capture that is being made, and the paths of some of its
 * connections and probes, which are recorded first.
 */
[[nodiscard]] int fabric_record(struct host *host);

#endif
