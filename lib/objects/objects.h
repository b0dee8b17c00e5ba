/* SPDX-License-Identifier: MIT */
/* Every object that is read straight from a source. */
#ifndef OBJECTS_OBJECTS_H
#define OBJECTS_OBJECTS_H

#include "listing/object.h"

/* In device/. */
extern const struct object dev_object, link_object, port_object, gid_object, pkey_object,
	limits_object, system_object, monitor_object;

/* With this parameter, limits that libibverbs cannot give are noted as missing, not just absent. */
#define LIMITS_REQUIRED "required"

extern const struct name netns_modes[];

/* The bits of a P_Key that name its partition. The top bit is the membership. */
#define PKEY_PARTITION 0x7fff

/* In resource/. */
extern const struct object summary_object, qp_object, cm_id_object, cq_object, mr_object, pd_object,
	ctx_object, srq_object, frmr_pools_object;

/* In counters/. The rate of a counter compares with the previous run of the same query. */
extern const struct object counters_object, netdev_counters_object, all_counters_object, qos_object,
	stat_object, stat_qp_object, stat_mr_object, stat_mode_object, stat_supported_object,
	stat_qp_mode_object;

/* What QPs can be grouped by, as bit positions in STAT_AUTO_MODE_MASK. */
extern const struct name auto_criteria[];

/* In raw/. The parameters of decode_object are "kind", such as "QP", and "file", or "-". */
extern const struct object qp_raw_object, cq_raw_object, mr_raw_object, srq_raw_object,
	decode_object;

#endif
