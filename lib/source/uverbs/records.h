/* SPDX-License-Identifier: MIT */
/*
 * The kernel lists a file's handles without their QP numbers. The owner's libraries have a record
 * of both for each object, and this finds those records in the owner's memory. A record is only a
 * candidate, until borrowed_query_context() confirms it. Nothing else that is read is retained.
 */
#ifndef SOURCE_UVERBS_RECORDS_H
#define SOURCE_UVERBS_RECORDS_H

#include "source/uverbs/borrow.h"

/* A search reads no more than this of one owner's memory and page tables. */
constexpr uint64_t RECORD_SEARCH_BYTES_MAX = 1 << 30;

enum record_kind : uint8_t {
	RECORD_MISSING,
	RECORD_OTHER, /* It describes an object that is not a QP. */
	RECORD_QP,
};

struct object_record {
	uint32_t handle, lqpn;
	uint32_t rejected_lqpn; /* Unless 0, a record with this number is stale and is skipped. */
	enum record_kind kind;
	bool is_newest; /* No object of its type in the file was created later. */
	uint64_t address;
};

/* The public struct ibv_qp. */
extern const struct record_layout verbs_qp_record;

/* Replaces @records with a RECORD_MISSING for each handle of type @object, sorted by handle. */
[[nodiscard]] int records_list(struct host *host, const struct device *device,
			       const struct borrowed_fd *file, uint16_t object,
			       struct buf *records);

/* Searches for those of @records that are RECORD_MISSING. A RECORD_QP overrides RECORD_OTHER. */
[[nodiscard]] int records_search(struct host *host, const struct borrowed_fd *file,
				 const struct record_layout *layout, struct buf *records);

/* Returns 1 if @record is still at its address, 0 if it is not, or a negative errno. */
[[nodiscard]] int record_is_unchanged(struct host *host, const struct borrowed_fd *file,
				      const struct record_layout *layout,
				      const struct object_record *record);

/* The record of @handle among @count sorted ones, or nullptr. */
struct object_record *records_find(const struct object_record *records, size_t count,
				   uint32_t handle);

#endif
