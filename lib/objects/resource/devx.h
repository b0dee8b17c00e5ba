/* SPDX-License-Identifier: MIT */
/* DEVX QPs as rows of the listings of QPs. */
#ifndef OBJECTS_RESOURCE_DEVX_H
#define OBJECTS_RESOURCE_DEVX_H

#include "listing/listing.h"
#include "objects/resource/qp_options.h"

/* clang-format off */
#define DEVX_PARAMETERS { QP_DEVX }, { QP_DEVX_HINT }, { QP_FORCE }

#define DEVX_FIELD \
	{ "devx", "Whether its owner created it through mlx5's DEVX", BOOL, .get = get_devx, EXTRA }
/* clang-format on */

get_fn get_devx;

/*
 * Calls @visit, with @listing as its data, for the DEVX QPs of the current device whose owners can
 * pass the filters. With @required, a capture that lacks them is an error.
 */
[[nodiscard]] int listing_read_devx_rows(struct listing *listing, bool required, attrs_fn *visit);

/* The .list_device of the objects that list the QP table, and have DEVX_PARAMETERS. */
[[nodiscard]] int list_device_qps(struct listing *listing);

/* Call this after the last device. It gives the warning that QP_DEVX_HINT requests. */
void report_hidden_devx_objects(struct listing *listing);

#endif
