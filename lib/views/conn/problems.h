/* SPDX-License-Identifier: MIT */
/* The findings of paired QPs, as conn, doctor and explain show them. */
#ifndef VIEWS_CONN_PROBLEMS_H
#define VIEWS_CONN_PROBLEMS_H

#include "analysis/connections/connections.h"
#include "listing/listing.h"

/* One QP's findings, and their summaries joined into a sentence. Zeroed is empty. */
struct conn_causes {
	struct findings findings;
	struct buf text;
};

/* Replaces the content of @causes, and reuses its memory. */
void conn_causes_update(struct conn_causes *causes, const struct conn_end *end);
struct value conn_causes_list_codes(const struct conn_causes *causes, struct arena *arena);
void conn_causes_free(struct conn_causes *causes);

static inline bool conn_causes_has_failed(const struct conn_causes *causes)
{
	return findings_has_failed(&causes->findings) || causes->text.failed;
}

struct conn_selection {
	const struct listing *within; /* If set, its choice of devices and ports applies. */
	uint32_t process;	      /* 0 selects every owner. */
	bool with_failed;
};

/*
 * Adds a finding for each owner and port of @host whose QPs are stuck, orphaned or the peers of
 * stuck QPs on another host, and one for the QPs without a verdict.
 */
void conn_find_problems(const struct topology_host *host, struct conn_selection selection,
			struct findings *findings);

#endif
