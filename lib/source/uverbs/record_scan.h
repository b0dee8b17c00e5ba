/* SPDX-License-Identifier: MIT */
/* The part of records.h that runs in the I/O worker. */
#ifndef SOURCE_UVERBS_RECORD_SCAN_H
#define SOURCE_UVERBS_RECORD_SCAN_H

#include "source/uverbs/records.h"

/* No record is longer. */
constexpr size_t RECORD_SIZE_MAX = 64;

enum region_kind : uint8_t {
	REGION_PLAIN,
	REGION_MAIN_HEAP,   /* glibc's main arena, whose first chunk is at the start. */
	REGION_THREAD_HEAP, /* A heap of another arena, whose first chunk follows a header. */
};

/* Private anonymous memory. Reading any other mapping could start I/O or access a device. */
struct memory_region {
	uint64_t start, end;
	enum region_kind kind;
};

/* .region_count struct memory_region follow it, and then .record_count struct object_record. */
struct scan_request {
	uint32_t pid, descriptor;
	struct record_layout layout;
	size_t region_count, record_count;
	uint64_t only_address; /* Unless 0, only the record at this address is read. */
};

/* .record_count struct object_record follow it. */
struct scan_result {
	uint64_t byte_count;
};

/* @call->in is a struct scan_request. @call->fd is the owner's /proc/PID/mem, or -1 to open it. */
blocking_fn scan_memory;

/* Returns a descriptor of the file @name in /proc/@pid, or a negative errno. */
int open_process_file(uint32_t pid, const char *name);

#endif
