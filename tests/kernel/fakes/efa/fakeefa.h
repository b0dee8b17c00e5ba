/* SPDX-License-Identifier: MIT */
#ifndef FAKEEFA_H
#define FAKEEFA_H

#include <linux/bitfield.h>
#include <linux/module.h>
#include <linux/version.h>

/* The driver's own headers, which depend on each other in this order. */
#include "efa_common_defs.h"

#include "efa_admin_defs.h"

#include "efa_admin_cmds_defs.h"
#include "efa_regs_defs.h"

/* The fake is built for Linux 6.12 and for 7.3 or later, whose headers differ in these. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(7, 3, 0)
#define COMMAND_BODY(entry) ((entry)->request_payload)
#else
#define COMMAND_BODY(entry) (entry)
#define EFA_ADMIN_QUEUE_ATTR_1 EFA_ADMIN_QUEUE_ATTR
#define efa_admin_feature_queue_attr_desc_1 efa_admin_feature_queue_attr_desc
#define queue_attr_1 queue_attr
#define sub_cq_depth cq_depth
#define sub_cq_actual_depth cq_actual_depth
#endif

#define ADDRESS_BITS 48
#define DOORBELL_BAR 2

/* The reply starts as zeros. */
void execute(const struct efa_admin_aq_entry *command, struct efa_admin_acq_entry *reply);

#endif
