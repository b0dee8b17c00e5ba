/* SPDX-License-Identifier: MIT */
/* The rules for an adapter's PCIe links, and for its path to the GPUs. */
#ifndef ANALYSIS_HARDWARE_PCIE_H
#define ANALYSIS_HARDWARE_PCIE_H

#include "analysis/findings/finding.h"
#include "source/sysfs/gpus.h"

/* The links between a port's adapter and the root. */
struct pcie_chain {
	const struct topology_port *port;
	double port_speed; /* In Gb/s, or 0 unless the port is active. */
	struct pci_path path;
	struct pcie_link links[PCI_DEPTH_MAX / 2]; /* Zeroed where the state is unknown. */

	/* The rest is needed only if pcie_has_bottleneck(). */
	size_t card_link_count; /* The card's links to this host. */
	bool virtual_machine;
	struct pcie_rate adapter_max; /* Zeroed if unknown. */
	struct gpu_list gpus;
};

/* Whether a link that trained properly carries less than the port's speed. */
bool pcie_has_bottleneck(const struct pcie_chain *chain);
void pcie_evaluate_links(const struct pcie_chain *chain, struct findings *findings);

/* An adapter on PCI, on a host with GPUs. */
struct gpu_adapter {
	const struct topology_device *device;
	struct pci_path path;
	struct gpu_list gpus;
};

struct gpu_memory_support {
	enum gpu_memory driver;
	const char *peer_module; /* The loaded peer memory module, or nullptr. */
	bool closed_nvidia_module;
};

void gpu_evaluate_memory(const struct gpu_adapter *adapter, struct gpu_memory_support support,
			 struct findings *findings);

/* Returns true, with a finding, if the platform needs ACS and address translation. */
bool gpu_evaluate_isolation(const struct gpu_adapter *adapter, bool virtual_machine, bool has_smmu,
			    struct findings *findings);

enum iommu_mode : uint8_t {
	IOMMU_PASSTHROUGH, /* Or there is no IOMMU. */
	IOMMU_TRANSLATED,
	IOMMU_UNKNOWN,
};

void gpu_evaluate_iommu(const struct gpu_adapter *adapter, enum iommu_mode mode,
			struct findings *findings);

struct acs_bridge {
	const char *address;
	uint64_t control;
};

/* The downstream ports by which traffic with the nearest GPUs enters a shared switch. */
struct acs_settings {
	struct buf bridges; /* Of struct acs_bridge, each once. */
	int err;	    /* Reading stops at the first error. */
	const char *error;
	enum iommu_mode iommu;
};

void gpu_evaluate_acs(const struct gpu_adapter *adapter, const struct acs_settings *acs,
		      struct findings *findings);

#endif
