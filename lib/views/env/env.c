// SPDX-License-Identifier: MIT
/* Collects the ports that a job can use, and renders the rules' results as variables. */
#include "views/env/env.h"

#include <ctype.h>

#include "analysis/findings/text.h"
#include "analysis/ports/role.h"
#include "analysis/ports/rules.h"
#include "base/cleanup.h"
#include "listing/query/for_each_row.h"
#include "objects/device/link.h"
#include "source/nldev/elsewhere.h"
#include "source/sysfs/gpus.h"
#include "views/env/gids.h"
#include "views/port/roles.h"
#include "views/topology/collect.h"
#include "views/views.h"

struct env {
	struct host *host;
	const struct env_request *request;
	struct topology topology;
	struct topology_host *entry;
	struct findings findings;
	struct job job;
	struct buf ports;    /* Of struct job_port. */
	size_t usable_count; /* Of the ports that match the current link. */
};

static void free_env(struct env *env)
{
	buf_free(&env->ports);
	findings_free(&env->findings);
	topology_free(&env->topology);
}

static const struct device *get_device(const struct env *env, const struct job_port *port)
{
	return host_find_cached_device(env->host, port->port->device->identity.index);
}

static void add_error_finding(struct env *env, enum finding_code code, const struct job_port *port,
			      const char *error)
{
	findings_add(&env->findings, code, suspect_from_port(port->port),
		     EVIDENCE({ "error", value_from_text(error) }));
}

static bool read_gids(struct env *env, struct job_port *port)
{
	const struct device *device = get_device(env, port);
	struct diag *diag = env->host->diag;
	struct gid_table *table;

	if (host_read_gids(env->host, device, port->port->number, &table)) {
		diag_report_error(diag, DIAG_INCOMPLETE, "%s: %s", port->port->link, diag->error);
		add_error_finding(env, FINDING_ENV_NO_GID, port, "its GIDs cannot be read");
		return false;
	}
	port->has_gids = true;
	port->roce = table->roce;
	job_port_read_gids(port, table, &env->topology.arena);
	if (!port->has_best_gid)
		add_error_finding(env, FINDING_ENV_NO_GID, port, diag->error);
	return port->has_best_gid;
}

static bool is_usable(struct env *env, struct job_port *port)
{
	/* Here the link layer decides, so a capture that lacks it must give a diagnostic. */
	if (!port->inactive && !*port->port->device->protocol)
		port_read_link_layer(env->host, get_device(env, port), port->port->number);
	return job_port_is_eligible(&env->job, port) &&
	       (port_get_libfabric_provider(port->port) || read_gids(env, port));
}

/* A port that is named is added only if it is usable, and any other whatever its state. */
static int add_port(struct row *row, void *data)
{
	struct env *env = data;
	struct job_port port = { topology_load_row(env->entry, row,
						   TOPOLOGY_LINK | TOPOLOGY_MODEL) };

	if (!port.port)
		return 0;
	port.device_name = port.port->device->identity.name;
	port.inactive = port.port->state != PORT_ACTIVE;
	if (env->request->link_count && !is_usable(env, &port))
		return 0;
	env->usable_count++;
	FOR_EACH_JOB_PORT(known, &env->job)
		if (known->port == port.port)
			return 0;
	buf_add(&env->ports, &port, sizeof(port));
	env->job.ports = BUF_ITEMS(&env->ports, struct job_port);
	env->job.port_count = BUF_COUNT(&env->ports, struct job_port);
	return env->ports.failed ? host_fail_no_memory(env->host) : 0;
}

/* A @link of nullptr selects all ports. */
static int add_ports(struct env *env, const char *link)
{
	struct row_request request = { &port_object,
				       .filters = FILTERS(link ? "link" : nullptr, link) };
	int err;

	env->usable_count = 0;
	err = query_for_each_row(env->host, request, add_port, env);
	if (err || env->usable_count)
		return err;
	return diag_fail(env->host->diag, -ENODEV, "%s has no port that a job can use",
			 link ?: "this host");
}

static int select_nearest_ports(struct env *env, const struct gpu *gpu)
{
	FOR_EACH_JOB_PORT(port, &env->job) {
		struct pci_path path;

		port->gpu_distance = GPU_DISTANCE_UNKNOWN;
		if (!port->excluded &&
		    device_read_pci_path(env->host, get_device(env, port), &path))
			port->gpu_distance = pci_get_distance(env->host, &path, &gpu->path);
	}
	return job_select_nearest_ports(&env->job, env->request->gpu);
}

/* A device that a pod holds cannot be read, so only a pool of VFs shows that it is no rail. */
static int require_visible_rails(struct env *env)
{
	size_t count = host_count_assigned_devices(env->host);

	FOR_EACH_DEVICE(device, env->entry)
		if (device->pooled_vf)
			return 0;
	if (!count)
		return 0;
	return diag_fail(env->host->diag, -ENODEV,
			 "other network namespaces have %s, which may be compute rails; name the "
			 "ports for the job",
			 find_hidden_devices(env->host).folded);
}

/* Of the site's expectations, only those for the rails concern a job's ports. */
static int require_stated_rails(struct env *env)
{
	CLEANUP(findings_free) struct findings findings = {};
	int err = env->entry->config.expectation_count ?
			  topology_load(env->entry, env->host, nullptr, TOPOLOGY_RATE) :
			  0;

	if (err || !host_sees_all_ports(env->host))
		return err;
	FOR_EACH_PORT(port, env->entry)
		port->selected = true;
	host_evaluate_site_config(&findings, env->entry, (struct port_visibility){});
	for (size_t i = 0; i < findings_count(&findings); i++) {
		const struct finding *finding = findings_get(&findings, i);

		if (finding->severity != SEVERITY_FAULT ||
		    value_get_entry(&finding->evidence, "role")->number != ROLE_COMPUTE)
			continue;
		findings_append(&env->findings, *finding);
		return -ENODEV;
	}
	return findings_has_failed(&findings) ? host_fail_no_memory(env->host) : 0;
}

/* The GPU's nearest rails are chosen first, so that a distant rail never replaces a broken one. */
static int select_rails(struct env *env, const struct gpu *gpu)
{
	bool has_rail = false;
	int err = topology_load(env->entry, env->host, nullptr, TOPOLOGY_ROLE) ?:
			  require_visible_rails(env)			       ?:
			  add_ports(env, nullptr);

	if (err)
		return err;
	job_select_rails(&env->job, host_is_in_initial_netns(env->host));
	FOR_EACH_JOB_PORT(port, &env->job)
		has_rail |= !port->excluded;
	if (!has_rail)
		return require_stated_rails(env) ?:
			       diag_fail(env->host->diag, -ENODEV,
					 "this %s has no compute rail; name the ports for the job",
					 host_is_in_initial_netns(env->host) ? "host" :
									       "network namespace");
	err = gpu ? select_nearest_ports(env, gpu) : 0;
	FOR_EACH_JOB_PORT(port, &env->job)
		port->unusable = !err && !port->excluded && !is_usable(env, port);
	return err ?: job_require_all_rails(&env->job) ?: gpu ? 0 : require_stated_rails(env);
}

static int select_named_ports(struct env *env, const struct gpu *gpu)
{
	int err = 0;

	for (size_t i = 0; !err && i < env->request->link_count; i++)
		err = add_ports(env, env->request->links[i]);
	return err ?: gpu ? select_nearest_ports(env, gpu) : 0;
}

static int select_ports(struct env *env)
{
	const struct env_request *request = env->request;
	const struct gpu *gpu = nullptr;
	int err = request->gpu ? host_read_gpu(env->host, request->gpu, &gpu) : 0;

	return err									   ?:
		       (request->link_count ? select_named_ports : select_rails)(env, gpu) ?:
		       job_validate_ports(&env->job);
}

/* Unreadable settings are an error: if they counted as none, a job would silently lack PFC. */
static int read_pfc(struct env *env)
{
	FOR_EACH_JOB_PORT(port, &env->job) {
		const struct lossless *lossless;
		int err;

		if (port->excluded)
			continue;
		err = host_read_lossless(env->host, get_device(env, port), port->port->number,
					 &lossless);
		if (err && err != -EOPNOTSUPP && err != -ENODATA)
			return err;
		if (err == -EOPNOTSUPP && port->roce)
			add_error_finding(env, FINDING_ENV_PFC_UNKNOWN, port,
					  env->host->diag->error);
		if (!err && lossless->pfc)
			port->lossless = lossless;
	}
	return 0;
}

static void add_setting(struct buf *settings, const char *name, struct value value)
{
	if (!value.type)
		return;
	buf_add(settings, name, strlen(name) + 1);
	value_format(settings, &value);
	buf_add_char(settings, '\0');
}

static void add_devices(struct env *env, const char *name, struct buf *settings)
{
	buf_add(settings, name, strlen(name) + 1);
	job_recommend_devices(&env->job, settings);
	buf_add_char(settings, '\0');
}

static int add_verbs_settings(struct env *env, struct buf *settings)
{
	const struct job_library *library = env->job.library;
	int err = read_pfc(env);

	if (err)
		return err;
	add_devices(env, job_variable_names[library->devices], settings);

	struct gid_advice advice = job_recommend_gid(&env->job);

	add_setting(settings, job_variable_names[library->gid_index], advice.index);
	add_setting(settings, job_variable_names[NCCL_IB_ADDR_FAMILY],
		    value_from_text(advice.family));
	add_setting(settings, library->traffic_class, job_recommend_traffic_class(&env->job));
	return 0;
}

/* The list of devices is in a variable of the provider, such as FI_EFA_IFACE. */
static void add_libfabric_settings(struct env *env, const char *provider, struct buf *settings)
{
	char *name = arena_printf(&env->topology.arena, "FI_%s_IFACE", provider);

	add_setting(settings, "FI_PROVIDER", value_from_text(provider));
	settings->failed |= !name;
	for (char *at = name; at && *at; at++)
		*at = (char)toupper((unsigned char)*at);
	add_devices(env, name ?: "", settings);
}

static int compute_settings(struct env *env, struct buf *settings)
{
	unsigned long missing_count = env->host->diag->missing;
	int err = topology_add_host(&env->topology, env->host, &env->entry);

	if (err)
		return err;
	env->job.suspect = suspect_from_host(env->entry);
	err = select_ports(env);
	if (err)
		return err;
	/* A job that silently lacks a rail is worse than one that does not start. */
	if (env->host->diag->missing != missing_count)
		return diag_fail(
			env->host->diag, -EIO,
			"a port or the site's file could not be read; name the ports for the job");

	const char *provider = job_find_libfabric_provider(&env->job);

	if (provider)
		add_libfabric_settings(env, provider, settings);
	else
		err = add_verbs_settings(env, settings);
	return err ?: host_get_fatal_error(env->host);
}

/* A fault becomes the error, a warning a diagnostic, and any other finding a reason. */
static void render_finding(struct env *env, const struct finding *finding, struct buf *reasons)
{
	CLEANUP(buf_free) struct buf text = {};

	finding_format_summary(&text, finding);
	reasons->failed |= text.failed;
	if (finding->severity == SEVERITY_FAULT)
		(void)diag_fail(env->host->diag, -EINVAL, "%s", buf_get_string(&text));
	else if (finding->severity == SEVERITY_WARNING)
		diag_report(env->host->diag, DIAG_WARNING, "%s", buf_get_string(&text));
	else
		buf_printf(reasons, "%s%c", buf_get_string(&text), '\0');
}

int env_compute(struct host *host, const struct env_request *request, struct env_result *result)
{
	const struct job_library *library =
		strcmp(request->library, ucx_library.name) ? &nccl_library : &ucx_library;
	CLEANUP(free_env) struct env env = { host, request };
	int err = snapshot_begin(host);

	if (err)
		return err;
	env.job = (struct job){ .findings = &env.findings,
				.library = library,
				.variables = &(struct job_variables){},
				.variable = library->gid_index };
	err = compute_settings(&env, &result->settings);
	for (size_t i = 0; i < findings_count(&env.findings); i++)
		render_finding(&env, findings_get(&env.findings, i), &result->reasons);
	snapshot_end(host);
	if (findings_has_failed(&env.findings) || result->settings.failed ||
	    result->reasons.failed || env.topology.arena.failed)
		return diag_no_memory(host->diag);
	return err;
}
