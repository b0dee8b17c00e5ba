// SPDX-License-Identifier: MIT
/* The rule for the ports that a library ends up with: their number, roles and link layers. */
#include "analysis/jobs/job.h"
#include "analysis/ports/role.h"
#include "base/cleanup.h"

/* It appends the entry's rail and plane, which tell NCCL how the ports are cabled. */
void job_add_selector_entry(const struct job_port *port, const struct selector_entry *entry,
			    struct buf *out)
{
	buf_printf(out, "%s:%u", port->device_name, port->port->number);
	if (entry->suffix_length)
		buf_add(out, entry->text + entry->length - entry->suffix_length,
			(size_t)entry->suffix_length);
}

/* NCCL applies the first entry that matches. The result is zeroed if none does. */
static struct selector_entry find_entry(const struct job *job, const struct job_port *port)
{
	struct device_selector selector = job_parse_selector(job->library, job->variables);

	for (struct selector_entry entry = {}; selector_next_entry(&selector, &entry);)
		if (!selector.excludes &&
		    selector_match_entry(&selector, &entry, port->device_name, port->port->number))
			return entry;
	return (struct selector_entry){};
}

/* The rails that the job uses, or all of them if it uses none. */
static void format_rail_selector(const struct job *job, struct buf *out)
{
	bool uses_rail = false;

	FOR_EACH_JOB_PORT(port, job)
		uses_rail |= port_is_rail(port->port) && job_uses_port(job, port);
	FOR_EACH_JOB_PORT(port, job) {
		struct selector_entry entry = find_entry(job, port);

		if (!port_is_rail(port->port) || (uses_rail && !job_uses_port(job, port)))
			continue;
		buf_add_string(out, out->length ? "," : job->library->has_prefixes ? "=" : "");
		job_add_selector_entry(port, &entry, out);
	}
}

static void add_list_finding(const struct job *job, enum finding_code code, struct buf *links)
{
	CLEANUP(buf_free) struct buf selector = {};

	job->findings->items.failed |= links->failed;
	if (!links->length)
		return;
	format_rail_selector(job, &selector);
	job->findings->items.failed |= selector.failed;
	job_add_finding(job, code, nullptr,
			EVIDENCE({ "ports", value_from_text(buf_get_string(links)) },
				 { "maximum", value_if(code == FINDING_JOB_TOO_MANY_PORTS,
						       value_from_number(NCCL_DEVICES_MAX)) },
				 { "new-value", value_from_text(buf_get_string(&selector)) }));
}

static void add_link(struct buf *links, const struct job_port *port, const char *label)
{
	buf_printf(links, "%s%s", links->length ? ", " : "", port->port->link);
	if (label)
		buf_printf(links, " (%s)", label);
}

static bool has_rails(const struct job *job)
{
	FOR_EACH_JOB_PORT(port, job)
		if (port_is_rail(port->port))
			return true;
	return false;
}

static void evaluate_roles(const struct job *job)
{
	CLEANUP(buf_free) struct buf links = {};

	FOR_EACH_JOB_PORT(port, job) {
		enum port_role role = port->port->role;

		if (job_uses_port(job, port) && role > ROLE_COMPUTE && role != ROLE_VIRTUAL)
			add_link(&links, port, name_find_by_value(port_roles, role)->name);
	}
	if (has_rails(job))
		add_list_finding(job, FINDING_JOB_USES_OTHER_ROLE, &links);
}

static void evaluate_link_layers(const struct job *job)
{
	const struct job_port *infiniband = nullptr, *ethernet = nullptr;
	CLEANUP(buf_free) struct buf links = {};

	FOR_EACH_JOB_PORT(port, job) {
		if (!infiniband && job_uses_port(job, port) && port_is_infiniband(port->port))
			infiniband = port;
		if (!ethernet && job_uses_port(job, port) && port->port->layer == LAYER_ETHERNET)
			ethernet = port;
	}
	if (!infiniband || !ethernet)
		return;
	add_link(&links, infiniband, "InfiniBand");
	add_link(&links, ethernet, "Ethernet");
	add_list_finding(job, FINDING_JOB_MIXES_LINK_LAYERS, &links);
}

/* NCCL uses the first ports that libibverbs lists, which is in the kernel's order. */
static void evaluate_port_count(const struct job *job)
{
	struct device_selector selector = job_parse_selector(job->library, job->variables);
	CLEANUP(buf_free) struct buf links = {};
	unsigned int count = 0;

	FOR_EACH_JOB_PORT(port, job) {
		struct selector_entry entry = find_entry(job, port);

		if (job_uses_port(job, port) ? ++count > NCCL_DEVICES_MAX :
					       entry.count > NCCL_DEVICES_MAX && !selector.excludes)
			add_link(&links, port, nullptr);
	}
	add_list_finding(job, FINDING_JOB_TOO_MANY_PORTS, &links);
}

void job_evaluate_used_ports(const struct job *job)
{
	evaluate_roles(job);
	evaluate_link_layers(job);
	if (job->library == &nccl_library)
		evaluate_port_count(job);
}
