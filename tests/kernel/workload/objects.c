/* PDs, CQs and MRs. Verbs does not expose their netlink ids, so an MR prints its lkey, others a
 * handle. */
#include <sys/mman.h>

#include "workload.h"

#define MR_SIZE_MAX (1UL << 30)

void make_objects(struct args *args, const struct maker *maker, void *data)
{
	unsigned long count = arg_number(args, "count", 1), gap = arg_number(args, "gap", 0);

	for (unsigned long i = 0; i < count; i++) {
		for (unsigned long skipped = 0; i && skipped < gap; skipped++)
			maker->destroy(maker->create(data));
		printf("%s %u\n", maker->kind, maker->store(maker->create(data), data));
	}
}

static void *create_pd(void *data)
{
	(void)data;
	return MUST(ibv_alloc_pd(get_context()));
}

static void destroy_pd(void *pd)
{
	ibv_dealloc_pd(pd);
}

static uint32_t store_pd(void *pd, void *data)
{
	(void)data;
	return ((struct ibv_pd *)pd)->handle;
}

JOB(pd, "count=1 gap=0")
{
	make_objects(args, &(struct maker){ "pd", create_pd, destroy_pd, store_pd }, nullptr);
}

static void *create_cq(void *depth)
{
	return MUST(ibv_create_cq(get_context(), *(int *)depth, nullptr, nullptr, 0));
}

static void destroy_cq(void *cq)
{
	ibv_destroy_cq(cq);
}

static uint32_t store_cq(void *cq, void *data)
{
	(void)data;
	return ((struct ibv_cq *)cq)->handle;
}

JOB(cq, "count=1 gap=0 depth=1")
{
	int depth = arg_number(args, "depth", 1);

	make_objects(args, &(struct maker){ "cq", create_cq, destroy_cq, store_cq }, &depth);
}

struct ibv_mr *mr_create(size_t size)
{
	static void *memory;
	int access = IBV_ACCESS_LOCAL_WRITE;

	if (!memory)
		memory = mmap(nullptr, MR_SIZE_MAX, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED || size > MR_SIZE_MAX)
		errx(1, "no room for an MR of %zu bytes", size);
	/* Not every EFA can read and write remote memory. */
	if (get_context()->device->transport_type != IBV_TRANSPORT_UNSPECIFIED)
		access |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
	return MUST(ibv_reg_mr(get_pd(), memory, size, access));
}

static void *create_mr(void *size)
{
	return mr_create(*(size_t *)size);
}

static void destroy_mr(void *mr)
{
	ibv_dereg_mr(mr);
}

static uint32_t store_mr(void *mr, void *data)
{
	(void)data;
	return ((struct ibv_mr *)mr)->lkey;
}

JOB(mr, "count=1 gap=0 size=4096")
{
	size_t size = arg_number(args, "size", 4096);

	make_objects(args, &(struct maker){ "mr", create_mr, destroy_mr, store_mr }, &size);
}
