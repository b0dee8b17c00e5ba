// SPDX-License-Identifier: MIT
/* Renders a cause as a row. */
#include "views/diagnose/fields.h"

#include "analysis/findings/text.h"
#include "listing/getters.h"

static const struct name confidences[] = {
	{ CONFIDENCE_POSSIBLE, "possible" },
	{ CONFIDENCE_LIKELY, "likely", .bad = true },
	{ CONFIDENCE_PROVED, "proved", .bad = true },
	{},
};

static const struct cause *get_cause(const struct row *row)
{
	return ((const struct listed_cause *)row->item)->cause;
}

typedef void finding_format_fn(struct buf *out, const struct finding *finding);

/* nullptr if the text is empty. */
static const char *format_finding(struct row *row, finding_format_fn *format,
				  const struct finding *finding)
{
	CLEANUP(buf_free) struct buf text = {};

	format(&text, finding);
	row->arena.failed |= text.failed;
	return text.length ? arena_copy(&row->arena, text.data, text.length) : nullptr;
}

static bool get_confidence(struct row *row, const struct field *field, struct value *value)
{
	value->number = get_cause(row)->confidence;
	return value->number;
}

static bool get_code(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, finding_types[get_cause(row)->finding.code].code);
}

static const char *get_host_name(struct suspect suspect)
{
	return suspect.host ? suspect.host->name : nullptr;
}

static const char *get_link_name(struct suspect suspect)
{
	if (suspect.port)
		return suspect.port->link;
	return suspect.device ? suspect.device->identity.name : nullptr;
}

static bool get_host(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, get_host_name(get_cause(row)->finding.suspect));
}

/* A rail has no index, and neither has a device that only a log names. */
static bool get_index(struct row *row, const struct field *field, struct value *value)
{
	return get_cause(row)->finding.suspect.host && get_device_index(row, field, value) &&
	       value->number != PLACEHOLDER_INDEX;
}

static bool get_peer_host(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, get_host_name(get_cause(row)->finding.peer));
}

static bool get_peer_link(struct row *row, const struct field *field, struct value *value)
{
	const struct finding *finding = &get_cause(row)->finding;

	return value_set_text(value,
			      get_link_name(finding->peer) ?:
				      value_get_entry(&finding->evidence, "peer-rail")->text);
}

static bool get_process(struct row *row, const struct field *field, struct value *value)
{
	value->number = get_cause(row)->finding.suspect.pid;
	return value->number;
}

static bool get_summary(struct row *row, const struct field *field, struct value *value)
{
	const struct cause *cause = get_cause(row);
	const char *summary = format_finding(row, finding_format_summary, &cause->finding);
	bool is_gap =
		!cause->confidence && finding_types[cause->finding.code].severity != SEVERITY_OK;

	return value_set_text(
		value, is_gap && summary ? arena_printf(&row->arena, "not examined: %s", summary) :
					   summary);
}

/* The action for an error in a log is the command that explain gives. */
static bool get_action(struct row *row, const struct field *field, struct value *value)
{
	const struct finding *finding = &get_cause(row)->finding;

	return value_set_text(value, format_finding(row, finding_format_action, finding) ?:
					     value_get_entry(&finding->evidence, "next")->text);
}

/* Leaves out the absent values. */
static struct value copy_map(struct row *row, const struct map_item *entries, size_t count)
{
	struct map_item *copy = arena_alloc(&row->arena, (count + 1) * sizeof(*copy));
	struct value map = { TYPE_MAP, .entries = copy };

	for (size_t i = 0; copy && i < count; i++)
		if (entries[i].value.type)
			copy[map.length++] = entries[i];
	return value_if(map.length, map);
}

static const char *find_source(const struct row *row, const struct evidence_item *item)
{
	const struct diagnose *diagnose = ((const struct listed_cause *)row->item)->diagnose;
	const struct topology_host *host = item->finding.suspect.host;
	const char *const *path =
		host ? map_find(&diagnose->capture_paths, &host->index, sizeof(host->index)) :
		       nullptr;

	if (item->file || !path)
		return item->file;
	return *path ?: "live";
}

static struct value describe_item(struct row *row, const struct evidence_item *item)
{
	const struct finding *finding = &item->finding;
	const struct map_item entries[] = {
		{ "code", value_from_text(finding_types[finding->code].code) },
		{ "host", value_from_text(get_host_name(finding->suspect)) },
		{ "link", value_from_text(get_link_name(finding->suspect)) },
		{ "process",
		  value_if(finding->suspect.pid, value_from_number(finding->suspect.pid)) },
		{ "peer-host", value_from_text(get_host_name(finding->peer)) },
		{ "peer-link", value_from_text(get_link_name(finding->peer)) },
		{ "summary",
		  value_from_text(format_finding(row, finding_format_summary, finding)) },
		{ "values", copy_map(row, finding->evidence.entries, finding->evidence.length) },
		{ "source", value_from_text(find_source(row, item)) },
		{ "line", value_if(item->line, value_from_number(item->line)) },
		{ "time", value_if(item->time, (struct value){ TYPE_TIME, .number = item->time }) },
	};

	return copy_map(row, entries, ARRAY_SIZE(entries));
}

static bool get_evidence(struct row *row, const struct field *field, struct value *value)
{
	const struct cause *cause = get_cause(row);
	struct value *items = arena_alloc(&row->arena, CAUSE_EVIDENCE_MAX * sizeof(*items));

	value->items = items;
	for (size_t i = 0; items && i < cause->evidence_count && i < CAUSE_EVIDENCE_MAX; i++)
		items[value->length++] = describe_item(row, cause->evidence[i]);
	return items;
}

static bool get_evidence_count(struct row *row, const struct field *field, struct value *value)
{
	value->number = get_cause(row)->evidence_count;
	return true;
}

static bool get_unexamined(struct row *row, const struct field *field, struct value *value)
{
	const struct listed_cause *listed = row->item;
	const struct findings *gaps = &listed->diagnose->diagnosis.unexamined;
	struct value *items = arena_alloc(&row->arena, (findings_count(gaps) + 1) * sizeof(*items));

	value->items = items;
	for (size_t i = 0; items && i < findings_count(gaps); i++)
		items[value->length++] = value_from_text(
			format_finding(row, finding_format_summary, findings_get(gaps, i)) ?: "");
	return items && listed->rank == 1;
}

#define IN_JSON .flags = FIELD_JSON_ALWAYS, EXTRA

const struct field diagnose_fields[] = {
	{ "rank", "Position among the causes, from 1", NUMBER, MEMBER(struct listed_cause, rank) },
	{ "confidence", "How certain the cause is; absent if the row is no cause",
	  ENUM(confidences), .get = get_confidence },
	{ "code", "Stable name of the kind of cause", TEXT, .get = get_code, HIGH_PRIORITY },
	{ "host", "Suspect host, or its address if nothing names it; for a path, the sender", TEXT,
	  .get = get_host },
	{ "link", "Suspect device and port; without a host, that rail", TYPE_LINK,
	  .get = get_link_of_port, .json = "ifindex,ifname,port" },
	{ "dev", "Suspect device", TYPE_DEVICE, .get = get_device_name, .json = "ifindex,ifname",
	  EXTRA },
	{ "ifindex", "Index of that device", NUMBER, .get = get_index, EXTRA },
	{ "ifname", "Name of that device", TYPE_DEVICE, .get = get_device_name, EXTRA },
	{ "port", "Port of that device", NUMBER, .get = get_port, EXTRA },
	{ "peer-host", "Host at the other end of the suspect path", TEXT, .get = get_peer_host },
	{ "peer-link", "Device and port at that end", TEXT, .get = get_peer_link },
	{ "process", "Suspect process", NUMBER, .get = get_process },
	{ "summary", "The cause as a sentence", TEXT, .get = get_summary, .before = "\n    ",
	  .after = "", LOW_PRIORITY, .flags = FIELD_BELOW_ROW },
	{ "evidence", "The first eight observations, each with its values and its source",
	  LIST_OF(TYPE_MAP), .get = get_evidence, IN_JSON },
	{ "evidence-count", "How many observations there are", NUMBER, .get = get_evidence_count,
	  IN_JSON },
	{ "action", "Command that fixes it or that settles it, or a comment for a person", TEXT,
	  .get = get_action, .before = "\n    action: ", .after = "", .flags = FIELD_COMMAND },
	{ "not-examined", "In the first row, the evidence that was missing", LIST_OF(TYPE_TEXT),
	  .get = get_unexamined, IN_JSON },
	{},
};
