/* SPDX-License-Identifier: MIT */
/* A device's pools of MRs for fast registration. */
#ifndef SOURCE_NLDEV_FRMR_POOLS_H
#define SOURCE_NLDEV_FRMR_POOLS_H

#include "source/nldev/devices.h"

#define NO_FRMR_POOLS "this kernel has no FRMR pools; they came with Linux 7.2"

/* Calls @visit, if not NULL, for each message. A kernel without pools returns -EINVAL. */
[[nodiscard]] int query_frmr_pools(struct host *host, const struct device *device, attrs_fn *visit,
				   void *data);

#endif
