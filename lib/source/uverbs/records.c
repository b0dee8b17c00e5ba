// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/number.h"
#include "host/timeout.h"
#include "source/uverbs/record_scan.h"

static constexpr size_t MAPS_SIZE_MAX = 256 << 20;
/* glibc's HEAP_MAX_SIZE, which is also the alignment of a thread's heap. */
static constexpr uint64_t THREAD_HEAP_SIZE = 64 << 20;

const struct record_layout verbs_qp_record = { .handle = 48, .number = 52 };

static int compare_handles(const void *first, const void *second)
{
	const struct object_record *a = first, *b = second;

	return COMPARE(a->handle, b->handle);
}

struct object_record *records_find(const struct object_record *records, size_t count,
				   uint32_t handle)
{
	const struct object_record key = { handle };

	return count ? (void *)bsearch(&key, records, count, sizeof(key), compare_handles) :
		       nullptr;
}

struct list_request {
	struct borrowed_fd file;
	uint16_t object;
};

static ssize_t run_list(const struct blocking_call *call, struct borrowed_fd *borrowed)
{
	const struct list_request *request = call->in;
	uint32_t count;

	return borrowed_list_handles(borrowed, request->object, call->out, &count) ?:
		       (ssize_t)(count * sizeof(uint32_t));
}

int records_list(struct host *host, const struct device *device, const struct borrowed_fd *file,
		 uint16_t object, struct buf *records)
{
	AUTO_FREE uint32_t *handles = calloc(QP_HANDLES_MAX, sizeof(*handles));
	struct list_request request = { *file, object };

	if (!handles)
		return host_fail_no_memory(host);

	ssize_t length = borrowed_call(
		host, device, run_list,
		(struct blocking_call){ .in = &request,
					.in_size = sizeof(request),
					.out = handles,
					.out_size = QP_HANDLES_MAX * sizeof(*handles) });
	if (length < 0)
		return (int)length;
	records->length = 0;
	for (size_t i = 0; i < (size_t)length / sizeof(*handles); i++)
		buf_add(records, &(struct object_record){ handles[i], .is_newest = !i },
			sizeof(struct object_record));
	if (records->failed)
		return host_fail_no_memory(host);
	if (records->length)
		qsort(records->data, BUF_COUNT(records, struct object_record),
		      sizeof(struct object_record), compare_handles);
	return 0;
}

/* Parses a line of /proc/PID/maps. False unless it is private anonymous memory, and no stack. */
static bool parse_mapping(const char *line, struct memory_region *region)
{
	static const char anonymous[] = " rw-p 00000000 00:00 0 ";

	if (number_scan_digits(&line, 16, &region->start) || *line++ != '-' ||
	    number_scan_digits(&line, 16, &region->end) ||
	    strncmp(line, anonymous, strlen(anonymous)) != 0)
		return false;
	line += strlen(anonymous);
	line += strspn(line, " ");
	region->kind = strcmp(line, "[heap]") ? REGION_PLAIN : REGION_MAIN_HEAP;
	return !*line || region->kind == REGION_MAIN_HEAP || !strncmp(line, "[anon:", 6);
}

/* madvise() splits a heap into several mappings, and the kernel merges adjacent thread heaps. */
static void add_mapping(struct buf *regions, struct memory_region mapping)
{
	while (mapping.start < mapping.end) {
		size_t count = BUF_COUNT(regions, struct memory_region);
		struct memory_region *last =
			count ? BUF_ITEMS(regions, struct memory_region) + count - 1 : nullptr;
		bool adjacent = last && last->end == mapping.start;
		struct memory_region region = mapping;

		if (region.kind == REGION_PLAIN &&
		    (mapping.start % THREAD_HEAP_SIZE == 0 ||
		     (adjacent && last->kind == REGION_THREAD_HEAP))) {
			uint64_t heap_end = (mapping.start | (THREAD_HEAP_SIZE - 1)) + 1;

			region.kind = REGION_THREAD_HEAP;
			region.end = heap_end < mapping.end ? heap_end : mapping.end;
			adjacent &= mapping.start % THREAD_HEAP_SIZE != 0;
		}
		if (adjacent && last->kind == region.kind && region.kind != REGION_PLAIN)
			last->end = region.end;
		else
			buf_add(regions, &region, sizeof(region));
		mapping.start = region.end;
	}
}

static int compare_sizes(const void *first, const void *second)
{
	const struct memory_region *a = first, *b = second;

	return COMPARE(a->end - a->start, b->end - b->start) ?: COMPARE(a->start, b->start);
}

/* The smallest regions come first, since large ones hold buffers. */
static int read_regions(struct host *host, uint32_t pid, struct buf *regions)
{
	CLEANUP(buf_free) struct buf maps = {};
	struct memory_region mapping;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/maps", pid);

	int err = timed_read_file(host, io_target_from_pid(pid), path, MAPS_SIZE_MAX, &maps);
	if (err)
		return err == -ENOENT ? -ESRCH : err;
	buf_get_string(&maps);
	for (char *rest = maps.data; rest;)
		if (parse_mapping(strsep(&rest, "\n"), &mapping))
			add_mapping(regions, mapping);
	if (regions->failed)
		return host_fail_no_memory(host);
	if (regions->length)
		qsort(regions->data, BUF_COUNT(regions, struct memory_region), sizeof(mapping),
		      compare_sizes);
	return 0;
}

static ssize_t call_scanner(struct host *host, uint32_t pid, struct blocking_call call)
{
	ssize_t length = timed_call(host, io_target_from_pid(pid), &call);

	if (length != -EPERM && length != -EACCES)
		return length;
	/* As in borrowed_call(), Yama may allow us what it refuses the I/O worker. */
	AUTO_CLOSE int memory_fd = open_process_file(pid, "mem");
	call.fd = memory_fd;
	return memory_fd < 0 ? length : timed_call(host, io_target_from_pid(pid), &call);
}

static int scan_owner(struct host *host, struct scan_request request, struct object_record *records)
{
	size_t records_size = request.record_count * sizeof(*records);
	CLEANUP(buf_free) struct buf regions = {}, input = {};
	int err = read_regions(host, request.pid, &regions);

	if (err)
		return err;
	request.region_count = BUF_COUNT(&regions, struct memory_region);
	buf_add(&input, &request, sizeof(request));
	buf_add(&input, regions.data, regions.length);
	buf_add(&input, records, records_size);

	CLEANUP(arena_free) struct arena arena = {};
	struct scan_result *result = arena_alloc(&arena, sizeof(*result) + records_size);
	if (!result || input.failed)
		return host_fail_no_memory(host);

	ssize_t length =
		call_scanner(host, request.pid,
			     (struct blocking_call){ scan_memory, -1, input.data, input.length,
						     result, sizeof(*result) + records_size });
	if (length < 0)
		return (int)length;
	memcpy(records, result + 1, records_size);
	diag_trace(host->diag, TRACE_FACTS, "read %" PRIu64 " bytes of the memory of process %u",
		   result->byte_count, request.pid);
	return 0;
}

int records_search(struct host *host, const struct borrowed_fd *file,
		   const struct record_layout *layout, struct buf *records)
{
	const struct scan_request request = { file->pid, file->descriptor, *layout,
					      .record_count =
						      BUF_COUNT(records, struct object_record) };

	if (!request.record_count)
		return 0;
	return scan_owner(host, request, BUF_ITEMS(records, struct object_record));
}

int record_is_unchanged(struct host *host, const struct borrowed_fd *file,
			const struct record_layout *layout, const struct object_record *record)
{
	const struct scan_request request = { file->pid, file->descriptor, *layout,
					      .record_count = 1, .only_address = record->address };
	struct object_record current = { record->handle };

	return scan_owner(host, request, &current) ?:
		       current.kind == record->kind && current.lqpn == record->lqpn;
}
