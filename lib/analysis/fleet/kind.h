/* SPDX-License-Identifier: MIT */
/* What makes a value an outlier among hosts. */
#ifndef ANALYSIS_FLEET_KIND_H
#define ANALYSIS_FLEET_KIND_H

#include "model/value.h"

enum compare_kind : uint8_t {
	COMPARE_DIFFERS,
	COMPARE_SHARED,
	COMPARE_HIGH,
};

extern const struct name compare_kinds[];

#endif
