// SPDX-License-Identifier: MIT
/*
 * The rings in the driver's memory that the adapter works on. An Ethernet send queue (SQ) reports
 * to a completion queue (CQ), a CQ to an event queue (EQ), and an EQ to an interrupt vector.
 */
#include "fakemlx5.h"

#define ENTRY_SIZE 64
#define ENTRIES_PER_PAGE (PAGE_SIZE / ENTRY_SIZE)

struct ring {
	u32 size, position, reports_to;
	/* Of an SQ: how far the driver has filled it. */
	__be32 *doorbell;
	__be64 pages[];
};

static DEFINE_XARRAY(sqs);
static DEFINE_XARRAY(cqs);
static DEFINE_XARRAY(eqs);

/* The EQ that has asked for each type of event. */
static u32 eq_for_event[BITS_PER_TYPE(u64)];

/* The list of pages ends the command. A process's ring on larger pages is not followed. */
static struct ring *add_ring(struct xarray *rings, u32 id, const struct command *command,
			     const void *pages, unsigned int log_size, u32 reports_to)
{
	size_t count = (command->in + command->in_size - pages) / sizeof(__be64);
	struct ring *ring;

	if (count * ENTRIES_PER_PAGE < BIT(log_size))
		return NULL;
	ring = kzalloc(struct_size(ring, pages, count), GFP_KERNEL);
	if (!ring)
		return NULL;
	ring->size = BIT(log_size);
	ring->reports_to = reports_to;
	memcpy(ring->pages, pages, flex_array_size(ring, pages, count));
	xa_store(rings, id, ring, GFP_KERNEL);
	return ring;
}

void eq_create(u32 id, const struct command *command)
{
	void *in = command->in, *context = MLX5_ADDR_OF(create_eq_in, in, eq_context_entry);
	u64 events = get_unaligned_be64(MLX5_ADDR_OF(create_eq_in, in, event_bitmask));

	add_ring(&eqs, id, command, MLX5_ADDR_OF(create_eq_in, in, pas),
		 MLX5_GET(eqc, context, log_eq_size), MLX5_GET(eqc, context, intr));
	for (int type = 0; type < ARRAY_SIZE(eq_for_event); type++)
		if (events & BIT_ULL(type))
			eq_for_event[type] = id;
}

void cq_create(u32 id, const struct command *command)
{
	void *in = command->in, *context = MLX5_ADDR_OF(create_cq_in, in, cq_context);

	add_ring(&cqs, id, command, MLX5_ADDR_OF(create_cq_in, in, pas),
		 MLX5_GET(cqc, context, log_cq_size), MLX5_GET(cqc, context, c_eqn_or_apu_element));
}

void sq_create(u32 id, const struct command *command)
{
	void *context = MLX5_ADDR_OF(create_sq_in, command->in, ctx);
	void *queue = MLX5_ADDR_OF(sqc, context, wq);
	__be32 *doorbells = phys_to_virt(MLX5_GET64(wq, queue, dbr_addr));
	struct ring *sq = add_ring(&sqs, id, command, MLX5_ADDR_OF(wq, queue, pas),
				   MLX5_GET(wq, queue, log_wq_sz), MLX5_GET(sqc, context, cqn));

	if (sq)
		sq->doorbell = &doorbells[MLX5_SND_DBR];
}

void eq_destroy(u32 id)
{
	kfree(xa_erase(&eqs, id));
}

void cq_destroy(u32 id)
{
	kfree(xa_erase(&cqs, id));
}

void sq_destroy(u32 id)
{
	kfree(xa_erase(&sqs, id));
}

static void *current_entry(const struct ring *ring)
{
	u32 index = ring->position % ring->size;
	void *page = phys_to_virt(be64_to_cpu(ring->pages[index / ENTRIES_PER_PAGE]));

	return page + index % ENTRIES_PER_PAGE * ENTRY_SIZE;
}

/* Gives the current entry to the driver, by its owner bit, which flips on each lap. */
static void publish(struct ring *ring, u8 *owner)
{
	smp_store_release(owner, ring->position & ring->size ? 1 : 0);
	ring->position++;
}

static void post_event(u32 eq_id, const struct mlx5_eqe *event)
{
	struct ring *eq = xa_load(&eqs, eq_id);
	struct mlx5_eqe *entry;

	if (!eq)
		return;
	entry = current_entry(eq);
	memcpy(entry, event, offsetof(struct mlx5_eqe, owner));
	publish(eq, &entry->owner);
	fakepci_interrupt(&pci, eq->reports_to);
}

bool event_is_wanted(unsigned int type)
{
	return xa_load(&eqs, eq_for_event[type]);
}

void raise_event(const struct mlx5_eqe *event)
{
	post_event(eq_for_event[event->type], event);
}

static void complete_send(struct ring *sq, struct ring *cq)
{
	struct mlx5_wqe_ctrl_seg *send = current_entry(sq);
	struct mlx5_cqe64 *completion = current_entry(cq);
	u32 segments = be32_to_cpu(send->qpn_ds) & MLX5_WQE_CTRL_DS_MASK;

	completion->wqe_counter = cpu_to_be16(sq->position);
	sq->position += DIV_ROUND_UP(segments, MLX5_SEND_WQEBB_NUM_DS) ?: 1;
	publish(cq, &completion->op_own);
	post_event(cq->reports_to, &(struct mlx5_eqe){
					   .type = MLX5_EVENT_TYPE_COMP,
					   .data.comp.cqn = cpu_to_be32(sq->reports_to),
				   });
}

/* Sends succeed and go nowhere. The driver waits for one before it fills its receive queue. */
void complete_sends(void)
{
	unsigned long id;
	struct ring *sq;

	xa_for_each(&sqs, id, sq) {
		struct ring *cq = xa_load(&cqs, sq->reports_to);

		while (cq && (s16)(be32_to_cpu(*sq->doorbell) - sq->position) > 0)
			complete_send(sq, cq);
	}
}
