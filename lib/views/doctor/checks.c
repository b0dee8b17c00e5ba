// SPDX-License-Identifier: MIT
/* The checks, from the most basic on. rdmatool-doctor(8) describes each. */
#include "views/doctor/jobs.h"
#include "views/doctor/ports.h"

#define IS_ACTIVE "state", "ACTIVE"
#define NO_GPU "does not apply: no GPU is known beside an adapter on PCI"

/* clang-format off */
const struct doctor_check checks[] = {
	{ "kernel", .check_host = check_kernel, .without_devices = true },
	{ "devices", .check_host = check_devices, .without_devices = true,
	  .skipped = "the kernel has no RDMA" },
	{ "port-state", .check_host = check_port_states,
	  .skipped = "there is no port that is meant for use and could be read" },
	{ "expect", .check_host = check_expectations, .without_devices = true,
	  .skipped = "does not apply without --expect" },
	{ "like-adapters", .check_host = check_like_adapters,
	  .skipped = "does not apply: no two active ports are of like adapters" },
	{ "bond", .check_host = check_bonds,
	  .skipped = "does not apply: no active port has a bond whose members are known" },
	{ "node-guid", .check_host = check_node_guids,
	  .skipped = "does not apply: no active port uses rdma_cm" },
	{ "shared-subnet", .check_host = check_shared_subnets,
	  .all_clear = "no two active ports are seen to share an IPv4 subnet" },
	{ "subnet-manager", &port_object, FILTERS("state", "^DOWN"), check_subnet_manager,
	  .skipped = "does not apply: no InfiniBand port is up" },
	{ "gsi-qp", &port_object, FILTERS(IS_ACTIVE), check_gsi,
	  .skipped = "does not apply: no active port has a GSI QP" },
	{ "gid", &port_object, FILTERS(IS_ACTIVE), check_gids,
	  .skipped = "does not apply: no InfiniBand or RoCE port is active" },
	{ "gid-table", &port_object, .check_row = check_gid_table,
	  .skipped = "does not apply: there is no RoCE port" },
	{ "nccl-hca", .check_process = check_nccl_hca },
	{ "nccl-gid-index", .check_process = check_nccl_gid_index },
	{ "ucx-net-devices", .check_process = check_ucx_devices },
	{ "ucx-gid-index", .check_process = check_ucx_gid_index },
	{ "pkey", &port_object, FILTERS(IS_ACTIVE), check_pkey,
	  .skipped = "does not apply: no active port has P_Keys" },
	{ "verbs", &limits_object, .check_row = check_verbs,
	  .skipped = "no device could be read" },
	{ "rdma-cm", .check_host = check_rdma_cm, .skipped = "does not apply: no device uses rdma_cm" },
	{ "memlock", .check_process = check_memlock },
	{ "cgroup", .check_process = check_cgroup, .all_clear = "no rdma cgroup is near a limit" },
	{ "device-limits", &limits_object, .check_row = check_device_limits,
	  .skipped = "the limits come from verbs, which no device can use" },
	{ "stopped", .check_process = check_stopped, .all_clear = "no owner is stopped or frozen" },
	{ "qp-disconnected", .check_host = check_qp_disconnected,
	  .all_clear = "no QP in RTS has lost its connection" },
	{ "qp-errors", .check_host = check_qp_errors, .all_clear = "no QP is in error" },
	{ "qp-mtu", .check_host = check_qp_mtu, .all_clear = "each QP's path MTU fits its interface" },
	{ "pcie", &port_object, .check_row = check_pcie,
	  .skipped = "does not apply: no device is known to be on PCI" },
	{ "gpu-memory", &dev_object, .check_row = check_gpu_memory, .skipped = NO_GPU },
	{ "acs", &dev_object, .check_row = check_acs, .skipped = NO_GPU },
	{ "iommu", &dev_object, .check_row = check_iommu, .skipped = NO_GPU },
	{ "removal", .check_host = check_removal, .without_devices = true,
	  .all_clear = "no process holds up a device's removal" },
	/* These come last, so that the other checks fill the time between two readings. */
	{ "saturated-counters", .check_host = check_saturation, .start = start_counter_checks,
	  .all_clear = "no counter that can be seen here is stuck at its maximum" },
	{ "error-counters", .check_host = check_error_counters, .start = start_counter_checks,
	  .skipped = "does not apply: no error counter that still counts can be seen here" },
	/* This one is last, because it reports what did not answer the others. */
	{ "stuck", .check_host = check_stuck,
	  .all_clear = "every device and process that was asked has answered" },
	{ 0 },
};
/* clang-format on */
