// SPDX-License-Identifier: MIT
/* The rules for the path between an adapter and the GPUs. */
#include "analysis/hardware/pcie.h"
#include "base/cleanup.h"

void gpu_evaluate_memory(const struct gpu_adapter *adapter, struct gpu_memory_support support,
			 struct findings *findings)
{
	enum finding_code code = FINDING_GPU_DMABUF_UNKNOWN;

	if (support.driver == GPU_MEMORY_UNKNOWN)
		code = FINDING_GPU_DRIVER_UNKNOWN;
	else if (support.peer_module)
		code = FINDING_GPU_MEMORY_OK;
	else if (support.driver == GPU_MEMORY_PEER_MODULE)
		code = FINDING_GPU_DRIVER_NO_DMABUF;
	else if (support.closed_nvidia_module) /* Only NVIDIA's open module exports dma-buf. */
		code = FINDING_GPU_MODULE_NO_DMABUF;
	findings_add(findings, code, suspect_from_device(adapter->device),
		     EVIDENCE({ "module", value_from_text(support.peer_module) },
			      { "nvidia", value_from_bool(adapter->gpus.gpus->vendor ==
							  PCI_VENDOR_NVIDIA) }));
}

bool gpu_evaluate_isolation(const struct gpu_adapter *adapter, bool virtual_machine, bool has_smmu,
			    struct findings *findings)
{
	enum finding_code code;

	if (virtual_machine)
		code = FINDING_GPU_IN_GUEST;
	else if (adapter->gpus.passed_through)
		code = FINDING_GPU_PASSED_THROUGH;
	else if (has_smmu)
		code = FINDING_GPU_SMMU;
	else
		return false;
	findings_add(findings, code, suspect_from_device(adapter->device));
	return true;
}

void gpu_evaluate_iommu(const struct gpu_adapter *adapter, enum iommu_mode mode,
			struct findings *findings)
{
	static constexpr enum finding_code codes[] = {
		[IOMMU_PASSTHROUGH] = FINDING_IOMMU_OK,
		[IOMMU_TRANSLATED] = FINDING_IOMMU_TRANSLATES,
		[IOMMU_UNKNOWN] = FINDING_IOMMU_UNKNOWN,
	};

	findings_add(findings, codes[mode], suspect_from_device(adapter->device));
}

void gpu_evaluate_acs(const struct gpu_adapter *adapter, const struct acs_settings *acs,
		      struct findings *findings)
{
	const struct acs_bridge *bridges = BUF_ITEMS(&acs->bridges, struct acs_bridge);
	enum finding_code code =
		acs->bridges.length ? FINDING_ACS_OK : FINDING_ACS_NO_SHARED_SWITCH;
	CLEANUP(buf_free) struct buf redirecting = {};

	for (size_t i = 0; i < BUF_COUNT(&acs->bridges, struct acs_bridge); i++) {
		struct value address = value_from_text(bridges[i].address);

		if (bridges[i].control & ACS_REDIRECTS &&
		    bridges[i].control & ACS_DIRECT_TRANSLATED)
			code = FINDING_ACS_DEPENDS_ON_ATS;
		else if (bridges[i].control & ACS_REDIRECTS)
			buf_add(&redirecting, &address, sizeof(address));
	}
	findings->items.failed |= redirecting.failed;
	/* With translation, a switch that stopped redirecting would use wrong addresses. */
	if (redirecting.length)
		code = acs->iommu == IOMMU_TRANSLATED ? FINDING_ACS_REDIRECTS_TRANSLATED :
							FINDING_ACS_REDIRECTS;
	else if (acs->err)
		code = acs->err == -EACCES ? FINDING_ACS_NO_PERMISSION : FINDING_ACS_UNREADABLE;
	findings_add(findings, code, suspect_from_device(adapter->device),
		     EVIDENCE({ "bridges",
				{ .type = TYPE_LIST,
				  .length = BUF_COUNT(&redirecting, struct value),
				  .items = BUF_ITEMS(&redirecting, struct value) } },
			      { "error", value_from_text(acs->error) }));
}
