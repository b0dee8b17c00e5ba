/* The trace of a listing's proof shows each pass, datagram and gap, and what proved the tail. */
#include "model_listing.h"

static struct buf trace;

static void record_trace(enum trace_part part, const char *message)
{
	buf_printf(&trace, "%s\n", message);
}

static const char *list_traced(unsigned int parts)
{
	trace.length = 0;
	begin_listing();
	out.diag.traced = parts;
	out.diag.trace = record_trace;
	CHECK_INT(finish_listing((struct table_read){}), 0);
	return buf_get_string(&trace);
}

static void destroy_two_after_the_first_datagram(void)
{
	if (!model.fills)
		return;
	destroy_row(0);
	destroy_row(0);
	model.on_step = nullptr;
}

/* This is the worked example of docs/development/complete-listings.md. */
static void the_trace_shows_how_gets_find_the_rows_that_a_dump_skipped(void)
{
	fill_table(&mr_table, 25, (struct workload){ .padding = 3000 });
	model.on_step = destroy_two_after_the_first_datagram;
	CHECK_STR(list_traced(TRACE_PROOF),
		  "model0 mr: pass 1 starts\n"
		  "model0 mr: the kernel counts 25\n"
		  "model0 mr: datagram 1: rows 10, bytes 30280, spare 1464\n"
		  "model0 mr: proved 0-11: the datagram spans them\n"
		  "model0 mr: datagram 2: rows 10, bytes 30280, spare 1464\n"
		  "model0 mr: proved 14-23: the datagram spans them\n"
		  "model0 mr: datagram 3: rows 3, bytes 9112, spare 22632\n"
		  "model0 mr: proved 24-26: the datagram spans them\n"
		  "model0 mr: proved 24-4294967295: the last datagram had space for another row\n"
		  "model0 mr: gets of the gap 12-13: rows 2\n"
		  "model0 mr: pass 1 ends; gaps: none\n");
	CHECK_INT(out.rows, 25);
}

static void the_trace_shows_what_proved_the_tail(void)
{
	fill_table(&mr_table, 0, (struct workload){});
	CHECK(strstr(list_traced(TRACE_PROOF), "proved 0-4294967295: the table is empty\n"));
	fill_table(&mr_table, 10, (struct workload){ .padding = 3000 });
	CHECK(strstr(list_traced(TRACE_PROOF),
		     "proved 12-4294967295: the rows reached the count\n"));
	fill_table(&qp_table, 10, (struct workload){ .padding = 3000 });
	CHECK(strstr(list_traced(TRACE_PROOF),
		     "pass 1 ends; gaps: 12-50331647\nmodel0 qp: pass 2 starts\n"));
	CHECK(strstr(buf_get_string(&trace),
		     "proved 12-4294967295: two dumps had the same rows\n"));
}

static void the_trace_shows_gets_that_replace_a_dump(void)
{
	fill_table(&mr_table, 41000, (struct workload){});
	CHECK(strstr(list_traced(TRACE_PROOF), "gets upward from "));
	fill_table(&qp_table, 10, (struct workload){});
	model.rows[5].status = -EINVAL;
	CHECK(strstr(list_traced(TRACE_PROOF), "the driver cannot query a QP (Invalid argument)"));
}

static void only_the_selected_parts_are_traced(void)
{
	fill_table(&mr_table, 10, (struct workload){});
	CHECK_STR(list_traced(0), "");
	CHECK_STR(list_traced(TRACE_REQUESTS), "nldev 9 1=0 97=1\nnldev 13 dump 1=0\n");
}

int main(void)
{
	RUN(the_trace_shows_how_gets_find_the_rows_that_a_dump_skipped);
	RUN(the_trace_shows_what_proved_the_tail);
	RUN(the_trace_shows_gets_that_replace_a_dump);
	RUN(only_the_selected_parts_are_traced);
}
