/* SPDX-License-Identifier: MIT */
/* What fabric_record() recorded. These find nothing on a live host, and so never send a MAD. */
#ifndef VIEWS_FABRIC_RECORDED_H
#define VIEWS_FABRIC_RECORDED_H

#include "analysis/fabric/cable.h"
#include "host/host.h"

/* Prepends the host's paths to *@paths. They are allocated in @entry's topology. */
[[nodiscard]] int fabric_load(struct topology_host *entry, struct host *host,
			      struct fabric_path **paths);

/* The cable of one port, allocated in @arena, or nullptr. */
const struct cable *fabric_find_recorded_cable(struct host *host, const struct device *device,
					       uint32_t number, struct arena *arena);

#endif
