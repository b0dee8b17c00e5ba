/* SPDX-License-Identifier: MIT */
/* What differs between the kernel's RDMA drivers. Each has one table, in a file of its own. */
#ifndef DRIVERS_DRIVER_H
#define DRIVERS_DRIVER_H

#include "base/buf.h"
#include "drivers/query_qp.h"

/* The mechanisms with which a driver can register a GPU's memory. */
enum gpu_memory {
	GPU_MEMORY_UNKNOWN, /* The driver may have its own mechanism, as efa does. */
	GPU_MEMORY_PEER_MODULE,
	GPU_MEMORY_PEER_MODULE_OR_DMABUF,
};

/* For .mtu_headers. */
#define MTU_NO_HEADERS (-1)
#define MTU_FROM_DEVICE (-2) /* The active MTU does not follow from the interface's. */

#define ROCE_HEADERS 96

struct driver {
	const char *name;   /* As the field "driver" shows it. */
	uint32_t uverbs_id; /* The number by which uverbs knows it. */

	/* These identify a device that has no verbs node, or whose node does not give the id. */
	const char *bus_drivers[3]; /* The drivers of its PCI function, if named unlike itself. */
	uint16_t pci_vendor, pci_devices[8];
	const char *software_protocol; /* Set if 'link add' makes its devices, which have no bus. */

	const char *link_add_hint; /* Ends the sentence for a 'link add' that got EINVAL. */
	bool ports_are_vports;	   /* In switchdev mode, each vport is a port, used or not. */
	bool guesses_speed;	   /* Reports an unknown Ethernet speed as 2.5 Gb/s. */
	enum gpu_memory gpu_memory;
	const struct adapter_model *models; /* Optional. */
	unsigned int default_speed; /* Of an adapter that .models lacks, in Gb/s. Optional. */
	/* The vendor and device ids of a separate PCI function through which adapters reach GPUs.
	 */
	uint16_t dma_function[2];
	const char
		*libfabric_provider; /* Set if jobs use it through libfabric, and not as verbs. */
	int mtu_headers; /* Bytes subtracted from the netdev MTU; 0 selects the default. */

	struct query_qp query_qp; /* If it is left out, only a QP's state is trusted. */
	bool lacks_query_qp;	  /* The kernel can count the QPs, but not list them. */
	int rss_query_errno;	  /* The errno with which Query QP refuses an RSS QP. */

	const struct decoder *raw; /* The layouts of its raw dumps. */
	const char *raw_limit; /* For messages: the size above which a dump is empty or fails. */
	/* For a driver with raw dumps but no .raw: the first Linux version that has the dumps. */
	const char *raw_min_kernel;
	const struct opaque_context *raw_opaque; /* For such a driver: the sizes of its dumps. */

	const struct counter_kind *counters; /* Optional. What its hw_counters mean. */
	/* Optional. The files in counters/ that deviate from the InfiniBand specification. */
	const struct counter_kind *standard_counters;

	const struct counter_kind *netdev_counters; /* Optional. Those of 'ethtool -S' to show. */
	uint16_t
		vf_pci_devices[8]; /* The ids of VFs that list such counters as if they had them. */
	bool fresh_netdev_counters;    /* The driver does not cache .netdev_counters. */
	bool pause_frames_include_pfc; /* In the counters of 'ethtool -I -a'. */
	/* A DSCP that DCB does not list gets the priority DSCP / 8, or 0 if it was once listed. */
	bool has_default_dscps;
	/* The vendor driver's file in the directory tc/PORT that overrides traffic classes. */
	const char *class_override;
};

/* Never NULL: a driver without a table, or a NULL @name, gets conservative defaults. */
const struct driver *driver_find(const char *name);

/* What an interface's MTU must hold besides the active MTU. Negative if the two are unrelated. */
static inline int driver_get_mtu_headers(const struct driver *driver, bool iwarp)
{
	if (!driver->mtu_headers)
		return iwarp ? 0 : ROCE_HEADERS;
	return driver->mtu_headers == MTU_NO_HEADERS ? 0 : driver->mtu_headers;
}

/* Every table, from 0, then NULL. */
const struct driver *driver_at(size_t index);

/* Appends the names of the drivers that 'link add' accepts, joined by "and". */
void driver_add_software_names(struct buf *out);

#endif
