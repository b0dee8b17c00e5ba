/* SPDX-License-Identifier: MIT */
/* The objects that processes create through DEVX, which netlink does not list. */
#ifndef SOURCE_UVERBS_DEVX_H
#define SOURCE_UVERBS_DEVX_H

#include "drivers/raw/send_progress.h"
#include "source/proc/uverbs_files.h"
#include "source/uverbs/devx_fact.h"

/* The index of the process that @file's DEVX objects are attributed to: the oldest that has it. */
size_t uverbs_file_find_owner(struct host *host, const struct uverbs_file *file);

/*
 * Counts the DEVX objects of @process, without a lock or a firmware command. False if the driver
 * has no DEVX, or if a descriptor cannot be borrowed.
 */
bool host_count_devx_objects(struct host *host, const struct device *device, uint32_t process,
			     uint64_t *count);

struct devx_read {
	const struct device *device;
	/* A sample above 0 has the QPs that sample 0 found. It reports only new failures. */
	uint32_t sample;
	bool force; /* Also query an owner whose objects change. */
	bool one;   /* Only the QP .lqpn is requested. Other rows may still be visited. */
	uint32_t lqpn;
	bool required; /* Fail for a capture that lacks the DEVX QPs. */

	/* Optional. Whether the rows of @process can pass the filters. Others are not accessed. */
	bool (*admits_process)(uint32_t process, void *data);

	bool incomplete; /* The result: a DEVX QP that was not visited may still exist. */
};

/*
 * Calls @visit for each DEVX QP, with the attributes that netlink gives a verbs QP, except a PD.
 * Each row costs one firmware command. An owner that is left out is named in a diagnostic.
 */
[[nodiscard]] int host_read_devx_rows(struct host *host, struct devx_read *read, attrs_fn *visit,
				      void *data);

/* The QP behind a row of host_read_devx_rows(), or nullptr for any other row. */
const struct devx_qp *devx_row_get_qp(const struct attrs *row);

static inline struct send_progress devx_qp_get_progress(const struct devx_qp *qp)
{
	return (struct send_progress){ .next_psn = qp->reply.response.sq_psn,
				       .unacknowledged = qp->details.unacknowledged,
				       .queued = qp->details.queued,
				       .receives = qp->details.receives };
}

/*
 * For a program that repeats its listings unattended: no DEVX QP is queried, and the attributes of
 * other QPs are reused from one snapshot to the next.
 */
[[nodiscard]] int host_limit_qp_queries(struct host *host);
bool host_limits_qp_queries(struct host *host);

#endif
