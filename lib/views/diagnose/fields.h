/* SPDX-License-Identifier: MIT */
#ifndef VIEWS_DIAGNOSE_FIELDS_H
#define VIEWS_DIAGNOSE_FIELDS_H

#include "views/diagnose/sources.h"

/* A row of the listing, in row->item. */
struct listed_cause {
	const struct diagnose *diagnose;
	const struct cause *cause;
	uint64_t rank;
};

extern const struct field diagnose_fields[];

#endif
