/* SPDX-License-Identifier: MIT */
/* What tells devices of one name apart, for code to which struct device is opaque. */
#ifndef LISTING_DEVICE_IDENTITY_H
#define LISTING_DEVICE_IDENTITY_H

#include "model/row.h"

/* The index of the row's device if output must show it beside the name, or else an absent value. */
struct value row_get_distinguishing_index(const struct row *row);

/* The name that a timeout's target has for @device. */
const char *device_get_target_name(const struct device *device);

#endif
