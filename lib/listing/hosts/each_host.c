// SPDX-License-Identifier: MIT
#include "listing/hosts/each_host.h"

#include "base/prefetch.h"

struct host_walk {
	struct listing *listing;
	list_fn *list;
	bool filtered;
	const struct host_entry *entry; /* The current one. */
	struct diag_scope scope;
	size_t listed, failed;
	int failure;
	struct buf found; /* The struct term pointers of the named devices that some host has. */
};

static bool get_host(struct row *row, const struct field *field, struct value *value)
{
	return value_set_text(value, host_get_name(row->listing->host));
}

const struct field host_field = {
	"host", "Name of the host, or of its capture if that is missing or not unique", TEXT,
	.get = get_host, EXTRA
};

static void report_with_host_name(enum diag_severity kind, const struct error_cause *cause,
				  const char *message, void *data)
{
	struct host_walk *walk = data;

	diag_report_cause(&walk->scope.outer, kind, cause, "%s: %s", walk->entry->name, message);
}

static bool was_found(const struct host_walk *walk, const struct term *term)
{
	for (size_t i = 0; i < BUF_COUNT(&walk->found, const struct term *); i++)
		if (BUF_ITEMS(&walk->found, const struct term *)[i] == term)
			return true;
	return false;
}

/* The first device or port that a filter names and no host had so far. Also searches @devices. */
static const struct term *find_named_devices(struct host_walk *walk, struct device_list devices)
{
	const struct listing *listing = walk->listing;
	const struct term *missing = nullptr;

	for (size_t i = 0; i < listing->filter_count; i++) {
		const struct filter *filter = &listing->filters[i];
		enum type type = filter->field->type;

		if (filter->negated || (type != TYPE_DEVICE && type != TYPE_LINK))
			continue;
		for (const struct term *term = filter->terms; term < filter->terms + filter->count;
		     term++) {
			bool found = !term->literal || was_found(walk, term);

			for (size_t j = 0; !found && j < devices.count; j++) {
				const struct device *device = &devices.devices[j];

				found = !strcmp(device->name, term->literal) &&
					(term->port < 0 || (term->port >= device->first_port &&
							    term->port <= device->last_port));
				if (found)
					buf_add(&walk->found, &term, sizeof(const struct term *));
			}
			if (!found && !missing)
				missing = term;
		}
	}
	return missing;
}

/* A host without any device is listed all the same, since that may be what is wrong with it. */
static bool has_requested_device(struct host_walk *walk)
{
	struct listing *listing = walk->listing;
	struct device_list all = {};
	struct diag_scope scope;
	bool requested;

	if (!walk->filtered || !listing_selects_devices(listing))
		return true;
	diag_enter(&scope, listing->diag, nullptr, nullptr);
	requested = host_read_devices(listing->host, &all) || !all.count;
	diag_discard(&scope);
	if (requested)
		return true;
	find_named_devices(walk, all);
	for (size_t i = 0; i < all.count; i++)
		requested |= listing_admits(listing, all.devices[i].name, PORT_ANY);
	return requested;
}

static int list_member(struct host_walk *walk)
{
	struct listing *listing = walk->listing;
	int err;

	diag_enter(&walk->scope, listing->diag, report_with_host_name, walk);
	err = has_requested_device(walk) ? walk->list(listing) : 0;
	err = host_get_fatal_error(listing->host) ?: err;
	diag_leave(&walk->scope);
	return err;
}

/* @capture is as for host_entry_open_prefetched(). */
static int list_entry(struct host_walk *walk, const struct host_entry *entry,
		      struct capture *capture)
{
	struct listing *listing = walk->listing;
	struct host *outer = listing->host, *host;
	struct diag *diag = listing->diag;
	bool several = listing->hosts->several;
	int err = host_entry_open_prefetched(listing->hosts, entry, capture, &host);
	/* A capture that does not open is named by its path already. */
	bool needs_host_name = several && (!err || !entry->named_by_file);

	if (!err) {
		walk->entry = entry;
		listing->host = host;
		err = several ? list_member(walk) : walk->list(listing);
		listing->host = outer;
		host_entry_close(entry, host);
	}
	if (err < 0 && needs_host_name && !diag->usage && !listing->halted)
		diag_add_context(diag, "%s: %s", entry->name, diag->error);
	return err;
}

/* Turns one host's failure into a diagnostic. */
static int tolerate_host_failure(struct host_walk *walk, const struct host_entry *entry, int err)
{
	struct listing *listing = walk->listing;

	walk->listed += err >= 0;
	if (err >= 0 || !listing->hosts->several || err == -ENOMEM || listing->halted ||
	    listing->diag->usage)
		return err;
	diag_report_error(listing->diag, entry->ignored ? DIAG_WARNING : DIAG_INCOMPLETE, "%s",
			  listing->diag->error);
	walk->failed++;
	walk->failure = err;
	return 0;
}

static bool is_admitted(struct host_walk *walk, const struct host_entry *entry)
{
	struct listing *listing = walk->listing;

	return !walk->filtered || !entry->name || !row_find_field(&listing->row, host_field.name) ||
	       listing_accepts(listing, host_field.name, value_from_text(entry->name));
}

static int check_walk_result(struct host_walk *walk)
{
	struct diag *diag = walk->listing->diag;
	const struct term *term;

	if (!walk->listed && walk->failed)
		return diag_fail(diag, walk->failure, "no host could be listed");
	if (!walk->listed) {
		diag_report(
			diag, DIAG_WARNING,
			"no host passes the filter on 'host'; 'system --fields host' names them");
		return 0;
	}
	term = walk->filtered ? find_named_devices(walk, (struct device_list){}) : nullptr;
	if (walk->found.failed)
		return diag_no_memory(diag);
	if (term && term->port >= 0)
		return diag_fail(diag, -ENODEV, "no host has the port '%s/%lld'", term->literal,
				 (long long)term->port);
	return term ? diag_fail(diag, -ENODEV, "no host has the device '%s'", term->literal) : 0;
}

static int walk_hosts(struct listing *listing, list_fn *list, bool filtered)
{
	struct host_walk walk = { .listing = listing, .list = list, .filtered = filtered };
	struct host_list *hosts = listing->hosts;
	int err = host_list_prepare(hosts);
	/* The captures of the hosts that such a filter excludes must not be loaded. */
	bool selects_hosts = filtered && listing_has_positive_filter(listing, host_field.name);
	struct prefetch *captures =
		err || selects_hosts ? nullptr : host_list_prefetch_captures(hosts);

	for (size_t i = 0; !err && i < HOST_COUNT(hosts); i++) {
		const struct host_entry *entry = &HOST_ENTRIES(hosts)[i];
		struct capture *capture = prefetch_get_next(captures);

		if (is_admitted(&walk, entry))
			err = tolerate_host_failure(&walk, entry,
						    list_entry(&walk, entry, capture));
		else
			capture_free(capture);
	}
	prefetch_stop(captures);
	if (!err && hosts->several)
		err = check_walk_result(&walk);
	buf_free(&walk.found);
	return err;
}

int listing_each_host(struct listing *listing, list_fn *list)
{
	return walk_hosts(listing, list, true);
}

int listing_each_host_unfiltered(struct listing *listing, list_fn *list)
{
	return walk_hosts(listing, list, false);
}

int listing_run_on_host(struct listing *listing, const char *name, list_fn *list)
{
	struct host_walk walk = { listing, list };
	struct host_list *hosts = listing->hosts;
	int err = host_list_prepare(hosts);

	for (size_t i = 0; !err && i < HOST_COUNT(hosts); i++) {
		const struct host_entry *entry = &HOST_ENTRIES(hosts)[i];
		const char *known = entry->name ?: host_get_name(entry->host);

		if (known && !strcmp(known, name))
			return list_entry(&walk, entry, nullptr);
	}
	return err ?: diag_fail(listing->diag, -ENOENT, "there is no host '%s'", name);
}
