// SPDX-License-Identifier: MIT
/* The contexts of QPs, CQs, memory keys and DCTs, as the driver wrote them. */
#include "fakemlx5.h"

#define STUCK_SENDS 4
#define STUCK_PACKETS 16

/* While this QP is in RTS, it has sends that nobody acknowledges. */
static unsigned int stuck_qp;
module_param(stuck_qp, uint, 0644);

/* This QP cannot be queried or dumped. */
static unsigned int failing_qp = UINT_MAX;
module_param(failing_qp, uint, 0644);

/* A context has the same offset in the commands that write it and the reply that returns it. */
#define LAYOUT(reply, member)                                                             \
	.offset = MLX5_BYTE_OFF(reply, member), .size = MLX5_FLD_SZ_BYTES(reply, member), \
	.reply_size = MLX5_ST_SZ_BYTES(reply)

static struct table {
	unsigned int offset, size, reply_size;
	u32 next_id;
	struct xarray contexts;
} tables[KINDS] = {
	[KIND_QP] = { LAYOUT(query_qp_out, qpc), .next_id = 0x87 },
	[KIND_CQ] = { LAYOUT(query_cq_out, cq_context), .next_id = 0x400 },
	[KIND_MKEY] = { LAYOUT(query_mkey_out, memory_key_mkey_entry), .next_id = 0x1000 },
	[KIND_DCT] = { LAYOUT(query_dct_out, dct_context_entry), .next_id = 0x10000 },
};

void contexts_start(void)
{
	for (int kind = 0; kind < KINDS; kind++)
		xa_init(&tables[kind].contexts);
}

/* Returns the new object's number. */
u32 context_create(enum kind kind, const struct command *command)
{
	struct table *table = &tables[kind];

	xa_store(&table->contexts, table->next_id,
		 kmemdup(command->in + table->offset, table->size, GFP_KERNEL), GFP_KERNEL);
	return table->next_id++;
}

void context_destroy(enum kind kind, u32 id)
{
	kfree(xa_erase(&tables[kind].contexts, id));
}

unsigned int context_reply_size(enum kind kind)
{
	return tables[kind].reply_size;
}

static void show_as_stuck(void *qpc)
{
	MLX5_SET(qpc, qpc, next_send_psn, MLX5_GET(qpc, qpc, next_send_psn) + STUCK_PACKETS);
	MLX5_SET(qpc, qpc, sw_sq_wqebb_counter,
		 MLX5_GET(qpc, qpc, hw_sq_wqebb_counter) + STUCK_SENDS);
}

/* Puts the context into the reply to its kind's query command. */
int context_query(enum kind kind, u32 id, void *reply)
{
	struct table *table = &tables[kind];
	void *context = xa_load(&table->contexts, id);

	if (!context || (kind == KIND_QP && id == failing_qp))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	context = memcpy(reply + table->offset, context, table->size);
	if (kind == KIND_QP && id == stuck_qp && MLX5_GET(qpc, context, state) == MLX5_QP_STATE_RTS)
		show_as_stuck(context);
	return 0;
}

/*
 * Real firmware takes only the fields that belong to a transition. The driver leaves the others
 * zero, so adding the bits that are set comes close, as long as a field is written only once. The
 * exception is the counter set, which changes whenever the QP is bound to a counter.
 */
static void merge_qp_context(u8 *qpc, const u8 *change)
{
	if (MLX5_GET(qpc, change, counter_set_id))
		MLX5_SET(qpc, qpc, counter_set_id, 0);
	for (int i = 0; i < MLX5_ST_SZ_BYTES(qpc); i++)
		qpc[i] |= change[i];
}

int modify_qp(const struct command *command, unsigned int new_state)
{
	struct table *table = &tables[KIND_QP];
	void *qpc = xa_load(&table->contexts, command->id);

	if (!qpc)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	/* The steps to ERR and RESET carry no context. */
	if (command->in_size >= table->offset + table->size)
		merge_qp_context(qpc, command->in + table->offset);
	if (new_state == MLX5_QP_STATE_RTS)
		MLX5_SET(qpc, qpc, last_acked_psn, MLX5_GET(qpc, qpc, next_send_psn) - 1);
	MLX5_SET(qpc, qpc, state, new_state);
	return 0;
}
