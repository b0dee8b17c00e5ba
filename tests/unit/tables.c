// SPDX-License-Identifier: MIT
/*
 * Walks every field of every object. Each is given three made-up rows (absent, high, low), and
 * must be printed in every format, filtered and sorted, from its table row alone.
 */
#include <json-c/json.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/catalog.h"
#include "check.h"
#include "listing/listing.h"
#include "listing/query/session.h"
#include "model/address.h"
#include "output/output.h"

static struct session session;
static const struct object *object;
static const struct field *field;
static struct value samples[2];
static struct arena arena;
static bool filtering;

#define REQUIRE(condition)                                                                   \
	do {                                                                                 \
		if (!(condition))                                                            \
			FAIL("%s, field %s: %s (%s)", object->name, field->name, #condition, \
			     session.diag.error);                                            \
	} while (0)

static struct value make_sample_value(enum type type, unsigned int rank)
{
	struct value value = { .type = type, .style = field->style, .names = field->names };
	struct address *address;
	struct map_item *entry;
	struct value *item;

	switch (type) {
	case TYPE_TEXT:
	case TYPE_DEVICE:
	case TYPE_LINK:
		value_set_text(
			&value,
			arena_printf(&arena, type == TYPE_LINK ? "name%u/1" : "name%u", 9 + rank));
		break;
	case TYPE_ADDRESS:
		value.address = address = arena_alloc(&arena, sizeof(*address));
		address_parse(address, rank ? "2001:db8::2" : "2001:db8::1");
		break;
	case TYPE_BYTES:
		value.bytes = (const uint8_t *)(rank ? "\x02\xff" : "\x01\xff");
		value.length = 2;
		break;
	case TYPE_LIST:
		value.items = item = arena_alloc(&arena, sizeof(*item));
		*item = make_sample_value(field->item, rank);
		value.length = 1;
		break;
	case TYPE_MAP:
		value.entries = entry = arena_alloc(&arena, sizeof(*entry));
		*entry = (struct map_item){ rank ? "key_b" : "key_a", value_from_number(rank) };
		value.length = 1;
		break;
	case TYPE_RANGE:
		value.range = (struct range){ 10 * rank + 1, 10 * rank + 3 };
		break;
	case TYPE_REAL:
		value.real = rank + 0.5;
		break;
	case TYPE_TIME:
		value.number = (rank + 1) * 1000000000ULL;
		break;
	case TYPE_ANY:
		return value_from_number(rank);
	default:
		value.number = type == TYPE_BOOL ? rank : rank + 1;
	}
	return value;
}

static int list_samples(struct listing *listing)
{
	const struct value rows[] = { { .type = TYPE_ABSENT }, samples[1], samples[0] };
	int err = 0;

	/* The absent row would pass the filter of a scope, as it is meant to. */
	for (size_t i = filtering && field->flags & FIELD_SCOPE; !err && i < ARRAY_SIZE(rows);
	     i++) {
		for (size_t j = 0; j < listing->row.count; j++)
			row_put(&listing->row, listing->row.fields[j].name, rows[0]);
		row_put(&listing->row, field->name, rows[i]);
		err = listing_emit(listing);
	}
	return err;
}

static struct query *new_query(void)
{
	struct object *mock = arena_copy(&arena, object, sizeof(*object));
	struct query *query;

	mock->list = list_samples;
	mock->finish = nullptr;
	REQUIRE(!query_new(&query, session.host, mock));
	return query;
}

static const char *format_listing(const struct format *format, const char *filter, const char *sort)
{
	struct output out = { format, &session.diag, .fd = memfd_create("output", 0),
			      .no_header = true };
	struct shape shape = { field->name, sort, .json = format->json, .flat = format->flat };
	struct receiver receiver = output_get_receiver(&out);
	struct query *query = new_query();
	struct buf text = {};
	const char *result;

	filtering = filter;
	REQUIRE(!filter || !query_where(query, field->name, filter));
	REQUIRE(!query_set_shape(query, &shape) && !query_run(query, &receiver) &&
		!output_end(&out));
	REQUIRE(!lseek(out.fd, 0, SEEK_SET) && !buf_read(&text, out.fd, 1 << 20));
	result = arena_string(&arena, buf_get_string(&text));
	buf_free(&text);
	close(out.fd);
	output_free(&out);
	query_free(query);
	return result;
}

/* As a user would type it to select the sample. */
static const char *format_filter_value(unsigned int rank)
{
	struct buf text = {};
	const char *result;

	if (samples[rank].type == TYPE_MAP)
		return samples[rank].entries[0].key;
	if (samples[rank].type == TYPE_LIST && field->item == TYPE_MAP)
		return samples[rank].items[0].entries[0].key;
	value_format(&text, &samples[rank]);
	result = arena_string(&arena, buf_get_string(&text));
	buf_free(&text);
	return result;
}

static void for_each_field(void (*check)(void))
{
	size_t fields = 0;

	for (size_t i = 0; (object = catalog[i]); i++) {
		struct query *query;

		CHECK(!query_new(&query, session.host, object));
		for (size_t j = 0; (field = query_get_field_at(query, j)); j++, fields++) {
			samples[0] = make_sample_value(field->type, 0);
			samples[1] = make_sample_value(field->type, 1);
			check();
			arena_reset(&arena);
		}
		query_free(query);
	}
	CHECK(fields > 100);
}

static void check_row(void)
{
	struct query *query = new_query();
	size_t namesakes = 0;

	for (const struct field *other = object->fields; other->name; other++)
		namesakes += !strcmp(other->name, field->name);
	REQUIRE(namesakes <= 1 &&
		(strcmp(field->name, "count") != 0 || field->type == TYPE_NUMBER));
	REQUIRE(field->help && *field->help && field->type && !strpbrk(field->name, ",+"));
	REQUIRE(field->names || (field->type != TYPE_ENUM && field->type != TYPE_FLAGS));
	REQUIRE(field->item || (field->type != TYPE_LIST && field->type != TYPE_MAP));
	REQUIRE(!field->also || query_find_field(query, field->also));
	for (char *name = field->json ? strtok(arena_string(&arena, field->json), ",") : nullptr;
	     name; name = strtok(nullptr, ","))
		REQUIRE(query_find_field(query, name));
	query_free(query);
}

static void check_shown(void)
{
	struct json_object *rows =
		json_tokener_parse(format_listing(&json_format, nullptr, nullptr));

	REQUIRE(rows && json_object_array_length(rows) == 3);
	REQUIRE(!json_object_object_length(json_object_array_get_idx(rows, 0)));
	/* JSON has other fields instead of some, and those are checked in their turn. */
	REQUIRE(field->json || json_object_object_length(json_object_array_get_idx(rows, 1)) == 1);
	json_object_put(rows);
	for (size_t i = 0; formats[i]; i++)
		REQUIRE((formats[i]->json && field->json) ||
			strcmp(format_listing(formats[i], format_filter_value(0), nullptr),
			       format_listing(formats[i], format_filter_value(1), nullptr)) != 0);
}

static void check_filtered(void)
{
	const char *low = format_listing(&text_format, format_filter_value(0), nullptr),
		   *high = format_listing(&text_format, format_filter_value(1), nullptr);

	REQUIRE(!strcmp(format_listing(&text_format, nullptr, nullptr),
			arena_printf(&arena, "\n%s%s", high, low)));
	REQUIRE(*low && *high);
	REQUIRE(!strcmp(format_listing(&text_format,
				       arena_printf(&arena, "^%s", format_filter_value(0)),
				       nullptr),
			high));
}

static void check_sorted(void)
{
	const char *low = format_listing(&text_format, format_filter_value(0), nullptr),
		   *high = format_listing(&text_format, format_filter_value(1), nullptr);

	REQUIRE(!strcmp(format_listing(&text_format, nullptr, field->name),
			arena_printf(&arena, "%s%s\n", low, high)));
	REQUIRE(!strcmp(
		format_listing(&text_format, nullptr, arena_printf(&arena, "-%s", field->name)),
		arena_printf(&arena, "%s%s\n", high, low)));
}

static void check_alias(void)
{
	const struct shape shape = { field->alias, field->alias, field->alias };
	struct query *query = new_query();

	REQUIRE(!field->alias || (!query_set_shape(query, &shape) &&
				  query_find_field(query, field->alias) ==
					  query_find_filter_field(query, field->alias)));
	query_free(query);
}

static void every_table_row_is_complete(void)
{
	for_each_field(check_row);
}

static void every_field_is_shown_in_every_format(void)
{
	for_each_field(check_shown);
}

static void every_field_is_a_filter(void)
{
	for_each_field(check_filtered);
}

static void every_alias_of_a_filter_works_in_fields_sort_and_count_by(void)
{
	for_each_field(check_alias);
}

static void every_field_sorts_with_absent_values_last(void)
{
	for_each_field(check_sorted);
}

int main(void)
{
	CHECK(!session_open(&session, nullptr, nullptr));
	RUN(every_table_row_is_complete);
	RUN(every_field_is_shown_in_every_format);
	RUN(every_field_is_a_filter);
	RUN(every_alias_of_a_filter_works_in_fields_sort_and_count_by);
	RUN(every_field_sorts_with_absent_values_last);
	session_close(&session);
	arena_free(&arena);
	return 0;
}
