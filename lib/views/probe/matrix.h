/* SPDX-License-Identifier: MIT */
#ifndef VIEWS_PROBE_MATRIX_H
#define VIEWS_PROBE_MATRIX_H

#include "views/probe/probe.h"
#include "views/probe/survey.h"

/* Fills @matrix from a concluded survey that has a run. What it points to is in @arena. */
[[nodiscard]] int probe_build_matrix(const struct probe_survey *survey, struct arena *arena,
				     struct probe_matrix *matrix);

#endif
