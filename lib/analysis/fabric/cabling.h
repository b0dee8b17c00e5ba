/* SPDX-License-Identifier: MIT */
/* Which ports are cabled to another switch than the same rail of their neighbouring hosts. */
#ifndef ANALYSIS_FABRIC_CABLING_H
#define ANALYSIS_FABRIC_CABLING_H

#include "analysis/fleet/fleet.h"

/*
 * Adds the outliers among the observations of the property that has .is_switch, whose text
 * identifies a port's switch. The devices must have been matched.
 */
void fleet_find_miscabled_ports(struct fleet *fleet);

#endif
