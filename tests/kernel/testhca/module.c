// SPDX-License-Identifier: MIT
/*
 * Test-only driver: makes the kernel's real RDMA core send what otherwise takes hardware.
 * The framing, permissions and errors are the kernel's; the values are made up.
 */
#include "testhca.h"

static bool graft = true, adapter = true;
module_param(graft, bool, 0444);
module_param(adapter, bool, 0444);

static int __init start_devices(void)
{
	int err = adapter ? adapter_start() : 0;

	if (err)
		return err;
	err = graft ? graft_start() : 0;
	if (err && adapter)
		adapter_stop();
	return err;
}

static int __init testhca_init(void)
{
	int err = stall_start();

	if (err)
		return err;
	err = start_devices();
	if (err)
		stall_stop();
	return err;
}

static void __exit testhca_exit(void)
{
	stall_stop();
	if (graft)
		graft_stop();
	if (adapter)
		adapter_stop();
}

module_init(testhca_init);
module_exit(testhca_exit);
MODULE_DESCRIPTION("Hardware-only RDMA features for tests");
MODULE_LICENSE("Dual MIT/GPL");
