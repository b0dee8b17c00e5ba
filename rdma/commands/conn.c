// SPDX-License-Identifier: MIT
/* conn: a listing that, on a terminal, ends with a summary of its problems. */
#include "views/conn/conn.h"

#include "commands/listing.h"

const struct option_spec conn_options[] = {
	{ "window", 0, "SECONDS",
	  "Time between the samples of each QP (1, and up to 21 for a stall)" },
	{},
};

struct conn_summary {
	struct output *out;
	struct buf paragraphs; /* Escaped text; each paragraph ends with a NUL. */
	struct buf verdicts, omitted;
};

static void add_text(struct conn_summary *summary, const char *prefix, const char *text)
{
	struct value value = value_from_text(text);

	buf_add_string(&summary->paragraphs, prefix);
	output_add_value(summary->out, &summary->paragraphs, &value);
}

static void end_paragraph(struct conn_summary *summary)
{
	buf_add(&summary->paragraphs, ".", sizeof("."));
}

static int store_line(const struct conn_summary_line *line, void *data)
{
	struct conn_summary *summary = data;
	struct buf *list = line->kind == SUMMARY_VERDICT ? &summary->verdicts : &summary->omitted;

	if (line->kind != SUMMARY_PROBLEM) {
		buf_printf(list, "%s%s", list->length ? ", " : "", line->text);
		return 0;
	}
	add_text(summary, "", line->text);
	if (line->cause)
		add_text(summary, ": ", line->cause);
	end_paragraph(summary);
	return 0;
}

static void add_totals(struct conn_summary *summary)
{
	add_text(summary, summary->verdicts.length ? "In all: " : "No connected QPs",
		 buf_get_string(&summary->verdicts));
	end_paragraph(summary);
	if (summary->omitted.length) {
		add_text(summary, "Not listed: ", buf_get_string(&summary->omitted));
		end_paragraph(summary);
	}
	summary->paragraphs.failed |= summary->verdicts.failed || summary->omitted.failed;
}

static int print_summary(struct output *out, const struct buf *paragraphs)
{
	if (paragraphs->failed)
		return diag_no_memory(out->diag);
	for (size_t at = 0; at < paragraphs->length; at += strlen(paragraphs->data + at) + 1) {
		buf_add_string(&out->buf, at ? "" : "\n");
		output_add_wrapped(out, 0, "  ", paragraphs->data + at);
	}
	return output_flush(out);
}

int run_conn(struct invocation *invocation)
{
	struct listing_command listing;
	struct conn_summary summary = { &listing.out };
	struct conn_listener listener = { store_line, &summary };
	int err = listing_command_open(&listing, invocation, &conn_object);
	bool is_plain = !err && listing_command_is_plain(&listing);

	if (is_plain)
		query_set_results(listing.query, (struct view_results){ .conn = &listener });
	err = err ?: listing_command_shape(&listing);
	err = err ?: listing_command_run(&listing);
	if (!err && is_plain)
		add_totals(&summary);
	err = err ?: print_summary(&listing.out, &summary.paragraphs);
	buf_free(&summary.paragraphs);
	buf_free(&summary.verdicts);
	buf_free(&summary.omitted);
	listing_command_close(&listing);
	return err;
}
