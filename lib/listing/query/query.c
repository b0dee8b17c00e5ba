// SPDX-License-Identifier: MIT
/* Building a query and listing its rows. */
#include <stdlib.h>

#include "host/timeout.h"
#include "listing/hosts/each_host.h"
#include "listing/hosts/row_netns.h"
#include "listing/query/internal.h"

int query_add_field(struct query *query, const struct field *field)
{
	struct row *row = &query->listing.row;

	if (row->count == ROW_FIELDS_MAX)
		return diag_usage(query->listing.diag, "more than %d fields are in use",
				  ROW_FIELDS_MAX);
	query->fields[row->count++] = *field;
	return 0;
}

const struct field *query_get_field_at(const struct query *query, size_t index)
{
	return index < query->listing.row.count ? &query->fields[index] : nullptr;
}

static bool has_field_among(const struct query *query, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (query->fields[i].name[0] == name[0] && !strcmp(query->fields[i].name, name))
			return true;
	return false;
}

static int add_fields(struct query *query, const struct object *object)
{
	const char *shown = object->shows, *name;
	int err = 0;

	while (!err && (name = query_next_word(query, &shown)))
		for (const struct field *field = object->extends->fields; field->name; field++)
			if (!strcmp(field->name, name))
				err = query_add_field(query, field);
	for (const struct object *from = object; from; from = from->extends) {
		/* The names within one table are unique. */
		size_t earlier_count = query->listing.row.count;

		for (const struct field *field = from->fields; !err && field->name; field++) {
			struct field copy = *field;

			if (from != object) {
				copy.level = LEVEL_EXTRA;
				copy.flags &= ~(unsigned int)FIELD_JSON_ALWAYS;
			}
			if (!has_field_among(query, earlier_count, field->name))
				err = query_add_field(query, &copy);
		}
	}
	if (!err && !object->host_independent)
		err = query_add_field(query, &host_field);
	if (!err && !object->host_independent && !object->endless &&
	    !row_find_field(&query->listing.row, netns_field.name))
		err = query_add_field(query, &netns_field);
	return err;
}

int query_new(struct query **result, struct host *host, const struct object *object)
{
	struct query *query = malloc(sizeof(*query));

	*result = query;
	if (!query)
		return diag_no_memory(host->diag);
	memset(query, 0, offsetof(struct query, fields));
	query->listing.host = host;
	query->listing.diag = host->diag;
	query->listing.object = object;
	query->listing.row.listing = &query->listing;
	query->listing.row.fields = query->fields;
	query->listing.hosts = host_get_list(host);
	return query->listing.hosts ? add_fields(query, object) : diag_no_memory(host->diag);
}

void query_free(struct query *query)
{
	if (!query)
		return;
	caches_clear(&query->listing.state);
	arena_free(&query->listing.row.arena);
	arena_free(&query->arena);
	free(query);
}

/* A negated filter on one port would make an object without ports drop the whole device. */
static bool is_filter_applicable(const struct filter *filter, const struct query *query)
{
	const struct field *link = query_find_filter_field(query, "link");

	if (filter->field->type == TYPE_LINK)
		return !filter->negated || (link && link->type == TYPE_LINK);
	return filter->field->type == TYPE_DEVICE;
}

int query_new_within(struct query **query, const struct listing *outer, const struct object *object)
{
	int err = query_new(query, outer->host, object);

	if (!err)
		(*query)->listing.only_device = outer->only_device;
	for (size_t i = 0; !err && i < outer->filter_count; i++) {
		const struct filter *filter = &outer->filters[i];

		if (is_filter_applicable(filter, *query))
			err = query_where(*query, filter->field->type == TYPE_LINK ? "link" : "dev",
					  filter->text);
	}
	return err;
}

const struct object *query_get_object(const struct query *query)
{
	return query->listing.object;
}

bool query_has_several_hosts(const struct query *query)
{
	return query->listing.hosts->several;
}

const char *query_get_host_name(const struct query *query)
{
	return host_get_name(query->listing.host);
}

void query_set_level(struct query *query, enum level level)
{
	query->listing.level = level;
	query->listing.mirrors_rdma = true;
	query->listing.hides_driver_qps = level < LEVEL_DRIVER;
}

int query_set(struct query *query, const char *name, const char *value)
{
	struct listing *listing = &query->listing;
	const struct parameter *parameter = object_find_parameter(listing->object, name);
	const char **argument;

	if (!parameter)
		return diag_usage(listing->diag, "%s takes no '%s'", listing->object->name, name);
	argument = &listing->arguments[parameter - listing->object->parameters];
	if (*argument && parameter->keyword)
		return diag_usage(listing->diag, "'%s' can be given only once", name);
	*argument = value;
	return 0;
}

void query_set_results(struct query *query, struct view_results results)
{
	query->listing.results = results;
}

static int list_in_snapshot(struct listing *listing)
{
	const struct object *object = listing->object;
	int err = snapshot_begin(listing->host);

	if (err)
		return err;
	if (object->list)
		err = object->list(listing);
	else if (object->list_port)
		err = listing_each_port(listing, object->list_port);
	else
		err = listing_each_device(listing, object->list_device);
	err = host_get_fatal_error(listing->host) ?: err;
	timed_out_report(listing->host, err);
	snapshot_end(listing->host);
	return err;
}

static bool has_results(const struct view_results *results)
{
	return results->compare || results->conn || results->doctor || results->gid_pick ||
	       results->qp_dump;
}

static int stop_at_first_row(struct row *row, void *data)
{
	return ROW_STOP;
}

/* Each of several hosts is listed as if it were the first. */
static int list_host(struct listing *listing)
{
	unsigned long earlier_rows = listing->rows;
	int err;

	listing->rows = 0;
	err = list_in_snapshot(listing);
	listing->rows += earlier_rows;
	if (!listing->hosts->several)
		return err;
	caches_clear(&listing->state);
	row_clear(&listing->row);
	listing->row.item = nullptr;
	listing->row.device = nullptr;
	listing->row.has_port = false;
	if (err < 0 || !listing->halted)
		return err < 0 ? err : 0;
	if (!has_results(&listing->results))
		return ROW_STOP;
	/* No more rows are needed, but the other results, such as a fault, cover every host. */
	listing->visit = stop_at_first_row;
	listing->halted = false;
	return 0;
}

/*
 * An endless listing begins a new snapshot whenever it reads. An outer listing may be in the middle
 * of its own, so the endless one gets a host to itself.
 */
static int list_endlessly(struct listing *listing)
{
	struct host *shared = listing->host, *own;
	int err;

	if (host_is_replay(shared))
		return diag_usage(listing->diag, "a capture contains no events; leave out --from");
	own = host_new(listing->diag);
	if (!own)
		return diag_no_memory(listing->diag);
	own->io_timeout = shared->io_timeout;
	listing->host = own;
	err = listing->object->list(listing);
	listing->host = shared;
	host_free(own);
	return err;
}

int query_list(struct query *query, row_fn *visit, void *data)
{
	struct listing *listing = &query->listing;
	int err;

	listing->visit = visit;
	listing->data = data;
	listing->rows = 0;
	listing->halted = false;
	listing->diag->usage = false;
	row_clear(&listing->row);
	if (listing->object->endless)
		err = list_endlessly(listing);
	else if (listing->object->host_independent)
		err = list_in_snapshot(listing);
	else
		err = listing_each_host(listing, list_host);
	listing->row.item = nullptr;
	listing->row.device = nullptr;
	return err > 0 ? 0 : err;
}

int query_each(struct query *query, row_fn *visit, void *data)
{
	int err = query->unchecked_names ? query_check_names(query) : 0;

	err = err ?: query_list(query, visit, data);
	if (!err)
		query_warn_unmatched_names(query);
	return err;
}

bool query_admits(const struct query *query, const char *device)
{
	return listing_admits(&query->listing, device, PORT_ANY);
}
