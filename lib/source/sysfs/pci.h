/* SPDX-License-Identifier: MIT */
/* The PCI functions between a device and the root, and their links. No firmware command is sent. */
#ifndef SOURCE_SYSFS_PCI_H
#define SOURCE_SYSFS_PCI_H

#include "source/nldev/devices.h"

#define SYSFS_PCI "/sys/bus/pci/devices"
#define PCI_ADDRESS_SIZE sizeof("ffffffff:ff:1f.7")
#define PCI_DEPTH_MAX 16

/* The addresses of a function and of the bridges above it. The function itself comes first. */
struct pci_path {
	char hops[PCI_DEPTH_MAX][PCI_ADDRESS_SIZE];
	size_t count;
};

/* False if the device is not on PCI. A virtual function has its physical function's path. */
bool device_read_pci_path(struct host *host, const struct device *device, struct pci_path *path);
bool pci_read_path(struct host *host, const char *address, struct pci_path *path);

/* How many hops of @path lie below the nearest switch that is above @other too, or else 0. */
size_t pci_count_hops_below_switch(const struct pci_path *path, const struct pci_path *other);

/* One of a function's files, such as "vendor". A capture that lacks it gives no warning. */
bool pci_read(struct host *host, const char *address, const char *file, struct buf *text);
bool pci_read_number(struct host *host, const char *address, const char *file, uint64_t *number);

/* The last part of the target of one of its symbolic links, such as "driver". */
bool pci_read_link(struct host *host, const char *address, const char *link, struct buf *name);

struct pcie_rate {
	double speed; /* In GT/s. */
	uint64_t width;
};

/* How its link has trained, or what the function can do. False if it does not say. */
bool pcie_read_current_rate(struct host *host, const char *address, struct pcie_rate *rate);
bool pcie_read_max_rate(struct host *host, const char *address, struct pcie_rate *rate);

/* In Gb/s, after the line code. */
double pcie_get_bandwidth(const struct pcie_rate *rate);

static inline bool pcie_rate_is_below(const struct pcie_rate *rate, const struct pcie_rate *other)
{
	return rate->speed < other->speed || rate->width < other->width;
}

struct pcie_link {
	const char *lower, *upper; /* Its ends. @upper is NULL if that one cannot be seen. */
	struct pcie_rate current;
	struct pcie_rate possible; /* The best that both ends can do, or the lower one alone. */
};

/* A path has this many links, since each switch on it is two hops. Link 0 is the function's own. */
static inline size_t pcie_count_links(const struct pci_path *path)
{
	return path->count > 1 ? path->count / 2 : path->count;
}

/* False if that link does not report its state. The link borrows from @path. */
bool pcie_link_at(struct host *host, const struct pci_path *path, size_t index,
		  struct pcie_link *link);

static inline bool pcie_link_is_downgraded(const struct pcie_link *link)
{
	return link->upper && pcie_rate_is_below(&link->current, &link->possible);
}

/* The total in one of the files of Advanced Error Reporting, such as "aer_dev_fatal". */
bool pcie_read_error_count(struct host *host, const char *address, const char *file,
			   uint64_t *count);

/*
 * Bits of a bridge's ACS control register. The first three send requests or completions up to the
 * root, or control egress.
 */
#define ACS_REDIRECTS 0x2c
#define ACS_DIRECT_TRANSLATED 0x40

/* 0 for a bridge without ACS. -EACCES without CAP_SYS_ADMIN. */
[[nodiscard]] int pci_read_acs_control(struct host *host, const char *address, uint64_t *control);

/* Whether the CPU says that it runs under a hypervisor, whose PCI bridges may be emulated. */
bool host_is_virtual_machine(struct host *host);

#endif
