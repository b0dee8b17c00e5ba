/* SPDX-License-Identifier: MIT */
/* Listings that build on each other report the same diagnostics. This forwards each once. */
#ifndef BASE_DIAG_DEDUP_H
#define BASE_DIAG_DEDUP_H

#include "base/diag.h"
#include "base/map.h"

struct diag_dedup {
	bool without_warnings; /* Set this and zero the rest. */
	struct diag_scope scope;
	struct map seen;
};

void diag_dedup_begin(struct diag_dedup *dedup, struct diag *diag);
void diag_dedup_end(struct diag_dedup *dedup);

#endif
