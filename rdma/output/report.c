// SPDX-License-Identifier: MIT
#include "output/report.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/map.h"

#define INDENT "         "
#define FIX_INDENT INDENT "  "

/* From the best to the worst. */
enum outcome {
	OUTCOME_PASSED,
	OUTCOME_SKIPPED,
	OUTCOME_PROBLEM,
	OUTCOMES
};

/* What the rows that are folded have in common. Its texts are escaped. */
struct report_item {
	const char *verdict, *topic, *text;
	enum outcome outcome;
	uint64_t severity;
	size_t serial;
	const char *text_end; /* What follows the port's name, if .text is split at one. */
};

/* Where an item was found, and what fixes it there. */
struct report_location {
	const struct report_item *item;
	size_t serial;
	struct buf hosts, subjects, ports; /* With commas between. */
	struct buf fixes;		   /* Each ends with a NUL. */
	bool merged;			   /* Merged into another host's identical location. */
};

struct report {
	struct map items, locations;
	struct map listed; /* What a location's lists hold already. */
	struct map topics,
		hosts;	  /* The worst outcome of each topic on each host, and of each host. */
	struct buf order; /* Array of struct report_location *. */
	struct buf key;
};

static void begin_report(struct output *out)
{
	out->state = arena_alloc(&out->arena, sizeof(struct report));
}

static const struct value *find_cell(const struct output *out, const struct value *cells,
				     const char *name)
{
	static const struct value absent;

	for (size_t i = 0; name && i < out->columns.count; i++)
		if (!strcmp(out->columns.fields[i]->name, name))
			return &cells[i];
	return &absent;
}

static const char *format_cell(struct output *out, const struct value *cells, const char *name)
{
	struct report *report = out->state;
	const char *text;

	report->key.length = 0;
	output_add_value(out, &report->key, find_cell(out, cells, name));
	text = arena_string(&out->arena, buf_get_string(&report->key));
	return text ? text : "";
}

/* Splits the item's text around the word @port. False if it does not have that word. */
static bool split_at_port(struct output *out, struct report_item *item, const char *port)
{
	const char *at = *port ? strstr(item->text, port) : nullptr, *start;

	while (at &&
	       (at == item->text || at[-1] != ' ' || isalnum((unsigned char)at[strlen(port)])))
		at = strstr(at + 1, port);
	start = at ? arena_copy(&out->arena, item->text, (size_t)(at - item->text)) : nullptr;
	if (!start)
		return false;
	item->text = start;
	item->text_end = at + strlen(port);
	return true;
}

/* The entry of @map under the key that was made in report->key. It empties the key. */
static void *add_keyed_entry(struct output *out, struct map *map, size_t size, bool *added)
{
	struct buf *key = &((struct report *)out->state)->key;
	void *found = key->failed ? nullptr : map_add(map, key->data, key->length, size, added);

	out->buf.failed |= !found;
	key->length = 0;
	return found;
}

static void update_worst(enum outcome *worst, enum outcome outcome)
{
	if (worst && outcome > *worst)
		*worst = outcome;
}

static bool is_new_in(struct output *out, const struct buf *list, const char *text)
{
	struct report *report = out->state;
	bool added = false;

	buf_printf(&report->key, "%p %s", (const void *)list, text);
	add_keyed_entry(out, &report->listed, 0, &added);
	return added && *text;
}

static void add_to_list(struct buf *list, const char *text)
{
	buf_printf(list, "%s%s", list->length ? ", " : "", text);
}

static struct report_location *find_location(struct output *out, const struct report_item *found,
					     const char *host)
{
	struct report *report = out->state;
	struct report_location *location;
	struct report_item *item;
	bool added;

	buf_printf(&report->key, "%s\n%s\n%s\n%s", found->verdict, found->topic, found->text,
		   found->text_end);
	item = add_keyed_entry(out, &report->items, sizeof(*item), &added);
	if (!item)
		return nullptr;
	if (added)
		*item = *found;
	buf_printf(&report->key, "%zu %s", item->serial, host);
	location = add_keyed_entry(out, &report->locations, sizeof(*location), &added);
	if (location && added) {
		*location = (struct report_location){ item, found->serial };
		buf_add_string(&location->hosts, host);
		buf_add(&report->order, &location, sizeof(struct report_location *));
	}
	return location;
}

static void add_row(struct output *out, const struct value *cells)
{
	const struct report_layout *layout = out->layout;
	const struct value *verdict = find_cell(out, cells, layout->verdict);
	const char *host = format_cell(out, cells, layout->host),
		   *subject = format_cell(out, cells, layout->subject),
		   *fix = format_cell(out, cells, layout->fix),
		   *port = format_cell(out, cells, layout->port);
	struct report_item found = { format_cell(out, cells, layout->verdict),
				     format_cell(out, cells, layout->topic),
				     format_cell(out, cells, layout->text),
				     .severity = verdict->number,
				     .serial = out->rows,
				     .text_end = "" };
	bool names_port = split_at_port(out, &found, port);
	struct report *report = out->state;
	struct report_location *location;

	found.outcome = output_is_bad(verdict, false) ? OUTCOME_PROBLEM :
			verdict->number		      ? OUTCOME_SKIPPED :
							OUTCOME_PASSED;
	report->key.length = 0;
	buf_printf(&report->key, "%s\n", host);
	update_worst(add_keyed_entry(out, &report->hosts, sizeof(enum outcome), nullptr),
		     found.outcome);
	buf_printf(&report->key, "%s\n%s", host, found.topic);
	update_worst(add_keyed_entry(out, &report->topics, sizeof(enum outcome), nullptr),
		     found.outcome);

	location = find_location(out, &found, host);
	if (location && is_new_in(out, &location->subjects, subject))
		add_to_list(&location->subjects, subject);
	if (location && names_port && is_new_in(out, &location->ports, port))
		add_to_list(&location->ports, port);
	if (location && is_new_in(out, &location->fixes, fix))
		buf_add(&location->fixes, fix, strlen(fix) + 1);
}

/* Hosts share a location only if its fixes are the same, so that none is run on the wrong host. */
static void merge_hosts(struct output *out, struct report_location **locations, size_t count)
{
	struct report *report = out->state;
	CLEANUP(map_free) struct map equivalent = {};

	for (size_t i = 0; i < count; i++) {
		struct report_location *location = locations[i], **first;

		buf_printf(&report->key, "%zu %s\n%s\n", location->item->serial,
			   buf_get_string(&location->subjects), buf_get_string(&location->ports));
		buf_add(&report->key, location->fixes.data, location->fixes.length);
		first = add_keyed_entry(out, &equivalent, sizeof(struct report_location *),
					nullptr);
		location->merged = first && *first;
		if (location->merged)
			add_to_list(&(*first)->hosts, buf_get_string(&location->hosts));
		else if (first)
			*first = location;
	}
}

static int compare_worst_first(const void *first, const void *second)
{
	const struct report_location *a = *(struct report_location *const *)first,
				     *b = *(struct report_location *const *)second;

	if (a->item->outcome != b->item->outcome)
		return COMPARE(b->item->outcome, a->item->outcome);
	if (a->item->severity != b->item->severity)
		return COMPARE(b->item->severity, a->item->severity);
	return a->item == b->item ? COMPARE(a->serial, b->serial) :
				    COMPARE(a->item->serial, b->item->serial);
}

/* Prints the text that was made in out->scratch, with @label in the margin. */
static void print_paragraph(struct output *out, const char *label, bool bad)
{
	bool color = bad && out->color;
	size_t length = strlen(label),
	       margin = length < strlen(INDENT) ? strlen(INDENT) : length + 1;

	buf_printf(&out->buf, "%s%s%s", color ? COLOR_BAD : "", label, color ? COLOR_OFF : "");
	buf_add_repeated(&out->buf, ' ', margin - length);
	output_add_wrapped(out, margin, INDENT, buf_get_string(&out->scratch));
	out->scratch.length = 0;
}

/* Where a shell would see the comment of @fix start, or else its end. */
static const char *find_comment(const char *fix)
{
	const char *at = fix;

	for (char quote = 0; *at; at++) {
		if (*at == '\\' && quote != '\'' && at[1])
			at++;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
		else if (!quote && *at == '#' && (at == fix || at[-1] == ' '))
			break;
	}
	return at;
}

/*
 * A command has a line to itself and is never broken, so that it can be copied as it is. Its
 * comment follows, once for all the commands in a row that have it.
 */
static void print_fixes(struct output *out, const struct buf *fixes)
{
	if (fixes->length)
		buf_printf(&out->buf, INDENT "%s:\n", out->layout->fix);
	for (size_t next = 0; next < fixes->length;) {
		const char *fix = fixes->data + next, *comment = find_comment(fix);
		size_t length = (size_t)(comment - fix);

		while (*comment && length && fix[length - 1] == ' ')
			length--;
		if (length)
			buf_printf(&out->buf, FIX_INDENT "%.*s\n", (int)length, fix);
		next += strlen(fix) + 1;
		if (!*comment ||
		    (next < fixes->length && !strcmp(comment, find_comment(fixes->data + next))))
			continue;
		buf_add_string(&out->buf, FIX_INDENT);
		output_add_wrapped(out, strlen(FIX_INDENT), FIX_INDENT "# ", comment);
	}
}

static void print_location(struct output *out, struct report_location *location, bool first)
{
	const struct report_item *item = location->item;

	buf_printf(&out->scratch, "%s%s %s", first ? item->topic : "also", first ? ":" : "",
		   buf_get_string(&location->subjects));
	if (location->hosts.length)
		buf_printf(&out->scratch, " on %s", buf_get_string(&location->hosts));
	print_paragraph(out, first ? item->verdict : "", first && item->outcome == OUTCOME_PROBLEM);
	if ((first && *item->text) || location->ports.length) {
		buf_printf(&out->scratch, "%s%s%s", item->text, buf_get_string(&location->ports),
			   item->text_end);
		print_paragraph(out, "", false);
	}
	print_fixes(out, &location->fixes);
}

static void print_findings(struct output *out, struct report_location **locations, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct report_item *item = locations[i]->item;
		bool problem = item->outcome == OUTCOME_PROBLEM;

		if (!locations[i]->merged && (problem || out->layout->all))
			print_location(out, locations[i], !i || locations[i - 1]->item != item);
		if (problem && (i + 1 == count || locations[i + 1]->item != item))
			buf_add_char(&out->buf, '\n');
	}
}

static void count_outcomes(const struct map *map, size_t *counts)
{
	const enum outcome *outcome;

	for (size_t cursor = 0; (outcome = map_next(map, &cursor));)
		counts[*outcome]++;
}

/* Such as "1 fault, 2 warnings". */
static void add_problem_counts(struct buf *text, struct report_location **locations, size_t count)
{
	size_t items = 0;

	for (size_t i = 0; i < count && locations[i]->item->outcome == OUTCOME_PROBLEM; i++) {
		const struct report_item *item = locations[i]->item;

		items += !i || locations[i - 1]->item != item;
		if (i + 1 < count && locations[i + 1]->item->severity == item->severity)
			continue;
		buf_printf(text, "%s%zu %s%s", text->length ? ", " : "", items, item->verdict,
			   items == 1 ? "" : "s");
		items = 0;
	}
	if (!text->length)
		buf_add_string(text, "No problems");
}

static void print_summary(struct output *out, struct report_location **locations, size_t count)
{
	size_t topics[OUTCOMES] = {}, hosts[OUTCOMES] = {};
	const struct report *report = out->state;
	struct buf *text = &out->scratch;

	count_outcomes(&report->topics, topics);
	count_outcomes(&report->hosts, hosts);
	add_problem_counts(text, locations, count);
	if (report->hosts.count > 1 && hosts[OUTCOME_PROBLEM])
		buf_printf(text, " on %zu of %zu hosts", hosts[OUTCOME_PROBLEM],
			   report->hosts.count);
	else if (report->hosts.count > 1)
		buf_printf(text, " on %zu hosts", report->hosts.count);
	buf_printf(text, ". %zu %s%s passed, %zu skipped%s.", topics[OUTCOME_PASSED],
		   out->layout->topic, topics[OUTCOME_PASSED] == 1 ? "" : "s",
		   topics[OUTCOME_SKIPPED], out->layout->all ? "" : "; -d shows all");
	output_add_wrapped(out, 0, "", buf_get_string(text));
}

static void free_report(struct output *out, struct report *report)
{
	struct report_location *location;

	for (size_t cursor = 0; (location = map_next(&report->locations, &cursor));) {
		out->buf.failed |= location->hosts.failed || location->subjects.failed ||
				   location->ports.failed || location->fixes.failed;
		buf_free(&location->ports);
		buf_free(&location->hosts);
		buf_free(&location->subjects);
		buf_free(&location->fixes);
	}
	out->buf.failed |= report->order.failed;
	map_free(&report->items);
	map_free(&report->locations);
	map_free(&report->listed);
	map_free(&report->topics);
	map_free(&report->hosts);
	buf_free(&report->order);
	buf_free(&report->key);
}

static void print_report(struct output *out)
{
	struct report *report = out->state;
	struct report_location **locations;
	size_t count;

	if (!report)
		return;
	locations = BUF_ITEMS(&report->order, struct report_location *);
	count = BUF_COUNT(&report->order, struct report_location *);
	out->scratch.length = 0;
	if (count) {
		qsort(locations, count, sizeof(struct report_location *), compare_worst_first);
		merge_hosts(out, locations, count);
		print_findings(out, locations, count);
		if (!out->layout->no_summary)
			print_summary(out, locations, count);
	}
	free_report(out, report);
}

const struct format report_format = { "report", .begin = begin_report, .row = add_row,
				      .end = print_report };
