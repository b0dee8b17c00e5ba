// SPDX-License-Identifier: MIT
#include "views/doctor/context.h"

#include "base/cleanup.h"
#include "listing/hosts/row_netns.h"

struct suspect doctor_find_suspect(const struct doctor *doctor, const struct row *row)
{
	struct suspect suspect = suspect_from_host(doctor->entry);

	suspect.device = topology_find_device(doctor->entry, row->device->index);
	if (suspect.device && row->has_port)
		suspect.port = topology_find_port(suspect.device, row->port);
	return suspect;
}

const struct device *doctor_enter_port(struct doctor *doctor, const struct topology_port *port)
{
	const struct device *device =
		host_find_cached_device(doctor->host, port->device->identity.index);

	doctor->current = suspect_from_port(port);
	netns_switch(doctor->host, device_get_netns(doctor->host, device));
	return device;
}

void doctor_add_read_failure(struct doctor *doctor, const char *message)
{
	findings_add(&doctor->findings, FINDING_READ_FAILED, doctor->current,
		     EVIDENCE({ "error", value_from_text(message) }));
}

const char *doctor_get_pid_filter(struct doctor *doctor)
{
	const struct checked_process *selected =
		BUF_ITEMS(&doctor->processes, struct checked_process);

	return doctor->pid ? doctor_printf(doctor, "%u", process_get_id(selected->process)) :
			     nullptr;
}

bool doctor_is_first_visit(struct doctor *doctor, const char *key)
{
	bool first = false;

	if (!map_add(&doctor->seen, key, strlen(key), 0, &first))
		host_fail_no_memory(doctor->host);
	return first;
}

const char *doctor_printf(struct doctor *doctor, const char *format, ...)
{
	va_list arguments;
	const char *text;

	va_start(arguments, format);
	text = arena_vprintf(&doctor->arena, format, arguments);
	va_end(arguments);
	return text ? text : "";
}

const char *doctor_format_value(struct doctor *doctor, const struct value *value)
{
	CLEANUP(buf_free) struct buf text = {};

	value_format(&text, value);
	doctor->arena.failed |= text.failed;
	return value->type ? doctor_printf(doctor, "%s", buf_get_string(&text)) : "unknown";
}

const char *doctor_format_field(struct doctor *doctor, struct row *row, const char *name)
{
	return doctor_format_value(doctor, row_get(row, name));
}

const char *doctor_format_process(struct doctor *doctor, struct process *process)
{
	const char *name = process_get_text(process, PROCESS_NAME);

	return doctor_printf(doctor, "process %u (%s)", process_get_id(process),
			     name ? name : "unknown");
}

int doctor_each(struct doctor *doctor, const struct object *object, const char *const *filters,
		row_fn *visit, void *data)
{
	return query_for_each_row(doctor->host,
				  (struct row_request){ object, doctor->listing, filters }, visit,
				  data);
}
