/* SPDX-License-Identifier: MIT */
/* What the checks of jobs, their QPs and their hardware share. */
#ifndef VIEWS_DOCTOR_JOBS_H
#define VIEWS_DOCTOR_JOBS_H

#include "source/net/lossless.h"
#include "views/doctor/context.h"

/* The suspect for findings about @target. The user's shell has no PID. */
struct suspect doctor_get_process_suspect(const struct doctor *doctor,
					  const struct checked_process *target);

/* Returns nullptr unless PFC is known to be on. */
const struct lossless *doctor_read_lossless(struct doctor *doctor, const struct device *device,
					    uint32_t port);

/* Whether Query QP data is at hand: doctor was given --query, or the capture was made with it. */
bool doctor_has_query(struct doctor *doctor);

check_process_fn check_nccl_hca, check_nccl_gid_index, check_ucx_devices, check_ucx_gid_index,
	check_stopped;
check_host_fn check_qp_disconnected, check_qp_mtu;

#endif
