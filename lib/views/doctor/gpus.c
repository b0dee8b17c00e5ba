// SPDX-License-Identifier: MIT
/* Collects what lies between adapters and GPUs. */
#include "analysis/hardware/pcie.h"
#include "base/cleanup.h"
#include "host/files.h"
#include "source/sysfs/driver.h"
#include "views/doctor/context.h"

/* Returns false if the device is not on PCI, or the host has no GPU. */
static bool read_adapter(struct doctor *doctor, struct row *row, struct gpu_adapter *adapter)
{
	adapter->device = topology_find_device(doctor->entry, row->device->index);
	return device_read_pci_path(doctor->host, row->device, &adapter->path) &&
	       !host_read_gpus(doctor->host, &adapter->gpus) && adapter->gpus.count;
}

/* The files by which NCCL and RCCL detect a module that exports GPU memory to the RDMA core. */
static const struct peer_memory_module {
	const char *name, *file;
} peer_memory_modules[] = {
	{ "nvidia_peermem", "/sys/module/nvidia_peermem/version" },
	{ "nv_peer_mem", "/sys/kernel/mm/memory_peers/nv_mem/version" },
	{ "nv_peer_mem", "/sys/kernel/mm/memory_peers/nv_mem_nc/version" },
	{ "amdgpu", "/sys/kernel/mm/memory_peers/amdkfd/version" },
	{ "amdgpu", "/sys/kernel/memory_peers/amdkfd/version" },
	{ "amdgpu", "/sys/memory_peers/amdkfd/version" },
};

static void read_gpu_modules(struct host *host, struct gpu_memory_support *support)
{
	CLEANUP(buf_free) struct buf version = {};

	OPTIONAL_FACTS_SCOPE(host);
	for (size_t i = 0; !support->peer_module && i < ARRAY_SIZE(peer_memory_modules); i++)
		if (!host_read(host, &version, "%s", peer_memory_modules[i].file))
			support->peer_module = peer_memory_modules[i].name;
	support->closed_nvidia_module = !support->peer_module &&
					!host_read(host, &version, "/proc/driver/nvidia/version") &&
					!strstr(buf_get_string(&version), "Open Kernel Module");
}

int check_gpu_memory(struct doctor *doctor, struct row *row)
{
	struct gpu_memory_support support = {};
	struct gpu_adapter adapter;

	if (!read_adapter(doctor, row, &adapter))
		return 0;
	support.driver = device_get_driver_table(doctor->host, row->device)->gpu_memory;
	if (support.driver != GPU_MEMORY_UNKNOWN)
		read_gpu_modules(doctor->host, &support);
	gpu_evaluate_memory(&adapter, support, &doctor->findings);
	return 0;
}

/* Like read_adapter(), but also returns false if the platform needs ACS and translation. */
static bool read_unisolated_adapter(struct doctor *doctor, struct row *row,
				    struct gpu_adapter *adapter)
{
	CLEANUP(buf_free) struct buf iommu = {};
	bool has_smmu;

	if (!read_adapter(doctor, row, adapter))
		return false;
	has_smmu = pci_read_link(doctor->host, adapter->path.hops[0], "iommu", &iommu) &&
		   strstr(iommu.data, "smmu");
	return !gpu_evaluate_isolation(adapter, host_is_virtual_machine(doctor->host), has_smmu,
				       &doctor->findings);
}

static enum iommu_mode read_iommu_mode(struct host *host, const char *address)
{
	CLEANUP(buf_free) struct buf text = {};

	if (pci_read(host, address, "iommu_group/type", &text))
		return strncmp(buf_get_string(&text), "DMA", 3) ? IOMMU_PASSTHROUGH :
								  IOMMU_TRANSLATED;
	return pci_read_link(host, address, "iommu_group", &text) ? IOMMU_UNKNOWN :
								    IOMMU_PASSTHROUGH;
}

int check_iommu(struct doctor *doctor, struct row *row)
{
	struct gpu_adapter adapter;

	if (read_unisolated_adapter(doctor, row, &adapter))
		gpu_evaluate_iommu(&adapter, read_iommu_mode(doctor->host, adapter.path.hops[0]),
				   &doctor->findings);
	return 0;
}

static bool has_bridge(const struct acs_settings *acs, const char *address)
{
	for (size_t i = 0; i < BUF_COUNT(&acs->bridges, struct acs_bridge); i++)
		if (!strcmp(BUF_ITEMS(&acs->bridges, struct acs_bridge)[i].address, address))
			return true;
	return false;
}

/* Peer traffic enters each switch by a downstream port, and those have odd indexes. */
static void read_bridges(struct host *host, const struct pci_path *from, const struct pci_path *to,
			 struct acs_settings *acs)
{
	size_t hop_count = pci_count_hops_below_switch(from, to);

	for (size_t i = 1; !acs->err && i < hop_count; i += 2) {
		struct acs_bridge bridge = { from->hops[i] };

		if (has_bridge(acs, bridge.address))
			continue;
		acs->err = pci_read_acs_control(host, bridge.address, &bridge.control);
		buf_add(&acs->bridges, &bridge, sizeof(bridge));
	}
}

static void free_acs_settings(struct acs_settings *acs)
{
	buf_free(&acs->bridges);
}

int check_acs(struct doctor *doctor, struct row *row)
{
	CLEANUP(free_acs_settings) struct acs_settings acs = {};
	struct host *host = doctor->host;
	struct gpu_adapter adapter;
	enum gpu_distance nearest;

	if (!read_unisolated_adapter(doctor, row, &adapter))
		return 0;
	acs.iommu = read_iommu_mode(host, adapter.path.hops[0]);
	nearest = get_nearest_gpu_distance(host, &adapter.gpus, &adapter.path);
	for (size_t i = 0; !acs.err && i < adapter.gpus.count; i++) {
		const struct pci_path *gpu_path = &adapter.gpus.gpus[i].path;

		if (pci_get_distance(host, &adapter.path, gpu_path) != nearest)
			continue;
		read_bridges(host, &adapter.path, gpu_path, &acs);
		read_bridges(host, gpu_path, &adapter.path, &acs);
	}
	if (acs.bridges.failed)
		return host_fail_no_memory(host);
	if (acs.err && host_is_fatal(host, acs.err))
		return acs.err;
	acs.error = acs.err ? host->diag->error : nullptr;
	gpu_evaluate_acs(&adapter, &acs, &doctor->findings);
	return 0;
}
