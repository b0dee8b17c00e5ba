// SPDX-License-Identifier: MIT
/* Renders a finding as a row, from the topology alone. */
#include "analysis/findings/text.h"
#include "base/cleanup.h"
#include "listing/getters.h"
#include "views/doctor/context.h"

static const struct name severities[] = {
	{ SEVERITY_OK, "ok" },
	{ SEVERITY_WARNING, "warning", .bad = true },
	{ SEVERITY_FAULT, "fault", .bad = true },
	{ SEVERITY_SKIPPED, "skipped" },
	{},
};

static bool get_check(struct row *row, const struct field *field, struct value *value)
{
	const struct listed_finding *listed = row->item;

	return value_set_text(value, listed->check->name);
}

static const struct topology_process *find_process(const struct listed_finding *listed)
{
	static const struct topology_process unknown;

	return topology_find_process(listed->finding.suspect.host, listed->pid) ?: &unknown;
}

static bool get_about(struct row *row, const struct field *field, struct value *value)
{
	const struct listed_finding *listed = row->item;
	const struct suspect *suspect = &listed->finding.suspect;
	const char *owner = value_get_entry(&listed->finding.evidence, "owner")->text;

	if (listed->about)
		return value_set_text(value, listed->about);
	if (listed->pid) {
		const char *name = owner ?: find_process(listed)->name;

		return value_set_text(value, arena_printf(&row->arena, "process %u (%s)",
							  listed->pid, name ?: "unknown"));
	}
	if (owner || !suspect->device)
		return value_set_text(value, owner ?: "host");
	return value_set_text(value,
			      suspect->port ? suspect->port->link : suspect->device->identity.name);
}

static bool set_formatted(struct row *row, struct value *value,
			  void (*format)(struct buf *out, const struct finding *finding))
{
	const struct listed_finding *listed = row->item;
	CLEANUP(buf_free) struct buf text = {};

	format(&text, &listed->finding);
	row->arena.failed |= text.failed;
	return text.length &&
	       value_set_text(value, arena_copy(&row->arena, text.data, text.length));
}

static bool get_evidence(struct row *row, const struct field *field, struct value *value)
{
	const struct listed_finding *listed = row->item;

	if (listed->is_default)
		return value_set_text(value, listed->check->all_clear ?: listed->check->skipped);
	return set_formatted(row, value, finding_format_summary);
}

static bool get_fix(struct row *row, const struct field *field, struct value *value)
{
	return set_formatted(row, value, finding_format_action);
}

static bool get_code(struct row *row, const struct field *field, struct value *value)
{
	const struct listed_finding *listed = row->item;

	return value_set_text(value, finding_types[listed->finding.code].code);
}

/* An absent value only selects the wording, and is left out. */
static bool get_values(struct row *row, const struct field *field, struct value *value)
{
	const struct value *evidence =
		&((const struct listed_finding *)row->item)->finding.evidence;
	struct map_item *entries =
		arena_alloc(&row->arena, (evidence->length + 1) * sizeof(*entries));

	value->entries = entries;
	for (uint32_t i = 0; entries && i < evidence->length; i++)
		if (evidence->entries[i].value.type)
			entries[value->length++] = evidence->entries[i];
	return value->length;
}

static bool get_pid(struct row *row, const struct field *field, struct value *value)
{
	value->number = ((const struct listed_finding *)row->item)->pid;
	return value->number;
}

static bool get_host(struct row *row, const struct field *field, struct value *value)
{
	const struct listed_finding *listed = row->item;

	return value_set_text(value, listed->finding.suspect.host->name);
}

static bool get_netns(struct row *row, const struct field *field, struct value *value)
{
	const struct listed_finding *listed = row->item;
	const struct suspect *suspect = &listed->finding.suspect;
	const char *name = find_process(listed)->netns_name;

	if (suspect->device && (!name || suspect->host->exclusive_netns))
		name = suspect->device->netns_name;
	return value_set_text(value, name ?: suspect->host->chosen_netns);
}

const struct field doctor_fields[] = {
	{ "check", "Name of the check", TEXT, .get = get_check },
	{ "severity", "What the finding means", ENUM(severities),
	  MEMBER(struct listed_finding, finding.severity) },
	{ "about", "Port, device or process that it is about, or else 'host'", TEXT,
	  .get = get_about },
	{ "evidence", "What was seen, or why the check was skipped", TEXT, .get = get_evidence,
	  .before = "\n    ", .after = "", HIGH_PRIORITY },
	{ "fix", "Command that fixes it, or that shows what to fix", TEXT, .get = get_fix,
	  .before = "\n    fix: ", .after = "", .flags = FIELD_COMMAND },
	{ "code", "Stable name of the kind of finding", TEXT, .get = get_code, EXTRA },
	{ "values", "The values that prove it, by name", MAP_OF(TYPE_ANY), .get = get_values,
	  EXTRA },
	{ "dev", "RDMA device that it is about", TYPE_DEVICE, .get = get_device_name,
	  .json = "ifindex,ifname,port", .flags = FIELD_SCOPE | FIELD_JSON_ALWAYS, EXTRA },
	{ "ifindex", "Index of that device", NUMBER, .get = get_device_index, .flags = FIELD_SCOPE,
	  EXTRA },
	{ "ifname", "Name of that device", TYPE_DEVICE, .get = get_device_name,
	  .flags = FIELD_SCOPE, EXTRA },
	{ "port", "Port of that device", NUMBER, .get = get_port, .flags = FIELD_SCOPE, EXTRA },
	LINK_SCOPE_FIELD,
	{ "pid", "Process that it is about; 'pid PID' names the one to examine", NUMBER,
	  .get = get_pid, .flags = FIELD_JSON_ALWAYS, EXTRA },
	{ "host", "Name of the host, or of its capture if that is missing or not unique", TEXT,
	  .get = get_host, EXTRA },
	{ "netns", "Its network namespace, with --netns or --all-netns", TEXT, .get = get_netns,
	  EXTRA },
	{},
};
