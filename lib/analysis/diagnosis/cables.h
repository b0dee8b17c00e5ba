/* SPDX-License-Identifier: MIT */
/* Narrows the failures of InfiniBand paths down to a switch port or a cable. */
#ifndef ANALYSIS_DIAGNOSIS_CABLES_H
#define ANALYSIS_DIAGNOSIS_CABLES_H

#include "analysis/diagnosis/diagnosis.h"
#include "analysis/fabric/cable.h"

/*
 * Call it after diagnosis_find_causes(). @paths are those of the current captures, with those of
 * one port together, and @earlier_paths those of the stale ones.
 */
void diagnosis_explain_by_cables(struct diagnosis *diagnosis, struct fabric_path *paths,
				 struct fabric_path *earlier_paths);

#endif
