// SPDX-License-Identifier: MIT
/*
 * What surrounds a fake adapter in a GPU server: a root port, a PCIe switch below it, and below the
 * switch the adapter and a function with a GPU's class. Every link is Gen4 x16.
 */
#include <linux/unaligned.h>

#include "fakepci.h"

#define PLX_SWITCH 0x8796
#define NVIDIA_H100 0x2330

/* A window whose base lies above its limit is closed. */
#define CLOSED_WINDOW 0xfff0

static void add_bridge(struct fakepci_function *bridge, unsigned int type, u8 bus, u8 slot,
		       u8 secondary, u8 subordinate, unsigned int lanes)
{
	u8 *config = bridge->config;

	bridge->bus = bus;
	bridge->devfn = PCI_DEVFN(slot, 0);
	fakepci_describe(config, PCI_VENDOR_ID_PLX, PLX_SWITCH, PCI_CLASS_BRIDGE_PCI);
	fakepci_describe_link(config, type, lanes);
	config[PCI_HEADER_TYPE] = PCI_HEADER_TYPE_BRIDGE;
	config[PCI_PRIMARY_BUS] = bus;
	config[PCI_SECONDARY_BUS] = secondary;
	config[PCI_SUBORDINATE_BUS] = subordinate;
	put_unaligned_le16(CLOSED_WINDOW, config + PCI_MEMORY_BASE);
	if (type != PCI_EXP_TYPE_DOWNSTREAM)
		return;
	put_unaligned_le32(PCI_EXT_CAP_ID_ACS | EXTENDED_VERSION_1, config + EXTENDED);
	put_unaligned_le16(PCI_ACS_SV | PCI_ACS_RR | PCI_ACS_CR, config + EXTENDED + PCI_ACS_CAP);
}

u8 fakepci_add_switch(struct fakepci *fake)
{
	struct fakepci_function *next = fake->functions + 1;
	u8 root = fake->bus - 3, upstream = root + 1, inner = root + 2, gpu = fake->bus + 1;

	add_bridge(next++, PCI_EXP_TYPE_ROOT_PORT, root, 0, upstream, gpu, fake->switch_lanes);
	add_bridge(next++, PCI_EXP_TYPE_UPSTREAM, upstream, 0, inner, gpu, fake->switch_lanes);
	add_bridge(next++, PCI_EXP_TYPE_DOWNSTREAM, inner, 0, fake->bus, fake->bus, fake->lanes);
	add_bridge(next++, PCI_EXP_TYPE_DOWNSTREAM, inner, 1, gpu, gpu, MAX_LANES);
	next->bus = gpu;
	fakepci_describe(next->config, PCI_VENDOR_ID_NVIDIA, NVIDIA_H100, PCI_CLASS_DISPLAY_3D);
	fakepci_describe_link(next->config, PCI_EXP_TYPE_ENDPOINT, MAX_LANES);
	return root;
}
