/* SPDX-License-Identifier: MIT */
/*
 * Dumping a QP costs an adapter a firmware command. So the exporter caches each device's last
 * complete dump, and renews it on a thread of its own only as often as a budget allows.
 * One thread at a time may call these functions, except qp_dumps_end_wait().
 */
#ifndef METRICS_QP_DUMPS_H
#define METRICS_QP_DUMPS_H

#include "listing/query/session.h"

struct qp_dumps;

/* @budget is in rows a second for each device. Dumps copy their settings from @model. */
struct qp_dumps *qp_dumps_new(uint64_t budget, const struct session *model);

/* Waits for the dumps that are running. */
void qp_dumps_free(struct qp_dumps *dumps);
bool qp_dumps_are_running(struct qp_dumps *dumps);

/* Call for each device at the start of a scrape. It starts a dump if the budget allows one. */
[[nodiscard]] int qp_dumps_renew(struct qp_dumps *dumps, uint32_t device, struct diag *diag);

/*
 * Waits for the dumps: in the first scrape until they end, and later for at most a second. Until
 * the snapshot of @session ends, its listings then get their QPs from the last complete dumps.
 */
void qp_dumps_supply(struct qp_dumps *dumps, struct session *session);

/* Ends the first scrape's wait. */
void qp_dumps_end_wait(struct qp_dumps *dumps);

struct qp_dump_status {
	bool complete; /* There is a complete dump. */
	bool old;      /* The dump began before this scrape. */
	uint64_t age;  /* Since the dump began. */
	int err;       /* Of a later dump that failed, or 0. */
	const struct saved_error *failure;
};

/* What qp_dumps_supply() supplied. */
struct qp_dump_status qp_dumps_get_status(const struct qp_dumps *dumps, uint32_t device);

#endif
