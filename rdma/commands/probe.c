// SPDX-License-Identifier: MIT
/* probe: sends packets and lists the results, or with --from lists those that captures have. */
#include "probe/probe.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "api/catalog.h"
#include "base/clock.h"
#include "base/number.h"
#include "commands/listing.h"
#include "host/host.h"
#include "views/probe/probe.h"

#define CLEAR_LINE "\r\033[K"
static constexpr uint64_t MEETING_TIMEOUT_DEFAULT = 60 * SECOND;
static constexpr size_t FAULTS_SHOWN_MAX = 20;
static constexpr size_t HOSTS_WIDTH_MAX = 32;

const struct option_spec probe_options[] = {
	{ "hosts", 0, "N", "Wait for this many hosts; by default the launcher's count" },
	{ "wait", 0, "SECONDS", "Start without the hosts that have not arrived by then (60)" },
	{ "fabric", .help = "Send MADs, to record the InfiniBand cables of the paths" },
	{ "bandwidth", .help = "Also measure RDMA writes at full speed, on idle hosts" },
	{},
};

static void print_progress(struct probe_progress progress, void *data)
{
	static const char *const stages[] = {
		[PROBE_STAGE_OPEN] = "opening the ports",
		[PROBE_STAGE_MEET] = "waiting for hosts",
		[PROBE_STAGE_EXCHANGE] = "sending packets",
		[PROBE_STAGE_BANDWIDTH] = "measuring bandwidth",
		[PROBE_STAGE_COLLECT] = "collecting results",
		[PROBE_STAGE_DONE] = "",
	};

	fprintf(stderr, CLEAR_LINE "%s", stages[progress.stage]);
	if (progress.total_count > 1)
		fprintf(stderr, ": %u of %u", progress.done_count, progress.total_count);
}

/* Escapes @text into out->scratch, and returns its width. */
static size_t escape_text(struct output *out, const char *text)
{
	struct value value = value_from_text(text);

	out->scratch.length = 0;
	output_add_value(out, &out->scratch, &value);
	return text_get_width(buf_get_string(&out->scratch), out->scratch.length);
}

/* The padding is owed to the next cell, so that no line ends in blanks. */
static void add_cell(struct output *out, size_t *padding, const char *text, size_t width,
		     const char *color)
{
	size_t text_width = escape_text(out, text);

	buf_add_repeated(&out->buf, ' ', *padding);
	buf_printf(&out->buf, "%s%s%s", out->color && color ? color : "",
		   buf_get_string(&out->scratch), out->color && color ? COLOR_OFF : "");
	*padding = width - MIN(width, text_width) + COLUMN_GAP;
}

static const char *get_cell_text(enum probe_result result)
{
	return result == PROBE_ISOLATED ? "-" : name_find_by_value(probe_results, result)->name;
}

static size_t get_rail_width(struct output *out, const struct probe_matrix *matrix, size_t rail)
{
	size_t width = escape_text(out, matrix->rails[rail]);

	for (size_t i = 0; i < matrix->row_count; i++)
		width = MAX(width, strlen(get_cell_text(matrix->rows[i].cells[rail])));
	return width;
}

/* Prints the rails from @first on that fit the terminal, and returns the index after them. */
static size_t print_block(struct output *out, const struct probe_matrix *matrix, size_t first,
			  size_t hosts_width)
{
	size_t end = first, padding = 0, widths[64];

	for (size_t line_width = hosts_width;
	     end < matrix->rail_count && end - first < ARRAY_SIZE(widths); end++) {
		widths[end - first] = get_rail_width(out, matrix, end);
		line_width += COLUMN_GAP + widths[end - first];
		if (line_width > output_get_width(out) && end > first)
			break;
	}
	add_cell(out, &padding, "HOST", hosts_width, COLOR_HEADER);
	for (size_t rail = first; rail < end; rail++)
		add_cell(out, &padding, matrix->rails[rail], widths[rail - first], COLOR_HEADER);
	for (const struct probe_matrix_row *row = matrix->rows;
	     row < matrix->rows + matrix->row_count; row++) {
		buf_add_char(&out->buf, '\n');
		padding = 0;
		add_cell(out, &padding, row->hosts, hosts_width, nullptr);
		if (escape_text(out, row->hosts) > hosts_width) {
			buf_add_char(&out->buf, '\n');
			padding = hosts_width + COLUMN_GAP;
		}
		for (size_t rail = first; rail < end; rail++)
			add_cell(out, &padding, get_cell_text(row->cells[rail]),
				 widths[rail - first],
				 probe_result_is_fault(row->cells[rail]) ? COLOR_BAD : nullptr);
	}
	buf_add_string(&out->buf, "\n\n");
	return end;
}

static void print_summary(struct output *out, const struct probe_matrix *matrix)
{
	const char *separator = ": ";

	out->scratch.length = 0;
	buf_printf(&out->scratch, "Paths among %zu host%s", matrix->host_count,
		   matrix->host_count == 1 ? "" : "s");
	for (const struct name *result = probe_results; result->name; result++)
		if (matrix->result_counts[result->value])
			buf_printf(&out->scratch, "%s%zu %s", MOVE(separator, ", "),
				   matrix->result_counts[result->value], result->name);
	buf_add_string(&out->scratch, *separator == ':' ? ": none." : ". --table lists them.");
	output_add_wrapped(out, 0, "  ", buf_get_string(&out->scratch));
}

static int print_matrix(const struct probe_matrix *matrix, void *data)
{
	struct output *out = data;
	size_t hosts_width = strlen("HOST");

	for (size_t i = 0; i < matrix->row_count; i++) {
		size_t width = escape_text(out, matrix->rows[i].hosts);

		hosts_width = width > HOSTS_WIDTH_MAX ? hosts_width : MAX(hosts_width, width);
	}
	for (size_t rail = 0; rail < matrix->rail_count;)
		rail = print_block(out, matrix, rail, hosts_width);
	for (size_t i = 0; i < MIN(matrix->fault_count, FAULTS_SHOWN_MAX); i++) {
		escape_text(out, matrix->faults[i]);
		buf_add_string(&out->buf, "fault: ");
		output_add_wrapped(out, strlen("fault: "), "  ", buf_get_string(&out->scratch));
	}
	if (matrix->fault_count > FAULTS_SHOWN_MAX)
		buf_printf(&out->buf, "%zu more faults\n", matrix->fault_count - FAULTS_SHOWN_MAX);
	print_summary(out, matrix);
	return output_flush(out);
}

static int parse_request(struct invocation *invocation, struct probe_request *request)
{
	const struct options *options = &invocation->options;
	const char *word = invocation->word_count ? invocation->words[0] : "";
	const char *hosts = option_get_value(options, "hosts");
	uint64_t host_count = 0;
	struct stat status;

	if (*word && word[strlen(word) - 1] == '/') {
		request->directory = *invocation->words++;
		invocation->word_count--;
	} else if (invocation->word_count % 2 && !stat(word, &status) && S_ISDIR(status.st_mode)) {
		return diag_usage(invocation->diag, "a directory needs a final slash, as in %s/",
				  word);
	}
	for (const struct option_spec *option = probe_options; option->name; option++)
		if (option_count_uses(options, "from") &&
		    (request->directory || option_count_uses(options, option->name)))
			return diag_usage(
				invocation->diag,
				"with --from, 'probe' lists recorded results; leave out %s%s",
				request->directory ? "" : "--", request->directory ?: option->name);
	if (!request->directory && (hosts || option_count_uses(options, "wait")))
		return diag_usage(invocation->diag,
				  "--%s needs a DIRECTORY/ in which the hosts meet",
				  hosts ? "hosts" : "wait");
	if (!request->directory && option_count_uses(options, "fabric"))
		return diag_usage(invocation->diag, "--fabric needs a DIRECTORY/ for the captures");
	if (hosts && (number_parse(hosts, PROBE_HOSTS_MAX, &host_count) || !host_count))
		return diag_usage(invocation->diag, "--hosts takes a number from 1 to %u, not '%s'",
				  PROBE_HOSTS_MAX, hosts);
	request->host_count = (uint32_t)host_count;
	request->bandwidth = option_count_uses(options, "bandwidth");
	return option_parse_seconds(options, "wait", false, &request->meeting_timeout);
}

static int send_probes(struct listing_command *listing, struct probe_request *request,
		       struct probe_outcome *outcome)
{
	struct invocation *invocation = listing->invocation;
	struct host *host = invocation->session->host;
	const struct capture_request capture = {
		.fabric = option_count_uses(&invocation->options, "fabric"),
		.probe_results = &outcome->fact,
	};
	int err = query_new(&request->ports, host, &probe_ports_object) ?:
			  command_add_filters(invocation, request->ports);

	request->report_progress = isatty(STDERR_FILENO) ? print_progress : nullptr;
	err = err ?: probe_execute(host, request, outcome);
	query_free(request->ports);
	if (!err && request->directory)
		err = capture_all(host, request->directory, &capture);
	return err   ?:
		       query_set(listing->query, PROBE_RESULTS,
				 buf_get_string(request->collects_all ? &outcome->all_results :
									&outcome->fact));
}

static void free_outcome(struct probe_outcome *outcome)
{
	buf_free(&outcome->fact);
	buf_free(&outcome->all_results);
}

int run_probe(struct invocation *invocation)
{
	/* It prints nothing, since the matrix replaces the rows. */
	static const struct format matrix_format = { "matrix" };
	struct probe_request request = { .meeting_timeout = MEETING_TIMEOUT_DEFAULT };
	CLEANUP(free_outcome) struct probe_outcome outcome = {};
	bool live = !option_count_uses(&invocation->options, "from"), fault = false;
	struct listing_command listing;
	struct probe_listener listener = { &fault, .data = &listing.out };
	int err = parse_request(invocation, &request);

	if (err)
		return err;
	err = listing_command_open(&listing, invocation, &probe_object) ?:
		      listing_command_shape(&listing);
	/* Filters select rows, which the matrix of recorded results would not show. */
	if (!err && listing_command_is_plain(&listing) && (live || !invocation->word_count)) {
		listing.out.format = &matrix_format;
		listener.print_matrix = print_matrix;
		request.collects_all = true;
	}
	if (!err)
		query_set_results(listing.query, (struct view_results){ .probe = &listener });
	if (!err && live)
		err = send_probes(&listing, &request, &outcome);
	err = err ?: listing_command_run(&listing);
	listing_command_close(&listing);
	return !err && fault ? STATUS_FAULT : err;
}
