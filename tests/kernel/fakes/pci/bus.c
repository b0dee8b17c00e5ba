// SPDX-License-Identifier: MIT
/*
 * A PCI domain with one device, whose configuration space and BARs are ordinary memory. A write to
 * memory notifies nobody, so a fake polls its registers. That is safe only with one CPU.
 */
#include <linux/bitfield.h>
#include <linux/irq.h>
#include <linux/module.h>
#include <linux/unaligned.h>

#include "fakepci.h"

/* Where the capabilities lie in the configuration space. */
#define MSIX 0x40
#define EXPRESS 0x60

#define MSIX_PENDING_OFFSET 2048
#define EXPRESS_VERSION 2
#define SPEEDS                                                                               \
	(PCI_EXP_LNKCAP2_SLS_2_5GB | PCI_EXP_LNKCAP2_SLS_5_0GB | PCI_EXP_LNKCAP2_SLS_8_0GB | \
	 PCI_EXP_LNKCAP2_SLS_16_0GB)

static u8 *config_of(struct pci_bus *bus, unsigned int devfn)
{
	struct fakepci *fake = container_of(bus->sysdata, struct fakepci, sysdata);

	for (size_t i = 0; i < ARRAY_SIZE(fake->functions); i++)
		if (fake->functions[i].bus == bus->number && fake->functions[i].devfn == devfn)
			return fake->functions[i].config;
	return NULL;
}

static int read_config(struct pci_bus *bus, unsigned int devfn, int at, int size, u32 *value)
{
	const u8 *config = config_of(bus, devfn);

	*value = config ? 0 : PCI_ERROR_RESPONSE;
	if (config && at < sizeof_field(struct fakepci_function, config))
		memcpy(value, config + at, size);
	return 0;
}

static int write_config(struct pci_bus *bus, unsigned int devfn, int at, int size, u32 value)
{
	u8 *config = config_of(bus, devfn);

	if (config &&
	    (at == PCI_COMMAND || at == MSIX + PCI_MSIX_FLAGS || at == EXTENDED + PCI_ACS_CTRL))
		put_unaligned_le16(value, config + at);
	return 0;
}

static struct pci_ops config_ops = { .read = read_config, .write = write_config };

void fakepci_describe(u8 *config, u16 vendor, u16 device, u16 class)
{
	put_unaligned_le16(vendor, config + PCI_VENDOR_ID);
	put_unaligned_le16(device, config + PCI_DEVICE_ID);
	put_unaligned_le16(class, config + PCI_CLASS_DEVICE);
	config[PCI_STATUS] = PCI_STATUS_CAP_LIST;
}

void fakepci_describe_link(u8 *config, unsigned int type, unsigned int lanes)
{
	u8 *express = config + EXPRESS;

	config[PCI_CAPABILITY_LIST] = EXPRESS;
	express[PCI_CAP_LIST_ID] = PCI_CAP_ID_EXP;
	put_unaligned_le16(FIELD_PREP(PCI_EXP_FLAGS_TYPE, type) | EXPRESS_VERSION,
			   express + PCI_EXP_FLAGS);
	put_unaligned_le32(FIELD_PREP(PCI_EXP_LNKCAP_MLW, MAX_LANES) | PCI_EXP_LNKCAP_SLS_16_0GB,
			   express + PCI_EXP_LNKCAP);
	put_unaligned_le16(FIELD_PREP(PCI_EXP_LNKSTA_NLW, lanes) | PCI_EXP_LNKSTA_CLS_16_0GB,
			   express + PCI_EXP_LNKSTA);
	put_unaligned_le32(SPEEDS, express + PCI_EXP_LNKCAP2);
}

static void describe(struct fakepci *fake)
{
	u8 *config = fake->functions->config, *msix = config + MSIX;

	fake->functions->bus = fake->bus;
	fakepci_describe(config, fake->vendor, fake->device, fake->class);
	if (fake->lanes) {
		fakepci_describe_link(config, PCI_EXP_TYPE_ENDPOINT, fake->lanes);
		put_unaligned_le32(PCI_EXT_CAP_ID_ERR | EXTENDED_VERSION_1, config + EXTENDED);
	}
	msix[PCI_CAP_LIST_NEXT] = config[PCI_CAPABILITY_LIST];
	config[PCI_CAPABILITY_LIST] = MSIX;
	msix[PCI_CAP_LIST_ID] = PCI_CAP_ID_MSIX;
	put_unaligned_le16(fake->vectors - 1, msix + PCI_MSIX_FLAGS);
	put_unaligned_le32(fake->msix_offset, msix + PCI_MSIX_TABLE);
	put_unaligned_le32(fake->msix_offset + MSIX_PENDING_OFFSET, msix + PCI_MSIX_PBA);
}

int fakepci_create(struct fakepci *fake)
{
	struct page *pages = alloc_pages(GFP_KERNEL | __GFP_ZERO, get_order(fake->size));

	if (!pages)
		return -ENOMEM;
	/* ioremap() refuses memory that is not reserved. */
	for (size_t i = 0; i < fake->size / PAGE_SIZE; i++)
		SetPageReserved(pages + i);
	fake->memory = page_address(pages);
	fake->sysdata = (struct pci_sysdata){ .domain = fake->domain, .node = NUMA_NO_NODE };
	describe(fake);
	fake->root = pci_scan_bus(fake->switch_lanes ? fakepci_add_switch(fake) : fake->bus,
				  &config_ops, &fake->sysdata);
	fake->pdev = pci_get_domain_bus_and_slot(fake->domain, fake->bus, 0);
	return fake->pdev ? 0 : -ENODEV;
}
EXPORT_SYMBOL_GPL(fakepci_create);

/* A BAR of size 0 can be mapped, and a driver's request to own it always succeeds. */
void fakepci_set_bar(struct fakepci *fake, int bar, size_t offset, size_t size)
{
	phys_addr_t start = virt_to_phys(fake->memory) + offset;

	fake->pdev->resource[bar] = (struct resource){
		.start = start,
		.end = size ? start + size - 1 : 0,
		.flags = IORESOURCE_MEM,
		.parent = &iomem_resource,
	};
}
EXPORT_SYMBOL_GPL(fakepci_set_bar);

/* The BARs lie in System RAM, which is taken. A driver that is already loaded may own them. */
void fakepci_plug(struct fakepci *fake)
{
	struct resource *ram = iomem_resource.child;

	while (ram->end < virt_to_phys(fake->memory))
		ram = ram->sibling;
	ram->flags &= ~IORESOURCE_BUSY;
	pci_bus_add_devices(fake->root);
	ram->flags |= IORESOURCE_BUSY;
}
EXPORT_SYMBOL_GPL(fakepci_plug);

void fakepci_interrupt(struct fakepci *fake, unsigned int vector)
{
	struct irq_data *irq = irq_get_irq_data(pci_irq_vector(fake->pdev, vector));

	irq->chip->irq_retrigger(irq);
}
EXPORT_SYMBOL_GPL(fakepci_interrupt);

MODULE_DESCRIPTION("PCI devices in memory, for tests");
MODULE_LICENSE("Dual MIT/GPL");
