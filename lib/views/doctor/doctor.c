// SPDX-License-Identifier: MIT
/* Runs the checks on each host, then those that span all hosts, and lists the findings. */
#include <stdlib.h>

#include "base/diag_dedup.h"
#include "base/number.h"
#include "base/suggest.h"
#include "host/timeout.h"
#include "listing/hosts/each_host.h"
#include "listing/hosts/row_netns.h"
#include "views/doctor/ports.h"
#include "views/topology/collect.h"

static int validate_check_name(const char *name, struct diag *diag)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct doctor_check *check = checks; check->name; check++) {
		if (!strcmp(check->name, name))
			return 0;
		suggest_offer(&suggestion, check->name);
	}
	return diag_usage(diag, "'%s' is not a check%s", name,
			  suggest_get_hint(&suggestion, "; see rdmatool-doctor(8)"));
}

static int read_arguments(struct doctor *doctor)
{
	const char *text = listing_get_argument(doctor->listing, "pid");
	uint64_t pid = 0;

	if (text && (number_parse(text, INT32_MAX, &pid) || !pid))
		return diag_usage(doctor->listing->diag,
				  "pid: doctor examines one process, not '%s'", text);
	doctor->pid = (uint32_t)pid;
	if (validate_expectations(doctor))
		return -EINVAL;
	return listing_check_values(doctor->listing, "check", validate_check_name);
}

/* Holds the doctor of the running listing, for the functions that get only the listing. */
static const struct cache_kind doctor_kind = { sizeof(struct doctor) };

static int record_device(struct listing *listing)
{
	struct doctor *doctor = cache_get(&listing->state, &doctor_kind);

	doctor->has_devices = true;
	return 0;
}

/* An unknown device name is an error, unless there are no devices or that one is being removed. */
static bool is_absence_a_finding(struct doctor *doctor)
{
	struct diag_scope scope;
	struct device_list all;
	const char *leaving;
	bool finding;

	diag_enter(&scope, doctor->host->diag, nullptr, nullptr);
	finding = (!host_read_devices(doctor->host, &all) && !all.count) ||
		  (!find_leaving_device(doctor, &leaving) && leaving &&
		   listing_admits(doctor->listing, leaving, PORT_ANY));
	diag_discard(&scope);
	return finding;
}

static enum port_naming find_naming(const struct listing *listing, const struct topology_port *port)
{
	enum port_naming naming = NAMED_NOWHERE;

	for (size_t i = 0; i < listing->filter_count; i++) {
		const struct filter *filter = &listing->filters[i];

		if (filter->negated ||
		    (filter->field->type != TYPE_LINK && filter->field->type != TYPE_DEVICE))
			continue;
		for (const struct term *term = filter->terms; term < filter->terms + filter->count;
		     term++) {
			if (!term->literal ||
			    strcmp(term->literal, port->device->identity.name) != 0)
				continue;
			if (term->port == port->number)
				return NAMED_BY_NUMBER;
			if (term->port == PORT_ANY)
				naming = NAMED_BY_DEVICE;
		}
	}
	return naming;
}

static int prepare_host(struct doctor *doctor)
{
	int err = listing_each_device(doctor->listing, record_device);

	if (err == -EPROTONOSUPPORT || (err == -ENODEV && is_absence_a_finding(doctor)))
		err = 0;
	if (err)
		return err;
	err = topology_add_host(&doctor->topology, doctor->host, &doctor->entry);
	if (err && host_is_fatal(doctor->host, err))
		return err;
	FOR_EACH_PORT(port, doctor->entry) {
		port->selected =
			listing_admits(doctor->listing, port->device->identity.name, port->number);
		port->naming = find_naming(doctor->listing, port);
	}
	return 0;
}

static void open_host(struct doctor *doctor)
{
	doctor->host = doctor->listing->host;
	doctor->has_devices = false;
	doctor->active_port_parts = 0;
	host_begin_optional_facts(doctor->host);
}

/* Returns @err, or that memory ran out. */
static int close_host(struct doctor *doctor, int err)
{
	if (!err && (doctor->arena.failed || doctor->processes.failed))
		err = diag_no_memory(doctor->host->diag);
	host_end_optional_facts(doctor->host);
	caches_clear(&doctor->state);
	buf_free(&doctor->processes);
	arena_free(&doctor->arena);
	doctor->entry = nullptr;
	return err;
}

static int examine_host(struct listing *listing)
{
	struct doctor *doctor = cache_get(&listing->state, &doctor_kind);
	const struct doctor_listener *listener = listing->results.doctor_listener;
	size_t length = doctor->rows.length;
	struct diag_dedup dedup = {};
	int err;

	diag_dedup_begin(&dedup, listing->diag);
	open_host(doctor);
	err = prepare_host(doctor) ?: doctor_run_checks(doctor);
	if (!err && listener)
		err = listener->visit_host(doctor, listener->data);
	if (err && doctor->entry)
		doctor->entry->peer_only = true;
	err = close_host(doctor, err);
	diag_dedup_end(&dedup);
	if (err)
		doctor->rows.length = length;
	return err;
}

static int examine_in_netns(struct listing *listing)
{
	int err = listing_run_in_netns(listing, listing_get_argument(listing, "pid"), examine_host);

	err = host_get_fatal_error(listing->host) ?: err;
	timed_out_report(listing->host, err);
	return err;
}

static int collect_peer(struct listing *listing)
{
	struct doctor *doctor = cache_get(&listing->state, &doctor_kind);
	int err;

	open_host(doctor);
	err = topology_add_host(&doctor->topology, doctor->host, &doctor->entry);
	if (doctor->entry)
		doctor->entry->peer_only = true;
	doctor->current = suspect_from_host(doctor->entry);
	for (doctor->check = checks; !err && doctor->check->name; doctor->check++)
		if (doctor->check->collect && doctor_is_check_selected(doctor, doctor->check))
			err = doctor->check->collect(doctor);
	doctor->findings.items.length = 0;
	map_free(&doctor->seen);
	return close_host(doctor, err);
}

/* Runs .collect on the hosts that the filters exclude. One that fails is an unknown peer. */
static int collect_peers(struct doctor *doctor)
{
	const struct host_list *hosts = doctor->listing->hosts;
	const struct topology_host *next = doctor->topology.hosts;
	size_t length = doctor->rows.length;
	struct diag_scope scope;
	int err = 0;

	diag_enter(&scope, doctor->listing->diag, nullptr, nullptr);
	for (size_t i = 0; hosts->several && err != -ENOMEM && i < HOST_COUNT(hosts); i++) {
		const char *name = HOST_ENTRIES(hosts)[i].name;

		if (next && next->name && !strcmp(next->name, name))
			next = next->next;
		else
			err = listing_run_on_host(doctor->listing, name, collect_peer);
	}
	diag_discard(&scope);
	doctor->rows.length = length;
	return err == -ENOMEM ? diag_no_memory(doctor->listing->diag) : 0;
}

static int compare_rows(const void *first, const void *second)
{
	const struct listed_finding *a = first, *b = second;

	return COMPARE(a->finding.suspect.host->index, b->finding.suspect.host->index) ?:
		       COMPARE(a->check, b->check)				       ?:
		       COMPARE(a->sequence, b->sequence);
}

static int evaluate_checks(struct doctor *doctor)
{
	size_t length = doctor->rows.length;
	int err = doctor->needs_peers ? collect_peers(doctor) : 0;

	doctor->host = doctor->listing->host;
	for (doctor->check = checks; !err && doctor->check->name; doctor->check++) {
		if (doctor->check->evaluate && doctor_is_check_selected(doctor, doctor->check))
			err = doctor->check->evaluate(doctor);
		doctor_flush_findings(doctor, nullptr);
		map_free(&doctor->seen);
	}
	if (doctor->rows.length > length)
		qsort(doctor->rows.data, BUF_COUNT(&doctor->rows, struct listed_finding),
		      sizeof(struct listed_finding), compare_rows);
	if (!err && (doctor->rows.failed || doctor->arena.failed || doctor->topology.arena.failed ||
		     findings_has_failed(&doctor->findings)))
		return diag_no_memory(doctor->listing->diag);
	return err;
}

/* After a row limit is reached, the other rows still decide the exit status. */
static int emit_rows(struct doctor *doctor)
{
	const struct listed_finding *rows = BUF_ITEMS(&doctor->rows, struct listed_finding);
	size_t count = BUF_COUNT(&doctor->rows, struct listed_finding);
	const struct doctor_result *result = doctor->listing->results.doctor;
	const struct doctor_listener *listener = doctor->listing->results.doctor_listener;
	struct row *row = &doctor->listing->row;
	int err = 0;

	if (listener)
		return listener->conclude(&doctor->topology, listener->data);
	for (size_t i = 0; i < count; i++) {
		const struct suspect *suspect = &rows[i].finding.suspect;

		if (doctor->pid && rows[i].pid && rows[i].pid != doctor->pid)
			continue;
		if (rows[i].is_default && i + 1 < count && rows[i + 1].check == rows[i].check &&
		    rows[i + 1].finding.suspect.host == suspect->host)
			continue;
		row->item = &rows[i];
		row->device = suspect->device ? &suspect->device->identity : nullptr;
		row->port = suspect->port ? suspect->port->number : 0;
		row->has_port = suspect->port;
		if (result && rows[i].finding.severity == SEVERITY_FAULT &&
		    !listing_find_failed_filter(doctor->listing, nullptr))
			*result->fault = true;
		err = err ?: listing_emit(doctor->listing);
		row_clear(row);
	}
	return err;
}

static int list_findings(struct listing *listing)
{
	struct doctor *doctor = cache_get(&listing->state, &doctor_kind);
	int err;

	if (!doctor)
		return diag_no_memory(listing->diag);
	*doctor = (struct doctor){ .listing = listing, .host = listing->host };
	err = read_arguments(doctor)				   ?:
		      listing_each_host(listing, examine_in_netns) ?:
		      evaluate_checks(doctor)			   ?:
								     emit_rows(doctor);
	caches_clear(&doctor->shared_state);
	arena_free(&doctor->arena);
	buf_free(&doctor->rows);
	findings_free(&doctor->findings);
	topology_free(&doctor->topology);
	return err;
}

const struct object doctor_object = {
	.name = "doctor",
	.help = "Check why RDMA does not work here",
	.fields = doctor_fields,
	.list = list_findings,
	PARAMETERS({ "pid", .keyword = "a value" }, { DOCTOR_QUERY }, { "expect" }),
	.host_independent = true,
	.captured = CAPTURED_ALWAYS,
};
