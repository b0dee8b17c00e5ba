// SPDX-License-Identifier: MIT
/* The rules for a device's nodes, its provider and its free resources. */
#include "analysis/ports/rules.h"
#include "analysis/processes/processes.h"

static enum finding_code classify_access(const struct verbs_access *access)
{
	switch (access->state) {
	case VERBS_USABLE:
		return FINDING_VERBS_OK;
	case VERBS_NOT_BUILT:
	case VERBS_UNKNOWN:
		return FINDING_VERBS_UNKNOWN;
	case VERBS_UNSUPPORTED:
		if (access->sysfs_unreadable)
			return FINDING_VERBS_MODULE_UNKNOWN;
		return access->uverbs_loaded ? FINDING_VERBS_NOT_OFFERED : FINDING_VERBS_NO_MODULE;
	case VERBS_NO_NODE:
		/* A container lists every device, but has nodes only for those that it was given.
		 */
		if (access->only_other_nodes && !access->named)
			return FINDING_VERBS_NOT_ASSIGNED;
		return access->node.path ? FINDING_VERBS_NO_NODE : FINDING_VERBS_NO_DIRECTORY;
	case VERBS_NO_PERMISSION:
		return access->node.path && access->denied_by_mode ? FINDING_VERBS_NODE_MODE :
								     FINDING_VERBS_DENIED;
	case VERBS_NO_LIBRARY:
		return FINDING_VERBS_NO_LIBRARY;
	case VERBS_NO_PROVIDER:
		return access->abi_mismatch ? FINDING_VERBS_ABI_MISMATCH :
					      FINDING_VERBS_NO_PROVIDER;
	default:
		return FINDING_VERBS_FAILED;
	}
}

void verbs_evaluate_access(const struct topology_device *device, const struct verbs_access *access,
			   struct findings *findings)
{
	const struct device_node *node = &access->node;

	findings_add(findings, classify_access(access), suspect_from_device(device),
		     EVIDENCE({ "state", value_from_enum(access->state, verbs_states) },
			      { "reason", value_from_text(access->reason) },
			      { "node", value_from_text(node->path) },
			      { "major", value_if(node->path, value_from_number(node->major)) },
			      { "minor", value_if(node->path, value_from_number(node->minor)) }));
}

void verbs_evaluate_rdma_cm(const struct topology_host *host, bool node_exists, const char *error,
			    struct device_node node, struct findings *findings)
{
	/* Sysfs has the node's numbers while rdma_ucm is loaded. */
	enum finding_code code = node.path ? FINDING_RDMA_CM_NO_NODE : FINDING_RDMA_CM_NO_MODULE;

	if (node_exists)
		code = FINDING_RDMA_CM_OK;
	else if (error)
		code = FINDING_RDMA_CM_UNKNOWN;
	findings_add(findings, code, suspect_from_host(host),
		     EVIDENCE({ "error", value_from_text(error) },
			      { "node", value_from_text(node.path) },
			      { "major", value_if(node.path, value_from_number(node.major)) },
			      { "minor", value_if(node.path, value_from_number(node.minor)) }));
}

void verbs_evaluate_resources(const struct topology_device *device,
			      const struct resource_usage *resources, size_t count,
			      struct findings *findings)
{
	bool has_maximum = false, is_near_maximum = false;

	for (size_t i = 0; i < count; i++) {
		const struct resource_usage *usage = &resources[i];

		has_maximum |= usage->maximum != 0;
		if (!usage->maximum || !is_nearly_used(usage->count, usage->maximum))
			continue;
		is_near_maximum = true;
		findings_add(findings,
			     usage->count < usage->maximum ? FINDING_RESOURCE_NEARLY_EXHAUSTED :
							     FINDING_RESOURCE_EXHAUSTED,
			     suspect_from_device(device),
			     EVIDENCE({ "kind", value_from_text(usage->kind) },
				      { "count", value_from_number(usage->count) },
				      { "maximum", value_from_number(usage->maximum) },
				      { "listed-by-ps", value_from_bool(usage->listed_by_ps) }));
	}
	if (has_maximum && !is_near_maximum)
		findings_add(findings, FINDING_RESOURCES_OK, suspect_from_device(device));
}
