/* Objects that are created through mlx5's DEVX, with the fields that UCX sets. */
#include <endian.h>
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "workload.h"

/* rdmatool reads these from an owner's memory. */
static_assert(offsetof(struct ibv_context, cmd_fd) == 264);
static_assert(offsetof(struct ibv_qp, handle) == 48 && offsetof(struct ibv_qp, qp_num) == 52);

enum opcode : uint16_t {
	CREATE_QP = 0x500,
	RST2INIT_QP = 0x502,
	INIT2RTR_QP,
	RTR2RTS_QP,
	ALLOC_PD = 0x800,
};

/* Commands on a QP have its context at this bit. */
constexpr unsigned int QPC = 192;
constexpr size_t COMMAND_WORDS = 80;
constexpr uint32_t SERVICE_DCI = 5;
constexpr size_t THREADS_MAX = 64;

static void set_bits(uint32_t *command, unsigned int offset, unsigned int width, uint32_t value)
{
	command[offset / 32] |= htobe32(value << (32 - offset % 32 - width));
}

static struct devx_object create_object(uint32_t command[COMMAND_WORDS], enum opcode opcode)
{
	uint32_t reply[4] = {};

	set_bits(command, 0, 16, opcode);

	struct mlx5dv_devx_obj *object = MUST(mlx5dv_devx_obj_create(
		get_context(), command, COMMAND_WORDS * sizeof(*command), reply, sizeof(reply)));
	return (struct devx_object){ object, be32toh(reply[2]) & 0xffffff };
}

struct devx_object devx_create_qp(enum transport transport)
{
	uint32_t command[COMMAND_WORDS] = {};

	set_bits(command, QPC + 8, 8, transport == DCI ? SERVICE_DCI : 0);
	set_bits(command, QPC + 19, 2, 3); /* pm_state MIGRATED */
	set_bits(command, QPC + 73, 4, 6); /* log_rq_size */
	set_bits(command, QPC + 81, 4, 8); /* log_sq_size */
	return create_object(command, CREATE_QP);
}

static void set_path(uint32_t *command)
{
	struct ibv_ah_attr path = path_to_itself(get_context());

	if (!path.is_global) {
		set_bits(command, QPC + 240, 16, path.dlid);
		set_bits(command, QPC + 484, 4, 3); /* sl */
		return;
	}
	memcpy(command + (QPC + 320) / 32, path.grh.dgid.raw, sizeof(path.grh.dgid.raw));
	set_bits(command, QPC + 264, 8, path.grh.sgid_index);
	set_bits(command, QPC + 280, 8, path.grh.hop_limit);
	set_bits(command, QPC + 458, 6, 26); /* dscp */
}

int devx_modify_qp(struct devx_object qp, enum ibv_qp_state state, uint32_t remote)
{
	uint32_t command[COMMAND_WORDS] = {}, reply[4];

	set_bits(command, 0, 16, RST2INIT_QP + state - IBV_QPS_INIT);
	set_bits(command, 72, 24, qp.number);
	if (state == IBV_QPS_INIT) {
		set_bits(command, QPC + 488, 8, 1);  /* vhca_port_num */
		set_bits(command, QPC + 1169, 1, 1); /* rwe */
	} else if (state == IBV_QPS_RTR) {
		set_bits(command, QPC + 64, 3, IBV_MTU_1024);
		set_bits(command, QPC + 168, 24, remote);
		set_bits(command, QPC + 1187, 5, 12);	 /* min_rnr_nak */
		set_bits(command, QPC + 1192, 24, 3000); /* next_rcv_psn */
		set_path(command);
	} else {
		set_bits(command, QPC + 256, 5, 14);	/* ack_timeout */
		set_bits(command, QPC + 909, 3, 7);	/* retry_count */
		set_bits(command, QPC + 912, 3, 6);	/* rnr_retry */
		set_bits(command, QPC + 968, 24, 3000); /* next_send_psn */
	}
	return mlx5dv_devx_obj_modify(qp.object, command, sizeof(command), reply, sizeof(reply));
}

struct devx_recipe {
	enum transport transport;
	enum ibv_qp_state state;
	unsigned long count, remote, heap_mib;
	bool hidden;
};

/* It keeps the compiler from removing an allocation. */
static void *volatile last_allocation;

/* The chunks are too small for malloc() to map them separately, so they share the records' heap. */
static void fill_heap(size_t size)
{
	constexpr size_t chunk_size = 64 << 10;

	for (; size >= chunk_size; size -= chunk_size)
		last_allocation = memset(MUST(malloc(chunk_size)), 0x5a, chunk_size);
}

static void *create_qps(void *data)
{
	const struct devx_recipe *recipe = data;

	fill_heap(recipe->heap_mib << 19);
	for (unsigned long i = 0; i < recipe->count; i++) {
		struct devx_object qp = devx_create_qp(recipe->transport);

		for (enum ibv_qp_state state = IBV_QPS_INIT; state <= recipe->state; state++)
			if ((errno = devx_modify_qp(qp, state, recipe->remote ?: qp.number)))
				err(1, "DEVX QP %u to state %u", qp.number, state);
		/* The record starts with the context, which is all that this process forgets. */
		if (recipe->hidden)
			memset(qp.object, 0, sizeof(struct ibv_context *));
		printf("devx %u\n", qp.number);
	}
	fill_heap(recipe->heap_mib << 19);
	return nullptr;
}

JOB(devx, "count=1 type=rc|dci state=rts|reset|init|rtr remote=ITSELF pds=0 hidden=0 threads=0 "
	  "heap=0: DEVX QPs; each thread creates count QPs amid heap MiB")
{
	struct devx_recipe recipe = { .transport = arg_transport(args),
				      .state = arg_state(args, IBV_QPS_RTS),
				      .count = arg_number(args, "count", 1),
				      .remote = arg_number(args, "remote", 0),
				      .heap_mib = arg_number(args, "heap", 0),
				      .hidden = arg_number(args, "hidden", 0) };
	unsigned long thread_count = arg_number(args, "threads", 0);
	pthread_t threads[THREADS_MAX];

	if (thread_count > THREADS_MAX || recipe.state > IBV_QPS_RTS)
		errx(2, "devx takes up to %zu threads, and no state after rts", THREADS_MAX);
	get_context();
	for (unsigned long i = arg_number(args, "pds", 0); i; i--)
		create_object((uint32_t[COMMAND_WORDS]){}, ALLOC_PD);
	if (!thread_count)
		create_qps(&recipe);
	for (unsigned long i = 0; i < thread_count; i++)
		if ((errno = pthread_create(&threads[i], nullptr, create_qps, &recipe)))
			err(1, "pthread_create");
	for (unsigned long i = 0; i < thread_count; i++)
		pthread_join(threads[i], nullptr);
}

JOB(ballast,
    "heap=0 mapped=0: that many MiB of resident memory, in small chunks and in one mapping")
{
	size_t size = arg_number(args, "mapped", 0) << 20;

	fill_heap(arg_number(args, "heap", 0) << 20);
	if (size)
		last_allocation = memset(MUST(malloc(size)), 0x5a, size);
}
