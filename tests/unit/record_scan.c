/* The search for libmlx5's records, in a mapping of this process with built records. */
#include <sys/mman.h>

#include "check.h"
#include "source/uverbs/record_scan.h"

constexpr size_t MAPPING_SIZE = 4 << 20;
constexpr uint32_t DESCRIPTOR = 1000;
constexpr size_t OWN_CONTEXT = 1 << 10;
constexpr size_t OTHER_CONTEXT = 2 << 10;
constexpr size_t RECORD_COUNT = 3;

static uint8_t *mapping;
static struct {
	struct scan_request request;
	struct memory_region region;
	struct object_record records[RECORD_COUNT];
} input;
static struct {
	struct scan_result result;
	struct object_record records[RECORD_COUNT];
} output;

static void put_record(size_t offset, size_t context, uint32_t handle, uint32_t type,
		       uint32_t number)
{
	memcpy(mapping + offset, &(uint64_t){ (uintptr_t)mapping + context }, sizeof(uint64_t));
	memcpy(mapping + offset + 8, (uint32_t[]){ handle, type, number }, 3 * sizeof(uint32_t));
}

static void prepare_mapping(enum region_kind kind)
{
	if (mapping)
		munmap(mapping, MAPPING_SIZE);
	mapping = mmap(nullptr, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		       -1, 0);
	CHECK(mapping != MAP_FAILED);
	madvise(mapping, MAPPING_SIZE, MADV_NOHUGEPAGE);
	memcpy(mapping + OWN_CONTEXT + 264, &(uint32_t){ DESCRIPTOR }, sizeof(uint32_t));
	memcpy(mapping + OTHER_CONTEXT + 264, &(uint32_t){ DESCRIPTOR + 1 }, sizeof(uint32_t));
	input = (typeof(input)){
		{ (uint32_t)getpid(), DESCRIPTOR, { 8, 16, 12, 4 }, 1, RECORD_COUNT },
		{ (uintptr_t)mapping, (uintptr_t)mapping + MAPPING_SIZE, kind },
		{ { 5 }, { 6 }, { 7 } },
	};
}

static void run_scan(void)
{
	const struct blocking_call call = { scan_memory,   -1,	    &input,
					    sizeof(input), &output, sizeof(output) };

	CHECK_INT(scan_memory(&call), sizeof(output));
}

static void skips_other_contexts_and_rejected_numbers(void)
{
	prepare_mapping(REGION_PLAIN);
	memset(mapping + (4 << 10), 0x5a, 128 << 10);
	put_record(0, OTHER_CONTEXT, 5, 4, 111);
	put_record(64, OWN_CONTEXT, 6, 4, 222);
	put_record(128, OWN_CONTEXT, 5, 0, 0);
	/* This one crosses the end of the first read. */
	put_record((64 << 10) - 8, OWN_CONTEXT, 5, 4, 333);
	put_record(MAPPING_SIZE - 24, OWN_CONTEXT, 6, 4, 444);
	input.records[1].rejected_lqpn = 222;
	run_scan();
	CHECK_INT(output.records[0].lqpn, 333);
	CHECK_INT(output.records[1].lqpn, 444);
	CHECK_INT(output.records[2].kind, RECORD_MISSING);
}

static void faults_in_no_page(void)
{
	unsigned char resident = 1;

	prepare_mapping(REGION_PLAIN);
	put_record(0, MAPPING_SIZE / 2, 5, 4, 111);
	run_scan();
	CHECK_INT(output.records[0].kind, RECORD_MISSING);
	CHECK_INT(mincore(mapping + MAPPING_SIZE / 2, 1, &resident), 0);
	CHECK_INT(resident, 0);
}

static void skips_large_chunks_of_a_heap(void)
{
	constexpr size_t chunk_size = MAPPING_SIZE / 4;

	prepare_mapping(REGION_MAIN_HEAP);
	memset(mapping + (4 << 10), 0x5a, MAPPING_SIZE - (4 << 10));
	for (uint32_t i = 0; i <= RECORD_COUNT; i++) {
		memcpy(mapping + i * chunk_size + 8, &(uint64_t){ chunk_size | 1 },
		       sizeof(uint64_t));
		put_record(i * chunk_size + 16, OWN_CONTEXT, 4 + i, 4, 100 + i);
	}
	run_scan();
	CHECK_INT(output.records[2].lqpn, 103);
	CHECK(output.result.byte_count < 64 << 10);
}

static void continues_after_a_channel_whose_descriptor_equals_a_handle(void)
{
	constexpr size_t chunk_size = MAPPING_SIZE / 4;

	prepare_mapping(REGION_MAIN_HEAP);
	for (uint32_t i = 0; i <= RECORD_COUNT; i++)
		memcpy(mapping + i * chunk_size + 8, &(uint64_t){ chunk_size | 1 },
		       sizeof(uint64_t));
	put_record(16, OWN_CONTEXT, 5, 4, 105);
	put_record(chunk_size + 16, OWN_CONTEXT, 6, 0, 0);
	/* A struct ibv_comp_channel with fd 7 and refcnt 1. */
	put_record(2 * chunk_size + 16, OWN_CONTEXT, 7, 1, 0);
	put_record(3 * chunk_size + 16, OWN_CONTEXT, 7, 4, 107);
	run_scan();
	CHECK_INT(output.records[1].kind, RECORD_OTHER);
	CHECK_INT(output.records[2].kind, RECORD_QP);
	CHECK_INT(output.records[2].lqpn, 107);
	CHECK(output.result.byte_count < 64 << 10);
}

int main(void)
{
	RUN_NATIVELY(skips_other_contexts_and_rejected_numbers);
	RUN_NATIVELY(faults_in_no_page);
	RUN_NATIVELY(skips_large_chunks_of_a_heap);
	RUN_NATIVELY(continues_after_a_channel_whose_descriptor_equals_a_handle);
}
