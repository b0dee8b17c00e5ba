// SPDX-License-Identifier: MIT
/*
 * Just enough of an AWS EFA for the unmodified efa driver, which must be loaded first. No packet
 * moves. This file has the registers and the admin queue.
 */
#include <linux/hrtimer.h>

#include "fakeefa.h"
#include "fakepci.h"

#define EFA_DEVICE_ID 0xefa1
#define REGISTER_BAR 0
#define ADMIN_VECTOR 0
#define RESET_TIMEOUT_DECISECONDS 10

/* Polling slows down after that many ticks without a command. */
#define BUSY_TICKS 50
#define BUSY_PERIOD (1 * NSEC_PER_MSEC)
#define IDLE_PERIOD (10 * NSEC_PER_MSEC)

#define REGISTER(name) (*register_at(EFA_REGS_##name##_OFF))
#define ADDRESS_IN(name) phys_to_virt((u64)REGISTER(name##_HI) << 32 | REGISTER(name##_LO))

static struct fakepci pci = {
	.domain = 2,
	.bus = 0x10,
	.vendor = PCI_VENDOR_ID_AMAZON,
	.device = EFA_DEVICE_ID,
	.class = PCI_CLASS_NETWORK_ETHERNET,
	.vectors = 4,
	.msix_offset = PAGE_SIZE,
	.size = SZ_1M,
};

static volatile u32 *register_at(unsigned int offset)
{
	return pci.memory + offset;
}

/* A reset is in progress for just as long as the driver asks for one. */
static void update_status(void)
{
	bool resetting = REGISTER(DEV_CTL) & EFA_REGS_DEV_CTL_DEV_RESET_MASK;

	REGISTER(DEV_STS) = EFA_REGS_DEV_STS_READY_MASK |
			    FIELD_PREP(EFA_REGS_DEV_STS_RESET_IN_PROGRESS_MASK, resetting);
}

/* The driver reads a register by asking the device to write its value to memory. */
static void answer_register_read(void)
{
	static u32 answered;
	u32 request = REGISTER(MMIO_REG_READ);
	struct efa_admin_mmio_req_read_less_resp *reply = ADDRESS_IN(MMIO_RESP);

	if (request == answered)
		return;
	reply->req_id = FIELD_GET(EFA_REGS_MMIO_REG_READ_REQ_ID_MASK, request);
	reply->reg_off = FIELD_GET(EFA_REGS_MMIO_REG_READ_REG_OFF_MASK, request);
	reply->reg_val = *register_at(reply->reg_off);
	answered = request;
}

/* Returns whether there was a command. */
static bool serve_next_command(void)
{
	static u16 served;
	u32 depth = FIELD_GET(EFA_REGS_AQ_CAPS_AQ_DEPTH_MASK, REGISTER(AQ_CAPS));
	struct efa_admin_aq_entry *command = ADDRESS_IN(AQ_BASE);
	struct efa_admin_acq_entry *reply = ADDRESS_IN(ACQ_BASE);

	if (!depth || served == (u16)REGISTER(AQ_PROD_DB))
		return false;
	command += served % depth;
	reply += served % depth;
	memset(reply, 0, sizeof(*reply));
	execute(command, reply);
	/* The phase bit starts as 1, and flips on each lap of the queue. */
	reply->acq_common_descriptor = (struct efa_admin_acq_common_desc){
		.command = command->aq_common_descriptor.command_id,
		.flags = served & depth ? 0 : EFA_ADMIN_ACQ_COMMON_DESC_PHASE_MASK,
	};
	served++;
	fakepci_interrupt(&pci, ADMIN_VECTOR);
	return true;
}

/* A thread would never run, because the driver waits for a register with a spinlock held. */
static enum hrtimer_restart tick(struct hrtimer *timer)
{
	static unsigned int idle;

	update_status();
	answer_register_read();
	idle++;
	while (serve_next_command())
		idle = 0;
	hrtimer_forward_now(timer, idle < BUSY_TICKS ? BUSY_PERIOD : IDLE_PERIOD);
	return HRTIMER_RESTART;
}

static int __init fakeefa_init(void)
{
	static struct hrtimer timer;
	int err = fakepci_create(&pci);

	if (err)
		return err;
	REGISTER(VERSION) = 1;
	REGISTER(CONTROLLER_VERSION) = 1;
	REGISTER(CAPS) = FIELD_PREP(EFA_REGS_CAPS_DMA_ADDR_WIDTH_MASK, ADDRESS_BITS) |
			 FIELD_PREP(EFA_REGS_CAPS_RESET_TIMEOUT_MASK, RESET_TIMEOUT_DECISECONDS);
	fakepci_set_bar(&pci, REGISTER_BAR, 0, PAGE_SIZE);
	fakepci_set_bar(&pci, DOORBELL_BAR, SZ_512K, SZ_512K);
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
#else
	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	timer.function = tick;
#endif
	hrtimer_start(&timer, BUSY_PERIOD, HRTIMER_MODE_REL);
	fakepci_plug(&pci);
	return 0;
}

module_init(fakeefa_init);
MODULE_DESCRIPTION("Fake device for the real efa driver");
MODULE_LICENSE("Dual MIT/GPL");
