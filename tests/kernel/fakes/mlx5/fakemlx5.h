/* SPDX-License-Identifier: MIT */
#ifndef FAKEMLX5_H
#define FAKEMLX5_H

#include <linux/mlx5/driver.h>
#include <linux/mlx5/port.h>
#include <linux/mlx5/qp.h>
#include <linux/mlx5/vport.h>
#include <linux/module.h>
#include <linux/unaligned.h>

#include "fakepci.h"

#define GUID 0x0002c90300abcd00ULL

/* The BAR's first pages hold registers and the MSI-X table. Each of the others is a UAR. */
#define BAR_PAGES 1024
#define MSIX_PAGE 8
#define FIRST_UAR 16

/* The values of the parameter `state`, as InfiniBand numbers them. */
enum port_state {
	PORT_DOWN = 1,
	PORT_INIT,
	PORT_ARMED,
	PORT_ACTIVE
};

/* The reply starts as zeros. Both buffers have room for the fixed part of any command. */
struct command {
	void *in, *out;
	unsigned int in_size, out_size;
	u16 opcode, modifier;
	/* The object that a command names, if it names one. */
	u32 id;
};

/* The objects whose contexts are kept. */
enum kind {
	KIND_QP,
	KIND_CQ,
	KIND_MKEY,
	KIND_DCT,
	KINDS
};

/* Functions that return an int return 0 or one of the firmware's MLX5_CMD_STAT_ codes. */

/* device.c */
extern struct fakepci pci;
extern bool roce;
extern unsigned int state;

/* queue.c */
void queue_start(void);
bool queue_poll(void);

/* commands.c */
int execute(struct command *command);

/* capabilities.c */
void query_capabilities(struct command *command);

/* contexts.c */
void contexts_start(void);
u32 context_create(enum kind kind, const struct command *command);
void context_destroy(enum kind kind, u32 id);
int context_query(enum kind kind, u32 id, void *reply);
unsigned int context_reply_size(enum kind kind);
int modify_qp(const struct command *command, unsigned int new_state);

/* dump.c */
int resource_dump(void *reg);

/* rings.c */
void eq_create(u32 id, const struct command *command);
void cq_create(u32 id, const struct command *command);
void sq_create(u32 id, const struct command *command);
void eq_destroy(u32 id);
void cq_destroy(u32 id);
void sq_destroy(u32 id);
bool event_is_wanted(unsigned int type);
void raise_event(const struct mlx5_eqe *event);
void complete_sends(void);

/* infiniband.c */
void infiniband_command(struct command *command);
void infiniband_register(unsigned int id, void *reg);

/* ethernet.c */
void ethernet_start(void);
void ethernet_poll(void);
void ethernet_command(struct command *command);
void ethernet_register(unsigned int id, void *reg, bool write);
bool ethernet_obeys_pfc(unsigned int priority);
bool ethernet_obeys_pause(void);

/* counters.c */
void query_q_counter(void *reply);
void query_vport_counter(void *reply);
void query_port_counters(void *reg);

#endif
