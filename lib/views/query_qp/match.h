/* SPDX-License-Identifier: MIT */
/*
 * Matches Query QP replies to netlink rows. A reply has no QP number, so it is compared with the
 * netlink samples of each QP from before and after the queries.
 */
#ifndef VIEWS_QUERY_QP_MATCH_H
#define VIEWS_QUERY_QP_MATCH_H

#include <stddef.h>
#include <stdint.h>

#define MATCH_UNKNOWN UINT32_MAX
#define PSN_BITS 24
#define PSN_MASK 0xffffffU

/* The attributes that both a row and a reply have. Any of a row's may be MATCH_UNKNOWN. */
struct qp_traits {
	uint32_t state, rqpn, port, sq_psn, rq_psn;
};

struct match_row {
	struct qp_traits before, after;
	uint32_t process; /* 0: any process may hold it. */
	bool stable;	  /* It existed throughout the queries. Only such rows are matched. */
	bool responded;	  /* Its own reply is sure to be among the replies. */
	bool resends;	  /* Its send PSN can go back. */
	bool tied;	  /* Its reply is known, and is not among those to match. */
	bool pathless;	  /* Its reply never has a path. */

	struct match_reply *reply; /* The result, or NULL. */
	size_t fits;		   /* Without one: how many unmatched replies could be its own. */
	struct match_reply *candidate; /* Internal: the last of those. */
};

struct match_reply {
	struct qp_traits traits;
	const uint32_t *processes; /* The processes that share the file which it came from. */
	size_t process_count;
	bool has_path;

	struct match_row *row; /* The result, or NULL. */
	size_t fits;	       /* Without one: how many stable, unmatched rows it fits. */
	const struct match_reply *equivalent; /* Shared by indistinguishable replies. */
	size_t claims; /* Internal: the rows that claim it as their only candidate. */
};

/*
 * Matches a row to the only reply that fits it, if that reply fits no other row, or if the row's
 * own reply is sure to be there. Returns 0 or -ENOMEM.
 */
[[nodiscard]] int match_replies(struct match_row *rows, size_t row_count,
				struct match_reply *replies, size_t reply_count);

/* Whether @reply can be from the QP of @row. With @strict, ports and PSNs are compared too. */
bool match_fits(const struct match_row *row, const struct match_reply *reply, bool strict);

/* Whether an unmatched reply could belong to @row. */
bool match_is_possible(const struct match_row *row, const struct match_reply *reply);

/* Whether @traits lie within what the two samples of a stable @row allow. */
bool match_allows(const struct match_row *row, const struct qp_traits *traits);

/* The send PSNs that match_allows() admits: @span more from @first on. False if it admits all. */
bool match_get_psn_range(const struct match_row *row, uint32_t *first, uint32_t *span);

/* The only remote QPN that fits the row, or MATCH_UNKNOWN. */
uint32_t match_get_rqpn(const struct match_row *row);

/* Finds the rows that may fit a reply without scanning the others. Zeroed is empty. */
struct match_index {
	struct match_entry *entries;
	size_t count;
	uint32_t levels; /* A bit for each level that an entry has. */
};

typedef void match_row_fn(struct match_row *row, void *data);

/* The rows' traits must not change while the index is used. Returns 0 or -ENOMEM. */
[[nodiscard]] int match_index_build(struct match_index *index, struct match_row *rows,
				    size_t count);

/* Calls @visit once for each row that may fit, and for a few others. @by_psn narrows that down. */
void match_index_each(const struct match_index *index, const struct match_reply *reply, bool by_psn,
		      match_row_fn *visit, void *data);

void match_index_free(struct match_index *index);

#endif
