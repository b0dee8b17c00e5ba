/* SPDX-License-Identifier: MIT */
#ifndef TESTHCA_H
#define TESTHCA_H

#include <linux/module.h>
#include <linux/version.h>
#include <rdma/ib_verbs.h>

#define KERNEL_AT_LEAST(major, minor) (LINUX_VERSION_CODE >= KERNEL_VERSION(major, minor, 0))

#if KERNEL_AT_LEAST(5, 13)
typedef u32 port_number;
#else
typedef u8 port_number;
#endif

#if !KERNEL_AT_LEAST(5, 14)
#define alloc_hw_port_stats alloc_hw_stats
#endif

int graft_start(void);
void graft_stop(void);
int adapter_start(void);
void adapter_stop(void);
int stall_start(void);
void stall_stop(void);

extern const struct ib_device_ops counter_ops;

#endif
