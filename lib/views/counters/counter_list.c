// SPDX-License-Identifier: MIT
#include "views/counters/counter_list.h"

#include "analysis/counters.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/map.h"
#include "host/files.h"
#include "host/timeout.h"
#include "source/nldev/statistics.h"
#include "source/sysfs/driver.h"

struct counter_search {
	struct listing *listing;
	struct counter_list *list;
	const struct driver *driver;
	bool has_response; /* Netlink has responded, so any error is our own. */
};

struct counter *counter_find(const struct counter_list *list, const char *file, bool standard)
{
	for (struct counter *counter = list->first; counter; counter = counter->next)
		if (counter->standard == standard && !strcmp(counter->file, file))
			return counter;
	return nullptr;
}

/* The kernel has the files for unicast only if its data and packet counters have 64 bits. */
bool counter_can_saturate(const struct counter *counter)
{
	return counter->kind->bits && !(counter->kind->extended &&
					counter_find(counter->list, "unicast_rcv_packets", true));
}

bool counter_read(struct host *host, struct counter *counter)
{
	if (!counter->tried) {
		counter->tried = true;
		counter->readable = !read_counter_file(host, &counter->group, counter->file,
						       &counter->reading.raw);
		counter->reading.time = clock_get_monotonic();
	}
	return counter->readable;
}

/* Returns @none for a capture, which has no previous sample, and if there is no memory. */
static struct error_count *find_error_count(struct host *host, const struct counter *counter,
					    struct error_count *none)
{
	static const struct cache_kind kind = MAP_CACHE;
	struct map *counts = host_is_replay(host) ? nullptr : cache_get(&host->persistent, &kind);
	const char *key = counts ? counter_format_key(counter) : nullptr;

	return (key ? map_add(counts, key, strlen(key), sizeof(*none), nullptr) : nullptr) ?: none;
}

bool counter_read_errors(struct host *host, struct counter *counter)
{
	struct counter_reading *reading = &counter->reading;
	const char *flushes_name = counter->kind->flushes;
	struct counter *flushes;

	if (reading->has_errors || !counts_errors(counter->kind) || !counter_read(host, counter))
		return reading->has_errors;
	flushes = flushes_name ? counter_find(counter->list, flushes_name, false) : nullptr;
	if (flushes && !counter_read(host, flushes))
		return false;
	reading->errors =
		flushes ?
			error_count_update(find_error_count(host, counter, &(struct error_count){}),
					   reading->raw, flushes->reading.raw) :
			reading->raw;
	reading->has_errors = true;
	return true;
}

const char *counter_format_key(const struct counter *counter)
{
	return arena_printf(&counter->list->arena, "%u/%lld %d %s %s", counter->list->device_index,
			    (long long)counter->list->port, counter->standard,
			    counter->netdev ?: "", counter->file);
}

int counter_list_add(struct listing *listing, struct counter_list *list, struct counter found)
{
	struct counter *counter;

	found.list = list;
	found.group.extended = found.kind->extended;
	found.file = found.name = arena_string(&list->arena, found.file);
	if (found.file && !found.standard && counter_find(list, found.file, true))
		found.name = arena_printf(&list->arena, "hw_%s", found.file);
	counter = arena_copy(&list->arena, &found, sizeof(found));
	if (list->arena.failed)
		return diag_no_memory(listing->diag);
	*(list->last ? &list->last->next : &list->first) = counter;
	list->last = counter;
	return 0;
}

static int add_counter(struct counter_search *search, struct counter found)
{
	found.kind = found.standard ? find_standard_counter_kind(search->driver, found.file) :
				      driver_find_counter_kind(search->driver, found.file);
	return counter_list_add(search->listing, search->list, found);
}

/* The directory is NULL if there is no memory. */
static struct counter_group build_group(struct counter_search *search, const char *name)
{
	const struct row *row = &search->listing->row;
	struct arena *arena = &search->list->arena;
	struct counter_group group = { row->device };

	group.directory =
		row->has_port ? arena_printf(arena, SYSFS_DEVICES "/%s/ports/%u/%s",
					     device_get_unique_name(row->device), row->port, name) :
				arena_printf(arena, SYSFS_DEVICES "/%s/%s",
					     device_get_unique_name(row->device), name);
	return group;
}

/* A driver may lack the directory, and outside the device's network namespace all ports do. */
static int add_files(struct counter_search *search, bool standard)
{
	struct counter_group group = build_group(search, standard ? "counters" : "hw_counters");
	struct diag *diag = search->listing->diag;
	CLEANUP(buf_free) struct buf files = {};
	int err;

	if (!group.directory)
		return diag_no_memory(diag);
	err = host_read_directory(search->listing->host, &files, "%s", group.directory);
	if (err && err != -ENOENT && err != -ENODATA)
		diag_report_error(diag, DIAG_INCOMPLETE, "cannot read %s: %s", group.directory,
				  diag->error);
	err = 0;
	for (const char *file = nullptr; !err && (file = name_list_next(&files, file));)
		if (standard || strcmp(file, "lifespan") != 0) /* lifespan is a setting. */
			err = add_counter(search, (struct counter){ .file = file,
								    .group = group,
								    .standard = standard });
	return err;
}

static int add_response(const struct attrs *attrs, void *data)
{
	const struct nlattr *cursor = nullptr;
	uint64_t time = clock_get_monotonic();
	struct counter_search *search = data;
	struct hw_counter found;
	int err = 0;

	search->has_response = true;
	while (!err && hw_counter_next(attrs, &cursor, &found))
		err = add_counter(search, (struct counter){ .file = found.name,
							    .source = FROM_NETLINK,
							    .tried = true,
							    .readable = true,
							    .reading = { found.value, time } });
	return err;
}

static int query_netlink(struct counter_search *search)
{
	struct listing *listing = search->listing;

	return query_port_counters(listing->host, listing->row.device, listing->row.port,
				   add_response, search);
}

/*
 * Netlink gives all of hw_counters/ and the optional counters in one request, in any network
 * namespace. The files are the fallback for kernels before 5.3 and for a failed request. Both make
 * the same call to the driver, so netlink is not queried while reading the files is paused.
 */
static int add_driver_counters(struct counter_search *search)
{
	struct counter_group files = build_group(search, "hw_counters");
	const struct counter *last = search->list->last;
	struct listing *listing = search->listing;
	struct saved_error saved;
	int err, files_err;

	if (files.directory && counter_group_is_paused(listing->host, &files))
		return add_files(search, false);
	err = query_netlink(search);
	if (!err || search->has_response || host_is_fatal(listing->host, err) ||
	    host_is_timeout(listing->host, err))
		return err;
	diag_save(listing->diag, &saved);
	files_err = add_files(search, false);
	if (files_err || err == -EOPNOTSUPP || err == -ENODATA || search->list->last != last)
		return files_err;
	return diag_restore(listing->diag, err, &saved);
}

/* If one port of a switchdev device has no driver counters, the others are not queried. */
static int add_representor_counters(struct counter_search *search)
{
	static const struct cache_kind kind = { sizeof(const struct device *) };
	const struct device **counterless = snapshot_get_cache(search->listing->host, &kind);
	const struct device *device = search->listing->row.device;
	int err;

	if (!counterless)
		return -ENOMEM;
	err = *counterless == device ? 0 : query_netlink(search);
	if (err == -EOPNOTSUPP)
		*counterless = device;
	return err == -EOPNOTSUPP || err == -ENODATA ? 0 : err;
}

/* All ports of a switchdev device share the PCI function's standard counters. */
int find_port_counters(struct listing *listing, struct counter_list *list)
{
	const struct device *device = listing->row.device;
	struct counter_search search = { listing, list,
					 device_get_driver_table(listing->host, device) };
	int err;

	if (listing->row.port != device->first_port && device_is_switchdev(listing->host, device))
		return add_representor_counters(&search);
	err = add_files(&search, true);
	return err ?: add_driver_counters(&search);
}

int find_device_counters(struct listing *listing, struct counter_list *list)
{
	const struct device *device = listing->row.device;
	struct counter_search search = { listing, list,
					 device_get_driver_table(listing->host, device) };
	int err = add_files(&search, false);

	if (list->first && !device_counters_are_safe(listing->host, device))
		list->first = list->last = nullptr;
	return err;
}
