// SPDX-License-Identifier: MIT
/* A field that code names and its object lacks fails the listing, and never reads as absent. */
#include "check.h"
#include "listing/listing.h"
#include "listing/query/query.h"
#include "listing/query/session.h"

/* The names that the object's code writes and that the visitor reads. */
static const char *object_writes, *visitor_reads;

static int list(struct listing *listing)
{
	row_put(&listing->row, object_writes, value_from_number(7));
	return listing_emit(listing);
}

static const struct field fields[] = {
	{ "size", "A number", NUMBER },
	{ "spare", "A number that no row has", NUMBER },
	{},
};

static const struct object thing_object = { .name = "thing", .fields = fields, .list = list };

static int read_row(struct row *row, void *data)
{
	row_get(row, visitor_reads);
	return 0;
}

static void check_listing(const char *in_object, const char *in_visitor, const char *error)
{
	struct session session = {};
	struct query *query;

	object_writes = in_object;
	visitor_reads = in_visitor;
	CHECK_INT(session_open(&session, nullptr, nullptr), 0);
	CHECK_INT(session_replay(&session, "tests/data/demo.capture"), 0);
	CHECK_INT(query_new(&query, session.host, &thing_object), 0);
	CHECK_INT(query_each(query, read_row, nullptr), error ? -EINVAL : 0);
	if (error)
		CHECK_STR(session.diag.error, error);
	query_free(query);
	session_close(&session);
}

static void a_field_that_is_only_absent_is_no_error(void)
{
	check_listing("size", "spare", nullptr);
}

static void a_misnamed_field_in_an_object_fails_the_listing(void)
{
	check_listing("sise", "size", "internal error: thing has no field 'sise'");
}

static void a_misnamed_field_in_a_visitor_fails_the_listing(void)
{
	check_listing("size", "sise", "internal error: thing has no field 'sise'");
}

int main(void)
{
	RUN(a_field_that_is_only_absent_is_no_error);
	RUN(a_misnamed_field_in_an_object_fails_the_listing);
	RUN(a_misnamed_field_in_a_visitor_fails_the_listing);
}
