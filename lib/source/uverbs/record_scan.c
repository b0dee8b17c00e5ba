// SPDX-License-Identifier: MIT
/*
 * A trainer has many gigabytes of heap. The first pass follows glibc's chunk headers, which skips
 * every large allocation. The second reads all anonymous memory, for other allocators.
 *
 * Only resident pages are read, so no page is faulted in. process_vm_readv() is avoided because it
 * pins pages, which unshares those that the owner shares with a forked child.
 */
#include "source/uverbs/record_scan.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "source/nldev/restrack/table.h"

static constexpr size_t WINDOW_MIN = 256;
static constexpr size_t WINDOW_MAX = 64 << 10;
static constexpr size_t PAGEMAP_BATCH = 512;
static constexpr uint64_t PAGE_PRESENT = UINT64_C(1) << 63;
/* offsetof(struct ibv_context, cmd_fd) */
static constexpr uint64_t CONTEXT_FD_OFFSET = 33 * sizeof(uint64_t);
static constexpr uint32_t RECORD_TYPE_MAX = 63;

/* A glibc chunk starts with two words. The second is its size, with flags in the low bits. */
static constexpr uint64_t CHUNK_HEADER = 16;
static constexpr uint64_t CHUNK_MIN = 32;
static constexpr uint64_t CHUNK_PREV_INUSE = 1;
static constexpr uint64_t CHUNK_NON_MAIN_ARENA = 4;
static constexpr uint64_t CHUNK_LARGE = 4096;
static constexpr size_t ARENA_HEADER_MAX = 4096;

struct scanner {
	const struct blocking_call *call;
	const struct scan_request *request;
	const struct memory_region *regions;
	struct object_record *records;
	size_t missing_count, qp_count; /* Of the records with RECORD_MISSING and RECORD_QP. */
	uint64_t byte_count;

	int memory_fd, pagemap_fd;
	uint64_t page_size;
	uint64_t first_page, page_count; /* The pages that .pagemap describes. */
	uint64_t pagemap[PAGEMAP_BATCH];

	/* A direct-mapped cache for is_own_context(). */
	struct {
		uint64_t address;
		bool is_own;
	} contexts[251];

	uint64_t window_start;
	size_t window_length;
	uint8_t window[WINDOW_MAX];
};

static bool is_finished(const struct scanner *scanner)
{
	return !scanner->missing_count || scanner->byte_count >= RECORD_SEARCH_BYTES_MAX;
}

/*
 * A completion or event channel starts with a context and a descriptor, so it resembles the record
 * of an object that is no QP. The walk is cheap, and continues in case the true record follows.
 */
static bool is_walk_finished(const struct scanner *scanner)
{
	return scanner->qp_count == scanner->request->record_count ||
	       scanner->byte_count >= RECORD_SEARCH_BYTES_MAX;
}

static size_t read_counted(struct scanner *scanner, int fd, void *buffer, size_t size,
			   uint64_t offset)
{
	ssize_t length = pread(fd, buffer, size, (off_t)offset);

	/* Failed reads count too, so that the search of an owner that has exited ends. */
	scanner->byte_count += size;
	blocking_report_progress(scanner->call);
	return length > 0 ? (size_t)length : 0;
}

static bool is_resident(struct scanner *scanner, uint64_t address)
{
	uint64_t page = address / scanner->page_size;

	if (page - scanner->first_page >= scanner->page_count) {
		memset(scanner->pagemap, 0, sizeof(scanner->pagemap));
		read_counted(scanner, scanner->pagemap_fd, scanner->pagemap,
			     sizeof(scanner->pagemap), page * sizeof(uint64_t));
		scanner->first_page = page;
		scanner->page_count = PAGEMAP_BATCH;
	}
	return scanner->pagemap[page - scanner->first_page] & PAGE_PRESENT;
}

static uint64_t get_next_page(const struct scanner *scanner, uint64_t address)
{
	return (address | (scanner->page_size - 1)) + 1;
}

/* Reads from @start to @end, or to the first page that is not resident. Returns the length. */
static size_t read_resident(struct scanner *scanner, void *buffer, uint64_t start, uint64_t end)
{
	uint64_t limit = start;

	while (limit < end && is_resident(scanner, limit))
		limit = get_next_page(scanner, limit);
	if (limit == start)
		return 0;
	return read_counted(scanner, scanner->memory_fd, buffer,
			    (limit < end ? limit : end) - start, start);
}

static const struct memory_region *find_region(const struct scanner *scanner, uint64_t address)
{
	for (size_t i = 0; i < scanner->request->region_count; i++)
		if (address >= scanner->regions[i].start && address < scanner->regions[i].end)
			return &scanner->regions[i];
	return nullptr;
}

/* Handles are unique only within a file, and a process has a struct ibv_context for each file. */
static bool is_own_context(struct scanner *scanner, uint64_t address)
{
	const struct scan_request *request = scanner->request;
	auto cached = &scanner->contexts[address % ARRAY_SIZE(scanner->contexts)];
	uint64_t member = address + CONTEXT_FD_OFFSET;
	uint32_t fd;

	if (cached->address == address)
		return cached->is_own;
	cached->address = address;
	cached->is_own =
		find_region(scanner, member) &&
		read_resident(scanner, &fd, member, member + sizeof(fd)) == sizeof(fd) &&
		(fd == request->descriptor || !syscall(SYS_kcmp, request->pid, request->pid,
						       KCMP_FILE, fd, request->descriptor));
	return cached->is_own;
}

static uint32_t load_u32(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static uint64_t load_u64(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static void match_record(struct scanner *scanner, const uint8_t *bytes, uint64_t address)
{
	const struct record_layout *layout = &scanner->request->layout;
	uint32_t type = layout->type ? load_u32(bytes + layout->type) : layout->qp_type;
	uint32_t number = load_u32(bytes + layout->number);
	enum record_kind kind = type == layout->qp_type ? RECORD_QP : RECORD_OTHER;
	uint64_t context = load_u64(bytes);

	/* A QP has a number, and an object without a type has none. */
	if (!context || context % sizeof(context) || type > RECORD_TYPE_MAX ||
	    (kind == RECORD_QP ? !number || number > QP_NUMBER_MAX : !type && number))
		return;

	struct object_record *record = records_find(
		scanner->records, scanner->request->record_count, load_u32(bytes + layout->handle));
	if (!record || record->kind >= kind ||
	    (kind == RECORD_QP && number == record->rejected_lqpn) ||
	    !is_own_context(scanner, context))
		return;
	scanner->missing_count -= record->kind == RECORD_MISSING;
	scanner->qp_count += kind == RECORD_QP;
	record->kind = kind;
	record->lqpn = number;
	record->address = address;
}

/* Reads up to @size bytes of @region at @start into the window, and matches the records in them. */
static void scan_window(struct scanner *scanner, const struct memory_region *region, uint64_t start,
			size_t size)
{
	const struct record_layout *layout = &scanner->request->layout;
	uint32_t max_handle = scanner->records[scanner->request->record_count - 1].handle;
	size_t length = read_resident(scanner, scanner->window, start,
				      size < region->end - start ? start + size : region->end);

	scanner->window_start = start;
	scanner->window_length = length;
	for (size_t at = 0; at + layout->number + sizeof(uint32_t) <= length;
	     at += sizeof(uint64_t))
		if (load_u32(scanner->window + at + layout->handle) <= max_handle)
			match_record(scanner, scanner->window + at, start + at);
}

static uint64_t get_size_word(const struct scanner *scanner, uint64_t chunk)
{
	return load_u64(scanner->window + (chunk - scanner->window_start) + sizeof(uint64_t));
}

/* The headers before a thread heap's first chunk differ between versions of glibc. */
static uint64_t find_first_chunk(struct scanner *scanner, const struct memory_region *region)
{
	scan_window(scanner, region, region->start, ARENA_HEADER_MAX);
	for (uint64_t at = 0; at + CHUNK_HEADER <= scanner->window_length; at += CHUNK_HEADER) {
		uint64_t word = get_size_word(scanner, region->start + at);

		/* A free chunk lacks the flag of its arena. */
		if ((word % CHUNK_HEADER | CHUNK_NON_MAIN_ARENA) ==
			    (CHUNK_NON_MAIN_ARENA | CHUNK_PREV_INUSE) &&
		    word > CHUNK_MIN && word < region->end - region->start)
			return region->start + at;
	}
	return region->end;
}

/* The owner may change its heap meanwhile. A wrong size only ends the walk or misses a record. */
static void walk_heap(struct scanner *scanner, const struct memory_region *region)
{
	uint64_t chunk = region->kind == REGION_MAIN_HEAP ? region->start :
							    find_first_chunk(scanner, region);
	size_t window_size = WINDOW_MIN;

	while (chunk < region->end && !is_walk_finished(scanner)) {
		if (chunk < scanner->window_start ||
		    chunk + 2 * RECORD_SIZE_MAX > scanner->window_start + scanner->window_length) {
			scan_window(scanner, region, chunk, window_size);
			if (scanner->window_length < CHUNK_HEADER)
				return;
			window_size = window_size < WINDOW_MAX ? 2 * window_size : WINDOW_MAX;
		}

		uint64_t size = get_size_word(scanner, chunk) & -CHUNK_HEADER;
		if (size < CHUNK_MIN || size > region->end - chunk)
			return;
		if (size >= CHUNK_LARGE)
			window_size = WINDOW_MIN;
		chunk += size;
	}
}

static void scan_region(struct scanner *scanner, const struct memory_region *region)
{
	for (uint64_t at = region->start; at < region->end && !is_finished(scanner);) {
		scan_window(scanner, region, at, WINDOW_MAX);
		/* Full windows overlap, for a record that crosses the end of one. */
		if (scanner->window_length == WINDOW_MAX)
			at += WINDOW_MAX - RECORD_SIZE_MAX;
		else
			at = get_next_page(scanner, at + scanner->window_length);
	}
}

static void scan_regions(struct scanner *scanner)
{
	const struct scan_request *request = scanner->request;

	if (request->only_address) {
		const struct memory_region *region = find_region(scanner, request->only_address);

		if (region)
			scan_window(scanner, region, request->only_address, RECORD_SIZE_MAX);
		return;
	}
	for (size_t i = 0; i < request->region_count && !is_walk_finished(scanner); i++)
		if (scanner->regions[i].kind != REGION_PLAIN)
			walk_heap(scanner, &scanner->regions[i]);
	for (size_t i = 0; i < request->region_count; i++)
		scan_region(scanner, &scanner->regions[i]);
}

int open_process_file(uint32_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	return errno == ENOENT ? -ESRCH : -errno;
}

ssize_t scan_memory(const struct blocking_call *call)
{
	const struct scan_request *request = call->in;
	const struct memory_region *regions = (const void *)(request + 1);
	size_t records_size = request->record_count * sizeof(struct object_record);
	struct scan_result *result = call->out;
	AUTO_CLOSE int own_memory_fd = call->fd < 0 ? open_process_file(request->pid, "mem") : -1;
	AUTO_CLOSE int pagemap_fd = open_process_file(request->pid, "pagemap");
	struct scanner scanner = {
		.call = call,
		.request = request,
		.regions = regions,
		.records = memcpy(result + 1, regions + request->region_count, records_size),
		.memory_fd = call->fd < 0 ? own_memory_fd : call->fd,
		.pagemap_fd = pagemap_fd,
		.page_size = (uint64_t)getpagesize(),
	};

	if (scanner.memory_fd < 0 || pagemap_fd < 0)
		return scanner.memory_fd < 0 ? scanner.memory_fd : pagemap_fd;
	for (size_t i = 0; i < request->record_count; i++) {
		scanner.missing_count += scanner.records[i].kind == RECORD_MISSING;
		scanner.qp_count += scanner.records[i].kind == RECORD_QP;
	}
	scan_regions(&scanner);
	result->byte_count = scanner.byte_count;
	return (ssize_t)(sizeof(*result) + records_size);
}
