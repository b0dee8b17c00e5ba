// SPDX-License-Identifier: MIT
/* The "conn-summary" listing. A row's item is a struct conn_summary_line. */
#include "listing/query/query.h"
#include "views/conn/internal.h"

static const struct name line_kinds[] = {
	{ SUMMARY_PROBLEM, "problem" },
	{ SUMMARY_VERDICT, "verdict" },
	{ SUMMARY_OMITTED, "omitted" },
	{},
};

/* NOLINTBEGIN(bugprone-macro-parentheses): not an expression. */
#define GETTER(name, expression)                                                \
	static bool get_line_##name(struct row *row, const struct field *field, \
				    struct value *value)                        \
	{                                                                       \
		const struct conn_summary_line *line = row->item;               \
                                                                                \
		return line && (*value = (expression)).type;                    \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
#define OF_FIRST(expression) (line->first ? (expression) : (struct value){})

GETTER(group, value_from_text(line->group))
GETTER(count, value_from_number(line->count))
GETTER(common, value_if(line->common_count, value_from_number(line->common_count)))
GETTER(from, value_from_text(line->from))
GETTER(to, value_from_text(line->to))
GETTER(text, value_from_text(line->text))
GETTER(cause, value_from_text(line->cause))
GETTER(host, OF_FIRST(value_from_text(line->first->device->topology->host->name)))
GETTER(link,
       OF_FIRST(value_from_text(conn_get_port(line->first) ? conn_get_port(line->first)->link :
							     nullptr)))
GETTER(lqpn, OF_FIRST(value_from_number(line->first->lqpn)))
GETTER(code, OF_FIRST(value_from_text(finding_types[line->first->code].code)))

static bool get_kind(struct row *row, const struct field *field, struct value *value)
{
	const struct conn_summary_line *line = row->item;

	value->number = line ? line->kind : 0;
	return line;
}

#define LINE(name) .get = get_line_##name
#define IN_JSON EXTRA, .flags = FIELD_JSON_ALWAYS

static const struct field summary_fields[] = {
	{ "kind", "Whether it counts a problem, a verdict, or what has no row", ENUM(line_kinds),
	  .get = get_kind },
	{ "group", "Stable name of what is counted", TEXT, LINE(group) },
	{ "total", "Number of QPs or cm_ids", NUMBER, LINE(count) },
	{ "common", "How many of them have 'from' or 'to' in common", NUMBER, LINE(common) },
	{ "from", "Their common host, port or process at the local end", TEXT, LINE(from) },
	{ "to", "Their common host, port, process or address at the remote end", TEXT, LINE(to) },
	{ "first-host", "Host of the first QP that has the problem", TEXT, LINE(host), IN_JSON },
	{ "first-link", "Device and port of that QP", TEXT, LINE(link), IN_JSON },
	{ "first-lqpn", "Number of that QP", NUMBER, LINE(lqpn), IN_JSON },
	{ "code", "Stable code of the evidence for its verdict", TEXT, LINE(code) },
	{ "cause", "That evidence, and the faults that could explain it", TEXT, LINE(cause), EXTRA,
	  LOW_PRIORITY, .flags = FIELD_JSON_ALWAYS | FIELD_ON_TERMINAL | FIELD_BELOW_ROW },
	{ "summary", "The count as a terminal shows it", TEXT, LINE(text), IN_JSON },
	{},
};

static int emit_line(const struct conn_summary_line *line, void *data)
{
	struct listing *listing = data;

	listing->row.item = line;
	return listing_emit(listing);
}

static int skip_row(struct row *row, void *data)
{
	return 0;
}

static int list_summary(struct listing *listing)
{
	const char *window = listing_get_argument(listing, CONN_WINDOW);
	struct conn_listener listener = { emit_line, listing };
	struct query *query;
	int err = query_new(&query, listing->host, &conn_object);

	if (!err && window)
		err = query_set(query, CONN_WINDOW, window);
	if (!err) {
		query_set_results(query, (struct view_results){ .conn = &listener });
		err = query_each(query, skip_row, nullptr);
	}
	query_free(query);
	return err;
}

const struct object conn_summary_object = {
	.name = "conn-summary",
	.help = "Counts of connections by problem and by verdict, and of what conn leaves out",
	.fields = summary_fields,
	.list = list_summary,
	PARAMETERS({ CONN_WINDOW }),
	.host_independent = true,
};
