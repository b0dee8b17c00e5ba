// SPDX-License-Identifier: MIT
#include "drivers/tables.h"

const struct driver mana_driver = {
	.name = "mana",
	.uverbs_id = 20,
	.guesses_speed = true,
};
