// SPDX-License-Identifier: MIT
/* Reads the properties of one host. */
#include "analysis/ports/role.h"
#include "base/cleanup.h"
#include "base/number.h"
#include "host/files.h"
#include "listing/query/query.h"
#include "objects/device/port.h"
#include "source/nldev/elsewhere.h"
#include "source/proc/process.h"
#include "source/proc/uverbs_fds.h"
#include "views/compare/internal.h"
#include "views/topology/collect.h"

static constexpr char SLURM_PREFIX[] = "slurm:";

struct observer {
	struct fleet *fleet;
	struct host *host;
	struct topology_host *entry;
	struct diag_scope scope;
	struct buf text;

	/* What is being read. */
	const struct property_source *source;
	const struct fleet_property *property; /* Of .source, cached for consecutive counters. */
	const struct topology_port *port;
	struct process *process;
	const char *job;
	unsigned int holders; /* Has 1 << holder for each that it counts as. */
};

static bool read_field(struct property_reading *reading)
{
	const struct field *field = row_find_field(reading->row, reading->source->field);
	const struct value *value = row_get(reading->row, reading->source->field);
	const struct name *name =
		value->names ? name_find_by_value(value->names, value->number) : nullptr;

	if (!value->type)
		return false;
	value_format(reading->text, value);
	reading->bad = (name && name->bad) || (field->flags & FIELD_ALARM && value->number);
	return true;
}

static void observe_source(struct observer *observer, const struct property_source *source,
			   struct row *row)
{
	struct property_reading reading = { source,	    observer->host,    row,
					    observer->port, observer->process, &observer->text };
	enum property_holder holder = source->property.holder;
	struct fleet *fleet = observer->fleet;
	struct observation observation;
	size_t offset = 0;

	observer->text.length = 0;
	if (!(source->read ?: read_field)(&reading))
		return;
	if (MOVE(observer->source, source) != source)
		observer->property = find_property(source->property.name);
	observation = (struct observation){
		.property = observer->property,
		.host = observer->entry,
		.item = fleet_intern(fleet, reading.item),
		.among =
			holder == EACH_PROCESS ? observer->job : fleet_intern(fleet, reading.among),
		.bad = reading.bad,
		.notable = reading.notable,
	};
	if (holder >= EACH_DEVICE)
		observation.port = observer->port;
	do {
		const char *text = buf_get_string(&observer->text) + offset;

		if (source->key && *text) {
			value_format(&fleet->scratch, row_get(row, source->key));
			buf_add_char(&fleet->scratch, ':');
		}
		buf_add_string(&fleet->scratch, text);
		observation.text = fleet_intern_scratch(fleet);
		if (reading.unreadable)
			observation.text = nullptr;
		if (source->property.kind == COMPARE_HIGH)
			observation.count = reading.count;
		buf_add(&fleet->observations, &observation, sizeof(observation));
		offset += strlen(text) + 1;
	} while (offset < observer->text.length);
}

static bool is_applicable(const struct observer *observer, const struct property_source *source)
{
	return observer->holders >> source->property.holder & 1;
}

static int observe_row(struct row *row, void *data)
{
	struct observer *observer = data;

	FOR_EACH_PROPERTY_SOURCE(source)
		if (source->object == row->listing->object && is_applicable(observer, source))
			observe_source(observer, source, row);
	return 0;
}

/* Lists the rows of the port in the row @port, or all rows if that is nullptr. */
static int list_rows(struct observer *observer, const struct object *object, const struct row *port,
		     row_fn *visit)
{
	struct query *query;
	int err = query_new(&query, observer->host, object);

	if (!err && port)
		err = query_where_device(query, port->device, port->port);
	err = err ?: query_each(query, visit, observer);
	query_free(query);
	return host_tolerate(observer->host, err == -EOPNOTSUPP ? 0 : err);
}

static int observe_system(struct row *row, void *data)
{
	struct observer *observer = data;

	observer->entry->hostname = fleet_intern(observer->fleet, row_get_text(row, "hostname"));
	observer->entry->boot_id = fleet_intern(observer->fleet, row_get_text(row, "boot-id"));
	observer->holders = 1 << EACH_HOST;
	return observe_row(row, observer);
}

static unsigned int get_holders(const struct topology_port *port)
{
	unsigned int holders = port == port->device->ports ? 1 << EACH_DEVICE : 0;

	if (!port->physical)
		return holders;
	holders |= 1 << EACH_PORT;
	if (port_should_be_up(port))
		holders |= 1 << EACH_USED_PORT;
	if (port->state == PORT_ACTIVE)
		holders |= 1 << EACH_ACTIVE_PORT;
	return holders;
}

static int observe_port(struct row *row, void *data)
{
	struct observer *observer = data;
	const struct object *listed = &port_object;
	int err;

	observer->port = topology_load_row(observer->entry, row,
					   TOPOLOGY_ROLE | TOPOLOGY_USE | TOPOLOGY_MODEL);
	if (!observer->port)
		return 0;
	observer->holders = get_holders(observer->port);
	err = observe_row(row, observer);
	FOR_EACH_PROPERTY_SOURCE(source) {
		if (err || !source->object || source->object == listed ||
		    !is_applicable(observer, source))
			continue;
		listed = source->object;
		err = list_rows(observer, listed, row, observe_row);
	}
	return err;
}

/*
 * A Slurm job has one id on all its hosts. A pod does not, so its job is identified by the
 * program's name and the Kubernetes namespace, which keeps the jobs of different teams apart.
 */
static const char *format_job_name(struct fleet *fleet, struct process *process)
{
	const char *job = process_get_text(process, PROCESS_JOB);
	const char *pod = process_get_text(process, PROCESS_POD);
	const char *program = process_get_text(process, PROCESS_NAME);

	if (job && !strncmp(job, SLURM_PREFIX, strlen(SLURM_PREFIX)))
		return job;
	if (!pod || !program)
		return program;
	buf_printf(&fleet->scratch, "%.*s/%s", (int)strcspn(pod, "/"), pod, program);
	return fleet_intern_scratch(fleet);
}

static void observe_process(struct observer *observer, uint32_t pid, const char *name)
{
	observer->process = host_read_process(observer->host, pid);
	if (!observer->process)
		return;
	observer->job = fleet_intern(observer->fleet,
				     name ?: format_job_name(observer->fleet, observer->process));
	FOR_EACH_PROPERTY_SOURCE(source)
		if (observer->job && source->property.holder == EACH_PROCESS)
			observe_source(observer, source, nullptr);
}

/* The process that made the capture has the limits and variables of its shell. */
static int observe_processes(struct observer *observer)
{
	struct uverbs_fd_list open = {};
	uint64_t self;
	int err;

	if (!host_read_link(observer->host, &observer->text, "/proc/self") &&
	    !number_parse(buf_get_string(&observer->text), UINT32_MAX, &self))
		observe_process(observer, (uint32_t)self, "shell");
	err = host_read_uverbs_fds(observer->host, &open);
	for (size_t i = 0; !err && i < open.count; i++)
		if (!i || open.fds[i].process != open.fds[i - 1].process)
			observe_process(observer, open.fds[i].process, nullptr);
	return host_tolerate(observer->host, err);
}

static void load_device_names(struct observer *observer)
{
	struct elsewhere hidden = find_hidden_devices(observer->host);
	struct topology_host *entry = observer->entry;
	struct fleet *fleet = observer->fleet;

	FOR_EACH_DEVICE(device, entry) {
		const struct device *source =
			host_find_cached_device(observer->host, device->identity.index);

		device->local_name = fleet_intern(
			fleet, device_needs_index(observer->host, source) ? source->indexed_name :
									    source->name);
	}
	entry->hidden_names =
		arena_alloc(&fleet->topology.arena, (hidden.count + 1) * sizeof(const char *));
	for (size_t i = 0; entry->hidden_names && i < hidden.count; i++)
		entry->hidden_names[entry->hidden_count++] = fleet_intern(fleet, hidden.names[i]);
}

static int observe_host(struct observer *observer)
{
	int err = topology_add_host(&observer->fleet->topology, observer->host, &observer->entry);

	if (err)
		return err;
	load_device_names(observer);
	err = list_rows(observer, &system_object, nullptr, observe_system);
	if (!err && observer->entry->devices)
		err = list_rows(observer, &port_object, nullptr, observe_port);
	return err ?: observe_processes(observer);
}

/* A fact that was not captured is not compared, and needs no diagnostic for each host. */
static void forward_diagnostic(enum diag_severity kind, const struct error_cause *cause,
			       const char *message, void *data)
{
	struct observer *observer = data;

	if (kind == DIAG_INCOMPLETE && cause->kind != ERROR_NOT_CAPTURED)
		diag_report_cause(&observer->scope.outer, kind, cause, "%s", message);
}

int fleet_observe(struct fleet *fleet, struct listing *listing)
{
	struct observer observer = { fleet, listing->host };
	struct topology *topology = &fleet->topology;
	struct topology_host *previous = topology->last_host;
	size_t previous_length = fleet->observations.length;
	int err;

	diag_enter(&observer.scope, listing->diag, forward_diagnostic, &observer);
	err = observe_host(&observer) ?: host_get_fatal_error(listing->host);
	diag_leave(&observer.scope);
	buf_free(&observer.text);
	if (err) {
		fleet->observations.length = previous_length;
		topology->last_host = previous;
		*(previous ? &previous->next : &topology->hosts) = nullptr;
	}
	return err;
}
