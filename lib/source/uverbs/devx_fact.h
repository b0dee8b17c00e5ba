/* SPDX-License-Identifier: MIT */
/* The bytes of the fact "devx-qps": for each uverbs file a struct devx_file, and then its QPs. */
#ifndef SOURCE_UVERBS_DEVX_FACT_H
#define SOURCE_UVERBS_DEVX_FACT_H

#include "drivers/devx.h"
#include "source/uverbs/qp_reply.h"

/* Captures store these two structs byte for byte, so their layouts are fixed. */
struct devx_file {
	uint32_t process;
	uint32_t error;	       /* The errno that ended the reading of this file, or 0. */
	uint32_t object_count; /* 0 if the handles could not be listed. */
	uint32_t other_count;  /* Objects that the owner's library records as not being QPs. */
	uint32_t qp_count;
	uint32_t padding;
};

struct devx_qp {
	struct qp_reply reply; /* It has REPLY_EXACT and REPLY_FROM_CONTEXT. */
	struct context_details details;
	uint64_t time;			    /* When it was queried, on the monotonic clock. */
	uint8_t context[DEVX_CONTEXT_SIZE]; /* Zeroed by redaction. */
};

static_assert(sizeof(struct devx_file) == 24 && sizeof(struct devx_qp) == 416);

/*
 * Returns the file at *@offset of @fact and advances *@offset, or returns nullptr at the end. The
 * fact is malformed unless *@offset is then its length.
 */
struct devx_file *devx_fact_next(const struct buf *fact, size_t *offset);

static inline struct devx_qp *devx_file_get_qps(struct devx_file *file)
{
	return (struct devx_qp *)(file + 1);
}

/* A file to read. */
struct devx_target {
	uint32_t pid, descriptor;
	int err; /* Set if it is known that the file cannot be read. */
};

/* The argument of devx_qps_fact. */
struct devx_request {
	const struct device *device;
	struct uverbs_node node;
	const struct devx *devx;
	const struct devx_target *targets;
	size_t target_count;
	bool later_sample; /* Read only the QPs that an earlier sample in this snapshot found. */
	bool force;
	bool one;
	uint32_t lqpn;
};

#endif
