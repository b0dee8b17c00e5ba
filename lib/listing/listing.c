// SPDX-License-Identifier: MIT
#include "listing/listing.h"
#include "source/nldev/elsewhere.h"

/* Declares the variable "filter". */
#define FOR_EACH_FILTER(listing)                               \
	for (const struct filter *filter = (listing)->filters; \
	     filter < (listing)->filters + (listing)->filter_count; filter++)

const struct parameter *object_find_parameter(const struct object *object, const char *name)
{
	for (const struct parameter *known = object->parameters; known && known->name; known++)
		if (!strcmp(known->name, name))
			return known;
	return nullptr;
}

static int check_row(struct listing *listing)
{
	if (listing->row.arena.failed)
		return diag_no_memory(listing->diag);
	if (listing->row.misnamed)
		return host_set_fatal(listing->host,
				      diag_fail(listing->diag, -EINVAL,
						"internal error: %s has no field '%s'",
						listing->object->name, listing->row.misnamed));
	return host_get_fatal_error(listing->host);
}

static int filter_and_visit(struct listing *listing)
{
	struct row *row = &listing->row;
	int err = 0;

	if (listing_excludes_index(listing, row->device))
		return 0;
	FOR_EACH_FILTER(listing) {
		if (!filter_passes(filter, row))
			return 0;
		if (filter->field->flags & FIELD_TRIM)
			filter_trim(filter, row);
	}
	if (listing->object->finish)
		err = listing->object->finish(listing);
	if (err)
		return err == ROW_DROP ? 0 : err;
	err = listing->visit(row, listing->data);
	listing->halted = err;
	return err;
}

int listing_emit(struct listing *listing)
{
	int err = filter_and_visit(listing);

	listing->rows++;
	row_clear(&listing->row);
	return err < 0 ? err : check_row(listing) ?: err;
}

int listing_emit_attrs(const struct attrs *attrs, void *data)
{
	struct listing *listing = data;
	int err;

	listing->row.attrs = attrs;
	err = listing_emit(listing);
	listing->row.attrs = nullptr;
	return err;
}

static bool selects_devices(const struct filter *filter)
{
	return filter->field->type == TYPE_DEVICE || filter->field->type == TYPE_LINK;
}

bool listing_admits(const struct listing *listing, const char *device, int64_t port)
{
	FOR_EACH_FILTER(listing)
		if (selects_devices(filter) && !filter_admits(filter, device, port))
			return false;
	return true;
}

bool listing_selects_devices(const struct listing *listing)
{
	FOR_EACH_FILTER(listing)
		if (selects_devices(filter) || !strcmp(filter->field->name, "ifindex"))
			return true;
	return false;
}

static int check_named_device(struct host *host, struct host *other, const struct term *term)
{
	const struct device *device;
	int err;

	if (other && !host_find_device(other, term->literal, &device))
		host = other;
	err = host_find_device(host, term->literal, &device);
	if (err == -ENODEV && device_is_elsewhere(host, term->literal))
		diag_add_context(host->diag,
				 "%s; another network namespace has it, so add --all-netns",
				 host->diag->error);
	return err || term->port < 0 ? err : device_check_port(host, device, (uint64_t)term->port);
}

/* Whether @term is known to exist without a search, since query_where_device() selected it. */
static bool names_only_device(const struct listing *listing, struct host *host,
			      const struct term *term)
{
	const struct device *device = listing->only_device;

	return device && device == host_find_cached_device(host, device->index) &&
	       !strcmp(term->literal, device->name) &&
	       (term->port < 0 ||
		(term->port >= device->first_port && term->port <= device->last_port));
}

int listing_check_named_devices(const struct listing *listing, struct host *host,
				struct host *other)
{
	int err = 0;

	FOR_EACH_FILTER(listing) {
		size_t count = selects_devices(filter) && !filter->negated ? filter->count : 0;

		for (size_t i = 0; !err && i < count; i++)
			if (filter->terms[i].literal &&
			    !names_only_device(listing, host, &filter->terms[i]))
				err = check_named_device(host, other, &filter->terms[i]);
	}
	return err;
}

const struct filter *listing_find_failed_filter(struct listing *listing,
						bool (*relevant)(const struct field *field))
{
	FOR_EACH_FILTER(listing)
		if ((!relevant || relevant(filter->field)) && !filter_passes(filter, &listing->row))
			return filter;
	return nullptr;
}

bool listing_has_positive_filter(const struct listing *listing, const char *name)
{
	FOR_EACH_FILTER(listing)
		if (!filter->negated && !strcmp(filter->field->name, name))
			return true;
	return false;
}

bool listing_accepts(struct listing *listing, const char *name, struct value value)
{
	bool accepted = true;

	row_put(&listing->row, name, value);
	FOR_EACH_FILTER(listing)
		if (!strcmp(filter->field->name, name))
			accepted = accepted && filter_passes(filter, &listing->row);
	row_clear(&listing->row);
	return accepted;
}

bool listing_get_single_value(const struct listing *listing, const struct field *field,
			      uint64_t *number)
{
	FOR_EACH_FILTER(listing)
		if (filter->field == field && filter_get_single_value(filter, number))
			return true;
	return false;
}

int listing_check_values(struct listing *listing, const char *name,
			 int (*check)(const char *value, struct diag *diag))
{
	const struct field *field = row_find_field(&listing->row, name);
	int err = 0;

	if (!field)
		listing->row.misnamed = name;
	FOR_EACH_FILTER(listing)
		for (size_t i = 0; !err && filter->field == field && i < filter->count; i++)
			if (filter->terms[i].literal)
				err = check(filter->terms[i].literal, listing->diag);
	return err;
}

const char *listing_get_argument(const struct listing *listing, const char *name)
{
	const struct parameter *parameter = object_find_parameter(listing->object, name);

	if (parameter)
		return listing->arguments[parameter - listing->object->parameters];
	host_set_fatal(listing->host,
		       diag_fail(listing->diag, -EINVAL, "internal error: %s has no parameter '%s'",
				 listing->object->name, name));
	return nullptr;
}
