/* SPDX-License-Identifier: MIT */
/*
 * Internal interface of 'res query qp'. For each device, it lists the QPs, queries the selected
 * uverbs files, samples the QPs again where needed, and matches the replies to them.
 */
#ifndef VIEWS_QUERY_QP_INTERNAL_H
#define VIEWS_QUERY_QP_INTERNAL_H

#include "base/map.h"
#include "base/range_set.h"
#include "objects/resource/resource.h"
#include "source/proc/uverbs_files.h"
#include "source/uverbs/query_qp.h"
#include "views/query_qp/match.h"
#include "views/views.h"

/* The netlink attributes of a user QP that are not in its struct match_row. */
struct listed_qp {
	uint32_t lqpn, type, pdn;
	const char *subtype;		 /* NULL if it has none. */
	uint32_t port;			 /* 0 if it has none. */
	uint32_t pid;			 /* Its creator, or else its process, or 0. */
	bool reread;			 /* Read again since the queries. */
	bool selected;			 /* Its netlink attributes pass the filters. */
	bool shown;			 /* A reply that may be its own passes those filters. */
	const struct qp_response *exact; /* A reply that needs no matching, or nullptr. */
};

struct qp_process {
	uint32_t id;
	size_t files, responded; /* Its uverbs files; those with a reply for every QP. */
	bool selected;
	bool tried_unknown_qps; /* The QPs of unknown processes were tried as its own. */
	bool may_inherit;	/* One of those then passed the filters. */
	uint32_t family; /* The lowest process that it is known to share a queried file with. */
	uint32_t newest_lqpn; /* See struct qp_query. */
	bool has_srq;
	bool has_ties; /* One of the scan's .ties is its QP. */
	bool left_out; /* A file of it was not queried, because its objects change. */
	bool reported; /* The cause of its missing replies has been reported. */
	size_t no_response, unmatched;
	uint32_t no_response_lqpn, unmatched_lqpn; /* One of each, for a message. */
};

struct qp_response {
	struct qp_reply reply; /* What the driver does not fill is zeroed. */
	uint32_t process;      /* A process that holds its QP. */
};

/* The item of a row that has a reply. */
struct queried_qp {
	struct qp_reply reply;
	uint32_t attributes; /* The attributes that the driver filled and the QP's type has. */
};

/* Totals over all devices. */
struct qp_query_totals {
	bool selects_by_id; /* The filters select particular QPs. */
	size_t kernel_qps, unmatched;
};

/* The scan of the device in listing->row. The caller sets the members up to .lqpn. */
struct qp_scan {
	struct listing *listing;
	struct qp_query_totals *totals;
	const struct qp_dump_listener *listener; /* Optional. */
	bool by_id; /* Only the QP .lqpn is read, and only its process's descriptors. */
	uint32_t lqpn;

	const struct query_qp *query;
	bool contexts_first;	  /* Query QP is used only for the QPs that have no raw dump. */
	unsigned int conditions;  /* The device's enum qp_condition bits. */
	struct range_set on_srqs; /* The lqpns that are attached to an SRQ, or may be. */
	struct buf qps, rows;	  /* Parallel: struct listed_qp and struct match_row. */
	struct buf responses, replies; /* Parallel: struct qp_response and struct match_reply. */
	struct buf unlisted;	       /* struct qp_response of QPs without a netlink row. */
	struct buf ties;	       /* struct qp_tie, sorted by lqpn. */
	bool any_srq; /* Some process may have an SRQ, where the driver makes that matter. */
	struct uverbs_file_list files;
	struct match_index index; /* Indexes .rows once the replies are matched. */
	struct map processes;
	struct map by_lqpn;	/* Maps to an index into .qps. */
	struct queried_qp item; /* The item of the current row. */
	struct arena arena;
};

static inline struct listed_qp *qp_scan_get_qp(const struct qp_scan *scan, size_t index)
{
	return BUF_ITEMS(&scan->qps, struct listed_qp) + index;
}

static inline struct match_row *qp_scan_get_row(const struct qp_scan *scan, size_t index)
{
	return BUF_ITEMS(&scan->rows, struct match_row) + index;
}

/* Lists the QPs and SRQs. */
[[nodiscard]] int qp_scan_begin(struct qp_scan *scan);

/* Whether the QP in listing->row passes the early filters. Counts the kernel's QPs. */
bool qp_is_selected(struct qp_scan *scan, bool kernel_owned);

/* Fills .files. A QP whose process has passed its descriptor on gets process 0. */
[[nodiscard]] int qp_scan_find_files(struct qp_scan *scan);

/* Whether a process that has @file open has an SRQ, or may have one. */
bool qp_scan_may_have_srq(const struct qp_scan *scan, const struct uverbs_file *file);

/*
 * Gives each selected QP of @process, or of any process for 0, the reply that its raw dump holds.
 * Such a QP is no longer .selected, and neither is one that is gone.
 */
[[nodiscard]] int qp_scan_read_contexts(struct qp_scan *scan, uint32_t process);

/* These reuse replies in later snapshots. Loading affects .selected in the same way. */
[[nodiscard]] int qp_scan_load_replies(struct qp_scan *scan);
[[nodiscard]] int qp_scan_store_replies(struct qp_scan *scan);

/* Fills .ties, on a driver with DEVX. */
[[nodiscard]] int qp_scan_select_ties(struct qp_scan *scan);

/* Gives a reply with REPLY_EXACT to its QP. Returns 1, or 0 if it has to be matched, or an error.
 */
int qp_scan_add_exact(struct qp_scan *scan, const struct qp_response *response);

/* The reply of the listed QP at @index, or nullptr. */
const struct qp_response *qp_scan_get_response(const struct qp_scan *scan, size_t index);

/* Call this for all files before the first qp_scan_query(), so that they share one wait. */
void qp_scan_prepare_query(struct qp_scan *scan, const struct uverbs_file *file);

/*
 * Queries all QPs of a uverbs file. A failure becomes a diagnostic. Unless @file is @expected to
 * have a listed QP, a capture may silently lack its replies.
 */
[[nodiscard]] int qp_scan_query(struct qp_scan *scan, const struct uverbs_file *file,
				bool expected);

/* Reads the listed QP at @index again, which costs a dump if it has no port. */
[[nodiscard]] int qp_scan_reread(struct qp_scan *scan, size_t index);

/* Lists all QPs again. */
[[nodiscard]] int qp_scan_reread_all(struct qp_scan *scan);

/*
 * Reads again the QPs whose state the replies leave uncertain, and matches the replies to the QPs.
 */
[[nodiscard]] int qp_scan_finish(struct qp_scan *scan);

/* Never NULL for the process of a QP or of a file. Id 0 represents all unknown processes. */
struct qp_process *qp_scan_process(const struct qp_scan *scan, uint32_t id);

void qp_scan_free(struct qp_scan *scan);

/* The properties of a QP apart from its reply. Any number may be MATCH_UNKNOWN. */
struct qp_identity {
	uint32_t lqpn, type, pid;
	struct qp_traits traits;
	const char *subtype;
	uint32_t attributes; /* The attributes that its type has on this driver. */
};

/* Identifies the listed QP at @index. If its process is unknown, @process is used. */
struct qp_identity identify_qp(const struct qp_scan *scan, size_t index, uint32_t process);

/* Identifies a QP without a netlink row. It replies only in RTR, and its lqpn is unknown. */
struct qp_identity identify_unlisted(const struct qp_scan *scan, uint32_t process, uint32_t port);

/*
 * The properties common to all QPs that fit @reply. The type is unknown if replies outnumber QPs.
 */
struct qp_identity identify_unmatched(const struct qp_scan *scan, const struct match_reply *reply);

/* Emits the device's DEVX QPs, and passes them to the listener. */
[[nodiscard]] int list_devx_qps(struct listing *listing);

/* Fills the listing's row. @response is NULL while the files to query are being chosen. */
void fill_qp_row(struct qp_scan *scan, const struct qp_identity *identity,
		 const struct qp_response *response);

extern const struct field qp_query_fields[];

/* Applies the filters on the fields that need no reply. They select the files to query. */
bool qp_passes_early_filters(struct listing *listing);

/* The steps from a traffic class to PFC. */
enum qp_priority_part : uint8_t {
	QP_DSCP,
	QP_ECN,
	QP_PRIORITY,
	QP_LOSSLESS
};

/* Returns false if @part does not apply to the QP of @row, or is uncertain. */
bool qp_get_priority_part(struct row *row, enum qp_priority_part part, uint64_t *number);

#endif
