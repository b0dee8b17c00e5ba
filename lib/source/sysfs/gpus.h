/* SPDX-License-Identifier: MIT */
/* The host's GPUs, and the distance of each from an adapter. */
#ifndef SOURCE_SYSFS_GPUS_H
#define SOURCE_SYSFS_GPUS_H

#include "model/value.h"
#include "source/sysfs/pci.h"

#define PCI_VENDOR_NVIDIA 0x10de
#define PCI_VENDOR_AMD 0x1002

/* In ascending order, with NCCL's names. */
enum gpu_distance {
	DISTANCE_PIX, /* Through one PCIe switch. */
	DISTANCE_PXB, /* Through several. */
	DISTANCE_PHB, /* Through the CPU. */
	DISTANCE_SYS, /* Through the link between NUMA nodes. */
};

extern const struct name gpu_distances[];

struct gpu {
	struct pci_path path;
	uint64_t vendor;
};

struct gpu_list {
	const struct gpu *gpus; /* By address. */
	size_t count;
	bool passed_through; /* Some are left out, because they belong to virtual machines. */
	/* The functions through which adapters such as ConnectX-8 reach a GPU ("Data Direct"). */
	const struct pci_path *dma_functions;
	size_t dma_function_count;
};

/* Lasts until the snapshot ends. -ENODATA, without a warning, if a capture lacks it. */
[[nodiscard]] int host_read_gpus(struct host *host, struct gpu_list *list);

/* Finds a GPU by its address, with or without the domain or with nvidia-smi's longer one. */
[[nodiscard]] int host_read_gpu(struct host *host, const char *address, const struct gpu **gpu);

enum gpu_distance pci_get_distance(struct host *host, const struct pci_path *a,
				   const struct pci_path *b);

/* The distance of the GPUs that are nearest to @path. There must be some. */
enum gpu_distance get_nearest_gpu_distance(struct host *host, const struct gpu_list *list,
					   const struct pci_path *path);

/* Whether a DMA function on the NUMA node of @adapter shares a PCIe switch with a GPU. */
bool has_dma_function_near_gpu(struct host *host, const struct gpu_list *list,
			       const struct pci_path *adapter);

#endif
