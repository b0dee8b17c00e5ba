// SPDX-License-Identifier: MIT
/*
 * Just enough firmware for the unmodified mlx5_core and mlx5_ib, which must be loaded after it: one
 * ConnectX-6 with one port. It keeps the contexts that the driver writes, and gives them back. No
 * packet moves.
 */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "fakemlx5.h"

#define CONNECTX_6 0x101b
#define CLASS_INFINIBAND 0x0207

#define FIRMWARE_MAJOR 20
#define FIRMWARE_MINOR 39
#define FIRMWARE_PATCH 1002
#define COMMAND_INTERFACE 5

/* Polling slows down after that many rounds without a command. */
#define BUSY_ROUNDS 200
#define BUSY_PAUSE_US 200
#define IDLE_PAUSE_US 10000

struct fakepci pci = {
	.domain = 1,
	.bus = 0x3b,
	.vendor = PCI_VENDOR_ID_MELLANOX,
	.device = CONNECTX_6,
	.vectors = 16,
	.msix_offset = MSIX_PAGE * PAGE_SIZE,
	.lanes = 16,
	.size = BAR_PAGES * PAGE_SIZE,
};
module_param_named(lanes, pci.lanes, uint, 0444);
module_param_named(switch_lanes, pci.switch_lanes, uint, 0444);

/* The port is Ethernet rather than InfiniBand. */
bool roce;
module_param(roce, bool, 0444);

unsigned int state = PORT_ACTIVE;
module_param(state, uint, 0644);

static int run_firmware(void *unused)
{
	struct mlx5_init_seg *registers = pci.memory;
	unsigned int idle = 0, pause;

	while (!kthread_should_stop()) {
		/* The driver takes a counter that stands still for dead firmware. */
		be32_add_cpu(&registers->health_counter, 1);
		idle = queue_poll() ? 0 : idle + 1;
		if (roce)
			ethernet_poll();
		pause = idle < BUSY_ROUNDS ? BUSY_PAUSE_US : IDLE_PAUSE_US;
		usleep_range(pause, pause + pause / 2);
	}
	return 0;
}

static int __init fakemlx5_init(void)
{
	struct mlx5_init_seg *registers;
	int err;

	pci.class = roce ? PCI_CLASS_NETWORK_ETHERNET : CLASS_INFINIBAND;
	err = fakepci_create(&pci);
	if (err)
		return err;
	registers = pci.memory;
	registers->fw_rev = cpu_to_be32(FIRMWARE_MINOR << 16 | FIRMWARE_MAJOR);
	registers->cmdif_rev_fw_sub = cpu_to_be32(COMMAND_INTERFACE << 16 | FIRMWARE_PATCH);
	queue_start();
	contexts_start();
	ethernet_start();
	fakepci_set_bar(&pci, 0, 0, 0);
	fakepci_plug(&pci);
	return PTR_ERR_OR_ZERO(kthread_run(run_firmware, NULL, "fakemlx5"));
}

module_init(fakemlx5_init);
MODULE_DESCRIPTION("Fake firmware for the real mlx5 driver");
MODULE_LICENSE("Dual MIT/GPL");
