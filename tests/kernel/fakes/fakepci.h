/* SPDX-License-Identifier: MIT */
#ifndef FAKEPCI_H
#define FAKEPCI_H

#include <linux/pci.h>

#define MAX_LANES 16

/* Where a function's one extended capability lies. */
#define EXTENDED PCI_CFG_SPACE_SIZE
#define EXTENDED_VERSION_1 (1 << 16)

struct fakepci_function {
	u8 bus, devfn;
	u8 config[2 * PCI_CFG_SPACE_SIZE];
};

struct fakepci {
	/* Set by the caller. */
	u16 domain, bus;
	u16 vendor, device, class;
	/* BAR 0 holds the MSI-X table at that offset. */
	unsigned int vectors, msix_offset;
	/* A Gen4 x16 link has trained at that width. With 0 the device is not PCI Express. */
	unsigned int lanes;
	/* Unless 0, the device is below a switch whose link to the root has trained at that width.
	 */
	unsigned int switch_lanes;
	/* The size of the memory for all BARs. */
	size_t size;

	/* Set by fakepci_create(). */
	void *memory;
	struct pci_bus *root;
	struct pci_dev *pdev;
	struct pci_sysdata sysdata;
	struct fakepci_function functions[6]; /* The device itself comes first. */
};

/* No driver sees the device until fakepci_plug(). It can never be removed. */
int fakepci_create(struct fakepci *fake);
void fakepci_set_bar(struct fakepci *fake, int bar, size_t offset, size_t size);
void fakepci_plug(struct fakepci *fake);
void fakepci_interrupt(struct fakepci *fake, unsigned int vector);

/* For the files of this module. */
void fakepci_describe(u8 *config, u16 vendor, u16 device, u16 class);
void fakepci_describe_link(u8 *config, unsigned int type, unsigned int lanes);
u8 fakepci_add_switch(struct fakepci *fake); /* Returns the number of the root bus. */

#endif
