// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

/* Query QP fills only the state, and the driver has no counters. */
const struct driver usnic_driver = {
	.name = "usnic",
	.uverbs_id = 13,
	.bus_drivers = { "enic" },
	.guesses_speed = true,
};
