// SPDX-License-Identifier: MIT
/* compare: a terminal gets the rows host by host. */
#include <inttypes.h>

#include "analysis/fleet/kind.h"
#include "commands/listing.h"
#include "commands/paths.h"
#include "views/views.h"

#define INDENT "  "
#define CONTINUED "      "

static const struct value *get_cell(const struct output *out, const struct value *cells,
				    const char *name)
{
	size_t index = 0;

	while (strcmp(out->columns.fields[index]->name, name) != 0)
		index++;
	return &cells[index];
}

static void add_cell(struct output *out, const char *before, const struct value *value)
{
	if (!value->type)
		return;
	buf_add_string(&out->scratch, before);
	output_add_value(out, &out->scratch, value);
}

/* out->header holds the heading of the previous row. */
static void print_heading(struct output *out, const struct value *hosts, uint64_t count)
{
	out->scratch.length = 0;
	add_cell(out, "", hosts);
	if (count > 1)
		buf_printf(&out->scratch, " (%" PRIu64 " hosts)", count);
	if (!strcmp(buf_get_string(&out->scratch), buf_get_string(&out->header)))
		return;
	buf_add_string(&out->buf, out->color ? COLOR_HEADER : "");
	buf_add(&out->buf, out->scratch.data, out->scratch.length);
	buf_add_string(&out->buf, out->color ? COLOR_OFF "\n" : "\n");
	out->header.length = 0;
	buf_add(&out->header, out->scratch.data, out->scratch.length);
}

static void print_difference(struct output *out, const struct value *cells)
{
	uint64_t kind = get_cell(out, cells, "kind")->number,
		 others = get_cell(out, cells, "usual-count")->number;

	print_heading(out, get_cell(out, cells, "hosts"),
		      get_cell(out, cells, "odd-count")->number);
	out->scratch.length = 0;
	add_cell(out, "", get_cell(out, cells, "about"));
	add_cell(out, " ", get_cell(out, cells, "fact"));
	add_cell(out, " ", get_cell(out, cells, "item"));
	add_cell(out, ": ", get_cell(out, cells, "odd"));
	if (kind == COMPARE_SHARED)
		buf_add_string(&out->scratch, "; shared, but must be unique");
	else if (kind == COMPARE_HIGH)
		buf_add_string(&out->scratch, "; the median is");
	else if (!others)
		buf_add_string(&out->scratch, "; nothing shows which is right");
	else
		buf_printf(&out->scratch, "; on %" PRIu64 " other%s:", others,
			   others == 1 ? "" : "s");
	add_cell(out, " ", get_cell(out, cells, "usual"));
	buf_add_string(&out->buf, INDENT);
	output_add_wrapped(out, strlen(INDENT), CONTINUED, buf_get_string(&out->scratch));
}

/* A table would cut the long values short. This needs the default columns. */
static const struct format by_host_format = { "by-host", .row = print_difference };

/* Where a program may be reading, only the absence of rows is reported, and on standard error. */
static int print_summary(struct output *out, size_t hosts, size_t all, uint64_t shown)
{
	bool plain = out->format == &by_host_format;

	if (hosts < 2 || (shown && !plain))
		return 0;
	out->scratch.length = 0;
	if (shown && shown < all)
		buf_printf(&out->scratch, "%" PRIu64 " of ", shown);
	if (all)
		buf_printf(&out->scratch, "%zu difference%s", all, all == 1 ? "" : "s");
	else
		buf_add_string(&out->scratch, plain ? "No differences" : "no differences");
	buf_printf(&out->scratch, " among %zu hosts%s", hosts,
		   all && !shown ? ", but none is selected" : "");
	if (!plain) {
		log_message("%s", buf_get_string(&out->scratch));
		return 0;
	}
	buf_printf(&out->buf, "%s%s.\n", shown ? "\n" : "", buf_get_string(&out->scratch));
	return output_flush(out);
}

static int print_comparison(struct invocation *invocation)
{
	size_t hosts = 0, differences = 0;
	struct compare_result result = { &hosts, &differences };
	struct listing_command listing;
	int err = listing_command_open(&listing, invocation, &compare_object);
	uint64_t shown;

	if (!err && listing_command_is_plain(&listing))
		listing.out.format = &by_host_format;
	if (!err) {
		query_set_results(listing.query, (struct view_results){ .compare = &result });
		err = listing_command_shape(&listing);
	}
	if (!err) {
		struct receiver receiver = output_get_receiver(&listing.out);

		err = query_run(listing.query, &receiver);
		shown = listing.out.rows;
		err = listing_command_end(&listing, err) ?:
			      print_summary(&listing.out, hosts, differences, shown);
	}
	listing_command_close(&listing);
	return err;
}

static int compare_captures(struct invocation *invocation, const char *const *paths, size_t count)
{
	int err = count ? session_replay_all(invocation->session, paths, count) : 0;

	return err ?: print_comparison(invocation);
}

int run_compare(struct invocation *invocation)
{
	return invocation_run_with_paths(invocation, compare_captures);
}
