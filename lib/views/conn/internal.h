/* SPDX-License-Identifier: MIT */
/* What the files of 'conn' share. */
#ifndef VIEWS_CONN_INTERNAL_H
#define VIEWS_CONN_INTERNAL_H

#include "views/conn/conn.h"
#include "views/conn/problems.h"
#include "views/conn/sample.h"

/* What the summary counts although it has no row. */
enum omission : uint8_t {
	OMITTED_UD,
	OMITTED_INIT,
	OMITTED_CONNECTING,
	OMISSIONS
};

/* One run of the listing. */
struct conn_view {
	struct topology topology;
	struct conn_causes causes; /* Reused from row to row. */
	struct map suspects;	   /* For the summary, as are the totals. */
	size_t totals[VERDICTS], omitted[OMISSIONS];
};

/* Never nullptr while the listing runs. */
struct conn_view *conn_get_view(struct listing *listing);

/* One host while it is open. */
struct conn_sampler {
	struct listing *listing;
	struct host *host;
	struct topology_host *entry;
	struct arena *arena;	    /* The topology's. */
	const struct device *live;  /* The current device, */
	struct conn_device *device; /* and its record. */
	struct map owners, paths;
	struct map by_lqpn; /* Of an index into the current device's ends. */
	struct buf key;
	const char *netns; /* The previous QP's, in the arena. */
};

/* The time to leave before the second sample, or 0 if no QP needs any. */
uint64_t choose_window(const struct conn_sampler *sampler);

/* The further time after which a third sample would settle the QPs that may be stuck, or 0. */
uint64_t choose_extension(const struct conn_sampler *sampler);

/* Callbacks for a QP of the first dump, its Query QP response, and a QP of the second dump. */
int handle_first_sample(struct row *qp, void *data);
int handle_reply(struct row *reply, void *data);
int handle_second_sample(const struct attrs *attrs, void *data);

/* Records in .by_lqpn that @end has the index @at. */
[[nodiscard]] int index_end(struct conn_sampler *sampler, const struct conn_end *end, size_t at);

/* These describe the QP of a row. An allocation failure gives nullptr, and is fatal. */
const struct conn_owner *describe_owner(struct conn_sampler *sampler, const struct attrs *qp);
void describe_cm_id(struct conn_sampler *sampler, struct conn_end *end, struct row *qp);
void describe_reply(struct conn_sampler *sampler, struct conn_end *end, struct row *reply);

/* Reads the route of each QP of the device that is not making progress. */
void describe_next_hops(struct conn_sampler *sampler);

/* Lists the device's cm_ids that are connecting. Its ends must be sorted. */
void describe_connecting_ids(struct conn_sampler *sampler);

/* Adds the device's GIDs and LIDs to the topology. */
void add_port_addresses(struct conn_sampler *sampler);

/* Reads the contexts of the device's stalled QPs. Returns whether any has work outstanding. */
bool read_send_queues(struct conn_sampler *sampler);
/* Reads the latter again, no earlier than @not_before on the monotonic clock. */
void reread_send_queues(struct conn_sampler *sampler, uint64_t not_before);

/* Counts a listed row. Returns 0 or -ENOMEM. */
[[nodiscard]] int summary_add(struct conn_view *view, const struct conn_end *end);
/* Passes the summary to the listener of @listing. */
[[nodiscard]] int summary_report(struct conn_view *view, struct listing *listing);

extern const struct name verdicts[];
extern const struct field conn_fields[];

#endif
