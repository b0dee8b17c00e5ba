// SPDX-License-Identifier: MIT
/* diagnose: parses the paths, and gives a terminal each cause as a few lines. */
#include "views/diagnose/diagnose.h"

#include <inttypes.h>

#include "commands/listing.h"
#include "commands/paths.h"
#include "host/host.h"
#include "output/report.h"

static constexpr uint64_t REPORT_CAUSES_MAX = 3;
static constexpr size_t REPORT_EVIDENCE_MAX = 4;
static constexpr char INDENT[] = "  ";
static constexpr char CONTINUED[] = "        ";

static const struct value *get_cell(const struct output *out, const struct value *cells,
				    const char *name)
{
	size_t index = 0;

	while (strcmp(out->columns.fields[index]->name, name) != 0)
		index++;
	return &cells[index];
}

/* Appends to out->scratch. @separator goes before @prefix unless the line is empty so far. */
static void add_part(struct output *out, const char *separator, const char *prefix,
		     const struct value *value)
{
	if (!value->type)
		return;
	buf_add_string(&out->scratch, out->scratch.length ? separator : "");
	buf_add_string(&out->scratch, prefix);
	output_add_value(out, &out->scratch, value);
}

/* Prints and empties out->scratch. @label fills the width of CONTINUED. */
static void print_line(struct output *out, const char *label)
{
	buf_printf(&out->buf, "%s%-*s", INDENT, (int)(strlen(CONTINUED) - strlen(INDENT)), label);
	output_add_wrapped(out, strlen(CONTINUED), CONTINUED, buf_get_string(&out->scratch));
	out->scratch.length = 0;
}

static void print_heading(struct output *out, const struct value *cells, bool is_first)
{
	const struct diagnose_request *request = out->state;
	const struct value *confidence = get_cell(out, cells, "confidence");
	const struct value *host = get_cell(out, cells, "host");
	bool is_bad = output_is_bad(confidence, false);

	buf_add_string(&out->buf, is_first ? "" : "\n");
	out->scratch.length = 0;
	if (is_first && request->inconclusive)
		buf_add_string(&out->scratch, "inconclusive");
	add_part(out, "; ", "", confidence);
	add_part(out, ": ", "", get_cell(out, cells, "code"));
	add_part(out, ": ", "", host);
	add_part(out, host->type ? " " : ": ", "", get_cell(out, cells, "link"));
	add_part(out, " ", "process ", get_cell(out, cells, "process"));
	buf_add_string(&out->buf, !out->color ? "" : is_bad ? COLOR_BAD : COLOR_HEADER);
	output_add_wrapped(out, 0, INDENT, buf_get_string(&out->scratch));
	buf_add_string(&out->buf, out->color ? COLOR_OFF : "");
	out->scratch.length = 0;
}

static void print_evidence(struct output *out, const struct value *item, const char *label)
{
	const struct value *values = value_get_entry(item, "values");
	const struct value *line = value_get_entry(item, "line");

	add_part(out, " ", "", value_get_entry(item, "host"));
	add_part(out, " ", "", value_get_entry(item, "link"));
	add_part(out, " ", "rank ", value_get_entry(values, "job-rank"));
	add_part(out, " ", "QP ", value_get_entry(values, "lqpn"));
	if (value_get_entry(item, "peer-host")->type) {
		add_part(out, " ", "to ", value_get_entry(item, "peer-host"));
		add_part(out, " ", "", value_get_entry(item, "peer-link"));
	}
	add_part(out, ": ", "", value_get_entry(item, "summary"));
	if (line->type) {
		add_part(out, " ", "(", value_get_entry(item, "source"));
		buf_printf(&out->scratch, ":%" PRIu64 ")", line->number);
	}
	print_line(out, label);
}

/* An item that only repeats the cause is left out, unless it adds the line of a log. */
static void print_reasons(struct output *out, const struct value *cells)
{
	const struct value *items = get_cell(out, cells, "evidence");
	uint64_t remaining_count = get_cell(out, cells, "evidence-count")->number;
	size_t printed_count = 0;

	for (uint32_t i = 0; i < items->length && printed_count < REPORT_EVIDENCE_MAX; i++) {
		const struct value *item = &items->items[i];

		remaining_count--;
		if (i || value_get_entry(item, "line")->type ||
		    value_compare(value_get_entry(item, "code"), get_cell(out, cells, "code")))
			print_evidence(out, item, printed_count++ ? "" : "why:");
	}
	if (!remaining_count)
		return;
	buf_printf(&out->scratch, "and %" PRIu64 " more", remaining_count);
	print_line(out, "");
}

/* A command stays on one line, to be pasted. Its comment is prose, and is wrapped. */
static void print_action(struct output *out, const struct value *action)
{
	const char *text, *comment;

	add_part(out, "", "", action);
	text = buf_get_string(&out->scratch);
	comment = *text == '#' ? text : strstr(text, "  # ");
	if (comment != text && *text)
		buf_printf(&out->buf, "%sdo:   %.*s\n", INDENT,
			   (int)(comment ? comment - text : (ptrdiff_t)out->scratch.length), text);
	if (comment) {
		buf_printf(&out->buf, "%s%s", INDENT, comment == text ? "do:   " : "      ");
		output_add_wrapped(out, strlen(CONTINUED), CONTINUED,
				   comment + strspn(comment, comment == text ? "# " : " "));
	}
	out->scratch.length = 0;
}

/* out->header holds the text of "not-examined", which only the first row has. */
static void print_cause(struct output *out, const struct value *cells)
{
	const struct value *gaps = get_cell(out, cells, "not-examined");
	bool is_gap = !get_cell(out, cells, "confidence")->type &&
		      ((const struct diagnose_request *)out->state)->inconclusive;

	/* A gap that is the row's summary is the first one. */
	for (uint32_t i = is_gap; i < gaps->length; i++) {
		buf_add_string(&out->header, out->header.length ? "; " : "not examined: ");
		output_add_value(out, &out->header, &gaps->items[i]);
	}
	if (out->rows >= REPORT_CAUSES_MAX)
		return;
	print_heading(out, cells, !out->rows);
	add_part(out, "", "", get_cell(out, cells, "summary"));
	buf_add_string(&out->buf, INDENT);
	output_add_wrapped(out, strlen(INDENT), INDENT, buf_get_string(&out->scratch));
	out->scratch.length = 0;
	print_reasons(out, cells);
	print_action(out, get_cell(out, cells, "action"));
}

static void print_footer(struct output *out)
{
	if (out->rows > REPORT_CAUSES_MAX)
		buf_printf(&out->buf, "\nand %" PRIu64 " more; -t lists them all\n",
			   out->rows - REPORT_CAUSES_MAX);
	if (out->header.length) {
		buf_add_char(&out->buf, '\n');
		output_add_wrapped(out, 0, INDENT, buf_get_string(&out->header));
	}
}

static const struct format diagnosis_format = { "diagnosis", .row = print_cause,
						.end = print_footer };

static int print_diagnosis(struct invocation *invocation, const char *const *paths, size_t count)
{
	static const struct report_layout layout = {
		.fields = "+evidence,evidence-count,not-examined"
	};
	CLEANUP(diagnose_logs_free_p) struct diagnose_logs *logs = nullptr;
	struct diagnose_request request = {};
	struct listing_command listing;
	int err = listing_command_open(&listing, invocation, &diagnose_object);

	if (!err && listing_command_is_plain(&listing)) {
		listing.out.format = &diagnosis_format;
		listing.out.layout = &layout;
		listing.out.state = &request;
	}
	err = err ?: listing_command_shape(&listing);
	if (!err && count)
		err = diagnose_read_paths(invocation->session->host, paths, count, &logs);
	if (!err) {
		request.logs = logs;
		query_set_results(listing.query, (struct view_results){ .diagnose = &request });
		err = listing_command_run(&listing);
	}
	listing_command_close(&listing);
	if (err || request.fault)
		return err ?: STATUS_FAULT;
	return request.inconclusive ? STATUS_INCOMPLETE : 0;
}

int run_diagnose(struct invocation *invocation)
{
	return invocation_run_with_paths(invocation, print_diagnosis);
}
