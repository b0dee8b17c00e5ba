// SPDX-License-Identifier: MIT
/* The command queue: takes each command out of its slot, and puts the reply back. */
#include "fakemlx5.h"

#define SLOTS MLX5_MAX_COMMANDS
#define DRIVER_MODE_POLLING 0 /* CMD_MODE_POLLING, which is private to the driver. */
#define INLINE_BYTES sizeof_field(struct mlx5_cmd_layout, in)

/* How many have been served. Write 0 to start counting. */
static unsigned int commands;
module_param(commands, uint, 0644);

/* Logs each command. */
static bool trace;
module_param(trace, bool, 0644);

/* Leaves commands in their slots until it is 0 again. The driver waits a minute for each. */
static bool hang;
module_param(hang, bool, 0644);

/* Sets hang, and is cleared, when the register with this id has been accessed. */
static unsigned int hang_after;
module_param(hang_after, uint, 0644);

enum direction {
	FROM_DRIVER,
	TO_DRIVER
};

/* A message starts in its slot, and goes on in a chain of blocks. */
static void copy_message(enum direction direction, void *flat, size_t size, void *part, __be64 next)
{
	size_t room = INLINE_BYTES;

	for (;;) {
		struct mlx5_cmd_prot_block *block;

		if (direction == TO_DRIVER)
			memcpy(part, flat, min(room, size));
		else
			memcpy(flat, part, min(room, size));
		if (size <= room)
			return;
		flat += room;
		size -= room;
		block = phys_to_virt(be64_to_cpu(next));
		part = block->data;
		room = sizeof(block->data);
		next = block->next;
	}
}

static void *new_buffer(size_t size)
{
	return kvzalloc(size + PAGE_SIZE, GFP_KERNEL | __GFP_NOFAIL);
}

static void serve(struct mlx5_cmd_layout *slot)
{
	struct command command = {
		.in_size = be32_to_cpu(slot->inlen),
		.out_size = be32_to_cpu(slot->outlen),
	};

	command.in = new_buffer(command.in_size);
	command.out = new_buffer(command.out_size);
	copy_message(FROM_DRIVER, command.in, command.in_size, slot->in, slot->in_ptr);
	/* All commands have these where Query QP has them. */
	command.opcode = MLX5_GET(query_qp_in, command.in, opcode);
	command.modifier = MLX5_GET(query_qp_in, command.in, op_mod);
	command.id = MLX5_GET(query_qp_in, command.in, qpn);
	commands++;
	if (command.opcode == MLX5_CMD_OP_ACCESS_REG && command.id == hang_after) {
		hang_after = 0;
		WRITE_ONCE(hang, true);
	}
	if (trace)
		pr_info("fakemlx5: op %#x mod %#x id %#x\n", command.opcode, command.modifier,
			command.id);
	MLX5_SET(query_qp_out, command.out, status, execute(&command));
	copy_message(TO_DRIVER, command.out, command.out_size, slot->out, slot->out_ptr);
	kvfree(command.in);
	kvfree(command.out);
}

/* The register that gets the queue's address starts with its shape, as two powers of 2. */
void queue_start(void)
{
	struct mlx5_init_seg *registers = pci.memory;

	registers->cmdq_addr_l_sz =
		cpu_to_be32(ilog2(SLOTS) << 4 | ilog2(sizeof(struct mlx5_cmd_layout)));
}

/*
 * The driver hands a slot over, marks its entry as pending, and then writes the doorbell. A kernel
 * with preemption can run the fake between those steps. The doorbell is plain memory here, where
 * one write overwrites another, so the mark is read in its place. A completion frees the entry, so
 * it also waits for the driver's work item to return, unless that polls for the reply.
 */
static bool is_submitted(const struct mlx5_cmd_layout *slots, int index)
{
	const struct mlx5_core_dev *driver = pci_get_drvdata(pci.pdev);
	struct mlx5_cmd_work_ent *entry;

	if (!(smp_load_acquire(&slots[index].status_own) & CMD_OWNER_HW))
		return false;
	entry = driver->cmd.ent_arr[index];
	return test_bit(MLX5_CMD_ENT_STATE_PENDING_COMP, &entry->state) &&
	       (entry->polling || driver->cmd.mode == DRIVER_MODE_POLLING ||
		!work_busy(&entry->work));
}

/* Returns whether there was a command. */
bool queue_poll(void)
{
	struct mlx5_init_seg *registers = pci.memory;
	u64 address = (u64)be32_to_cpu(registers->cmdq_addr_h) << 32 |
		      (be32_to_cpu(registers->cmdq_addr_l_sz) & PAGE_MASK);
	struct mlx5_cmd_layout *slots = phys_to_virt(address);
	bool served = false;

	for (int i = 0; address && !READ_ONCE(hang) && i < SLOTS; i++) {
		/* The driver polls for the command that creates the EQ for commands. */
		bool announce = event_is_wanted(MLX5_EVENT_TYPE_CMD);

		if (!is_submitted(slots, i))
			continue;
		serve(&slots[i]);
		smp_store_release(&slots[i].status_own, CMD_OWNER_SW);
		if (announce)
			raise_event(&(struct mlx5_eqe){
				.type = MLX5_EVENT_TYPE_CMD,
				.data.cmd.vector = cpu_to_be32(BIT(i)),
			});
		served = true;
	}
	return served;
}
