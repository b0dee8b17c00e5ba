// SPDX-License-Identifier: MIT
/* Chooses a job's ports, GID settings and traffic class. The findings are the reasons. */
#include <sys/param.h>

#include "analysis/jobs/job.h"
#include "analysis/ports/role.h"
#include "analysis/ports/rules.h"
#include "base/utf8.h"
#include "source/sysfs/gpus.h"

#define FOR_EACH_USED_PORT(port, job) \
	FOR_EACH_JOB_PORT(port, job)  \
		if (job_uses_port(job, port))

static void exclude_port(const struct job *job, struct job_port *port, enum finding_code reason)
{
	const struct topology_port *source = port->port;

	port->excluded = true;
	findings_add(job->findings, reason, suspect_from_port(source),
		     EVIDENCE({ "role", value_from_enum(source->role, port_roles) },
			      { "reason", value_from_enum(source->role_reason, role_reasons) }));
}

/* Neither library can escape the characters of its own syntax. */
static bool is_valid_in_selector(const char *name)
{
	return !strpbrk(name, ",:[") && *name != '^' &&
	       utf8_count_printable(name, strlen(name)) == strlen(name);
}

/* Old kernels report no protocol. */
static bool has_supported_protocol(const struct job_port *port)
{
	if (port_get_libfabric_provider(port->port))
		return true;
	if (!*port->port->device->protocol)
		return port->port->layer > LAYER_UNKNOWN;
	return port_has_protocol(port->port, "ib") || port_has_protocol(port->port, "roce");
}

bool job_port_is_eligible(const struct job *job, const struct job_port *port)
{
	enum finding_code code;

	if (port->inactive)
		code = FINDING_ENV_INACTIVE;
	else if (!has_supported_protocol(port))
		code = FINDING_ENV_OTHER_PROTOCOL;
	else if (!is_valid_in_selector(port->device_name))
		code = FINDING_ENV_INVALID_NAME;
	else
		return true;
	findings_add(job->findings, code, suspect_from_port(port->port));
	return false;
}

/* A pod may be given some of the rails, while on the host one without its interface is missing. */
static bool belongs_to_other_netns(const struct topology_port *port, bool initial_netns)
{
	return !initial_netns && port->layer == LAYER_ETHERNET && !port->netdev_name;
}

void job_select_rails(const struct job *job, bool initial_netns)
{
	FOR_EACH_JOB_PORT(port, job) {
		if (!port_is_rail(port->port))
			exclude_port(job, port, FINDING_ENV_OTHER_ROLE);
		else if (port_has_rail_vf(port->port))
			exclude_port(job, port, FINDING_ENV_REPLACED_BY_VF);
		else if (port_is_bond_backup(port->port) && port->port->netdev->carrier)
			exclude_port(job, port, FINDING_ENV_STANDBY);
		else if (belongs_to_other_netns(port->port, initial_netns))
			exclude_port(job, port, FINDING_ENV_OTHER_NETNS);
	}
}

static bool is_link_local(const struct job_port *port)
{
	return port->roce && !port->best_gid.routable;
}

/* Link-local addresses work within one broadcast domain, but not beside routed rails. */
int job_require_all_rails(const struct job *job)
{
	struct buf links = {};
	bool any_routable = false;
	unsigned int count = 0;

	FOR_EACH_JOB_PORT(port, job)
		any_routable |= !port->excluded && !port->unusable && !is_link_local(port);
	FOR_EACH_JOB_PORT(port, job) {
		if (port->excluded || !(port->unusable || (any_routable && is_link_local(port))))
			continue;
		if (!port->unusable)
			findings_add(job->findings, FINDING_ENV_LINK_LOCAL,
				     suspect_from_port(port->port));
		buf_printf(&links, "%s%s", count++ ? ", " : "", port->port->link);
	}
	if (count)
		findings_add(job->findings, FINDING_ENV_RAILS_UNUSABLE, job->suspect,
			     EVIDENCE({ "ports", value_from_text(buf_get_string(&links)) },
				      { "count", value_from_number(count) }));
	job->findings->items.failed |= links.failed;
	buf_free(&links);
	return count ? -ENETDOWN : 0;
}

int job_select_nearest_ports(const struct job *job, const char *gpu)
{
	unsigned int min_distance = GPU_DISTANCE_UNKNOWN;

	FOR_EACH_JOB_PORT(port, job)
		if (!port->excluded)
			min_distance = MIN(min_distance, port->gpu_distance);
	if (min_distance == GPU_DISTANCE_UNKNOWN) {
		findings_add(job->findings, FINDING_ENV_NO_PCI_PORT, job->suspect);
		return -ENODEV;
	}
	FOR_EACH_JOB_PORT(port, job)
		if (!port->excluded && port->gpu_distance > min_distance)
			exclude_port(job, port, FINDING_ENV_DISTANT_FROM_GPU);
	findings_add(job->findings, FINDING_ENV_GPU_DISTANCE, job->suspect,
		     EVIDENCE({ "distance", value_from_enum(min_distance, gpu_distances) },
			      { "gpu", value_from_text(gpu) }));
	return 0;
}

int job_validate_ports(const struct job *job)
{
	const struct job_port *first = nullptr;
	unsigned int count = 0;

	/* UCX can use any number of ports, and all link layers together. */
	if (job->library == &ucx_library)
		return 0;
	FOR_EACH_USED_PORT(port, job) {
		first = first ?: port;
		count += !port_get_libfabric_provider(port->port);
		if (port->port->layer == first->port->layer)
			continue;
		findings_add(job->findings, FINDING_ENV_MIXED_LINK_LAYERS,
			     suspect_from_port(first->port), .peer = suspect_from_port(port->port));
		return -ENOTUNIQ;
	}
	if (count <= NCCL_DEVICES_MAX)
		return 0;
	findings_add(job->findings, FINDING_ENV_TOO_MANY_PORTS, job->suspect,
		     EVIDENCE({ "count", value_from_number(count) },
			      { "maximum", value_from_number(NCCL_DEVICES_MAX) }));
	return -E2BIG;
}

const char *job_find_libfabric_provider(const struct job *job)
{
	FOR_EACH_USED_PORT(port, job)
		return job->library == &nccl_library ? port_get_libfabric_provider(port->port) :
						       nullptr;
	return nullptr;
}

void job_recommend_devices(const struct job *job, struct buf *out)
{
	bool libfabric = job_find_libfabric_provider(job);
	const char *separator = job->library->has_prefixes && !libfabric ? "=" : "";

	FOR_EACH_USED_PORT(port, job) {
		buf_printf(out, "%s%s", separator, port->device_name);
		if (!libfabric)
			buf_printf(out, ":%u", port->port->number);
		separator = ",";
		findings_add(
			job->findings, FINDING_ENV_PORT_CHOSEN, suspect_from_port(port->port),
			EVIDENCE({ "reason", value_if(port_is_rail(port->port),
						      value_from_enum(port->port->role_reason,
								      role_reasons)) },
				 { "index", value_if(port->roce,
						     value_from_number(port->best_gid.index)) }));
		if (port_is_too_slow(port->port))
			findings_add(job->findings, FINDING_ENV_RAIL_SLOW,
				     suspect_from_port(port->port),
				     EVIDENCE({ "speed", value_from_rate(port->port->rate) }));
	}
}

struct gid_advice job_recommend_gid(const struct job *job)
{
	struct gid_advice advice = job_advise_gid(job);
	bool has_roce = false, has_other = false;
	enum finding_code code = FINDING_ENV_GID_NOT_COMMON;

	FOR_EACH_USED_PORT(port, job) {
		has_roce |= port->roce;
		has_other |= !port->roce;
	}
	/* UCX would apply the index to its InfiniBand ports too. */
	if (has_other)
		advice.index = (struct value){};
	if (!has_roce)
		code = FINDING_ENV_GID_NOT_NEEDED;
	else if (advice.automatic || advice.family)
		code = FINDING_ENV_GID_AUTOMATIC;
	else if (advice.index.type)
		code = FINDING_ENV_GID_PINNED;
	job_add_finding(
		job, code, nullptr,
		EVIDENCE({ "family", value_from_text(advice.family) }, { "index", advice.index },
			 { "automatic-since", value_from_text(job->library->per_port_since) }));
	return advice;
}

struct value job_recommend_traffic_class(const struct job *job)
{
	unsigned int priority = 0, class = 0;
	struct lossless common = {};
	enum finding_code code;

	FOR_EACH_USED_PORT(port, job) {
		if (!port->lossless)
			continue;
		if (!common.pfc)
			common = *port->lossless;
		common.reaching &= port->lossless->reaching;
		common.trusts_dscp &= port->lossless->trusts_dscp;
	}
	if (!common.pfc)
		code = FINDING_ENV_NO_PFC;
	else if (lossless_pick(&common, &priority, &class))
		code = FINDING_ENV_CLASS_CHOSEN;
	else
		code = common.reaching == UINT64_MAX ? FINDING_ENV_ALL_LOSSLESS :
						       FINDING_ENV_NO_LOSSLESS_CLASS;
	findings_add(job->findings, code, job->suspect,
		     EVIDENCE({ "variable", value_from_text(job->library->traffic_class) },
			      { "class", value_from_number(class) },
			      { "dscp", value_from_number(DSCP_OF(class)) },
			      { "priority", value_from_number(priority) },
			      { "trusts-dscp", value_from_bool(common.trusts_dscp) }));
	return value_if(code == FINDING_ENV_CLASS_CHOSEN, value_from_number(class));
}
