/* SPDX-License-Identifier: MIT */
/* Finds the two ends of each entry of the logs, also where its line does not name them. */
#ifndef VIEWS_DIAGNOSE_LOG_ENDS_H
#define VIEWS_DIAGNOSE_LOG_ENDS_H

#include "views/diagnose/sources.h"

struct located_entry {
	const struct log_entry *entry;
	struct suspect local, peer;
	struct fit_end ends[2];
};

/* Appends a struct located_entry to @entries for each entry of diagnose->logs, in their order. */
void locate_entries(struct diagnose *diagnose, struct buf *entries);

#endif
